"""What a warm browser saves: the time of a session's second render, as a share of its first's."""

import time
from statistics import median

from pinned_providers import Session
from tests.bench.nginx import HOST, nginx
from tests.bench.to_markdown import MANUAL


def share():
    times = []
    with Session() as web:
        for _ in range(2):
            began = time.perf_counter()
            assert web.read(f"http://{HOST}/manual/about.html", render="always").renderer
            times.append(time.perf_counter() - began)
    print(f"{times[0]:.2f} s, and then {times[1]:.2f} s")
    return times[1] / times[0]


if __name__ == "__main__":
    with nginx([], manual=MANUAL):
        print(f"The second render takes {median(share() for _ in range(7)):.2f} of the first one's time")
