"""Speed: the imports make many objects and no garbage. They are not searched for any, at the exit least of all."""

import gc

_USUAL_THRESHOLD = gc.get_threshold()


def collect_garbage_seldom() -> None:
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()


def collect_garbage_as_usual() -> None:
    gc.freeze()
    gc.set_threshold(*_USUAL_THRESHOLD)
