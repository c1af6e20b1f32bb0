"""The bound on the work that one page's styles can ask for."""

MAX_STEPS, STEPS_PER_ELEMENT = 2_000_000, 100


class OverBudget(Exception):
    """A style is too costly to work out. Whatever it might hide counts as hidden."""


class Budget:
    """A step is about one test of a selector against an element."""

    def __init__(self, elements: int) -> None:
        self.left = MAX_STEPS + STEPS_PER_ELEMENT * elements
        self.has_given_up = False  # something was taken to be hidden, because it was too costly to find out

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise OverBudget
