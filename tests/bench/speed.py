"""Our speed as a ratio to each peer's, interleaved in one run. Above 1, we are faster."""

import argparse
import asyncio
import os
import resource
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from statistics import median
from tempfile import TemporaryDirectory

from tests.bench import clients, dns, tunnels
from tests.bench.nginx import HOST, nginx
from tests.support.helpers import COMMAND

SITE = f"https://{HOST}"
WORKS = (
    "keep-alive", "page", "webhook", "new-tls", "asyncio", "download", "fresh", "httpx", "tunnels", "dns", "contain",
    "memory",
)  # fmt: skip


def clocks():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime, time.perf_counter()


def compare(title, works, rounds, count=1):
    """The first round warms up, and each starts with another client. A ratio is the median of each round's ratio."""
    names, taken = list(works), {name: [] for name in works}
    for number in range(rounds + 1):
        for name in names[number % len(names) :] + names[: number % len(names)]:
            before = clocks()
            works[name]()
            taken[name] += [[(end - start) / count for start, end in zip(before, clocks(), strict=True)]] * bool(number)
    print(f"{title} (CPU / wall)")
    for name in names:
        line = f"  {name:22}" + " /".join(f"{median(part) * 1000:9.3f}" for part in zip(*taken[name], strict=True))
        for ours in [] if name.startswith("ours") else [other for other in names if other.startswith("ours")]:
            pairs = list(zip(taken[name], taken[ours], strict=True))
            ratios = [median(theirs[clock] / own[clock] for theirs, own in pairs) for clock in (0, 1)]
            line += "   {:.2f}x / {:.2f}x {}".format(*ratios, ours)
        print(line, flush=True)


def with_real_dns(ca, rounds):
    for title, path, count in (("1 kB, keep-alive", "1k", 200), ("A new TLS connection each time", "once", 10)):
        getters = clients.getters(f"{SITE}/{path}", ca)
        works = {name: clients.repeated(getters[name], count) for name in ("ours", "urllib3")}
        compare(f"{title}, with DNS that answers after 5 ms", works, rounds, count)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=41)
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--only", choices=WORKS, action="append")
    parser.add_argument("--asking", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.asking:
        with_real_dns(given.asking, given.rounds)
        return
    rounds, size, chosen = given.rounds, given.megabytes * 10**6, given.only or WORKS
    print("Medians, in ms for each request.")
    with nginx([size, size * 10]) as ca, TemporaryDirectory() as folder:
        if "keep-alive" in chosen:
            getters = clients.getters(f"{SITE}/1k", ca) | {"bare h11": clients.bare_h11(ca)}
            compare(
                "1 kB, keep-alive", {name: clients.repeated(get, 200) for name, get in getters.items()}, rounds, 200
            )
        if "page" in chosen:
            getters = clients.page_getters(f"{SITE}/page", ca)
            works = {name: clients.repeated(get, 30, 100_000) for name, get in getters.items()}
            compare("A page of 100 kB, gzipped and in chunks", works, rounds, 30)
        if "webhook" in chosen:
            senders = clients.webhook_senders(f"{SITE}/hook", ca)
            works = {name: clients.repeated(send, 200, 0) for name, send in senders.items()}
            compare("A POST of JSON, with a new signature each time", works, rounds, 200)
        if "new-tls" in chosen:
            getters = clients.getters(f"{SITE}/once", ca)
            works = {name: clients.repeated(getters[name], 30) for name in ("ours", "urllib3")}
            compare("A new TLS connection each time", works, rounds, 30)
        if "asyncio" in chosen:
            with asyncio.Runner() as runner, ExitStack() as stack:
                compare("64 at once on asyncio", clients.concurrent(runner, stack, f"{SITE}/1k", ca, 10), rounds, 640)
        if "download" in chosen:
            works = clients.downloaders(f"{SITE}/{size}", ca, f"{folder}/saved", size)
            compare(f"{given.megabytes} MB to a file, with sha256", works, rounds)
            compare(f"{given.megabytes} MB into memory", clients.into_memory(f"{SITE}/{size}", ca, size), rounds)
        if "fresh" in chosen:
            compare("A fresh process, to its first response", clients.fresh_processes(f"{SITE}/1k", ca), rounds)
        if "httpx" in chosen:
            works = {name: clients.repeated(get, 200) for name, get in clients.through_httpx(f"{SITE}/1k", ca).items()}
            compare("httpx on our transport, and on its own", works, rounds, 200)
        if "tunnels" in chosen:
            with tunnels.proxies(folder) as ports:
                works = {name: partial(tunnels.open_many, port, 8, 40) for name, port in ports.items()}
                compare("Tunnels, opened 8 at once; only wall time counts the proxy", works, rounds, 320)
                works = {name: partial(tunnels.upload, port, size) for name, port in ports.items()}
                compare(f"{given.megabytes} MB up through one tunnel", works, rounds)
        if "dns" in chosen:
            dns.beside_slow_server([sys.executable, "-m", "tests.bench.speed", "--rounds", str(rounds), "--asking", ca])
        if "contain" in chosen:
            commands = {f"ours, {way}": [COMMAND, *way.split(), "--", "true"] for way in ("sandbox", "proxy --contain")}
            commands["Python with asyncio"] = [sys.executable, "-c", "import asyncio"]
            with TemporaryDirectory() as project, TemporaryDirectory() as state:
                place = {"cwd": project, "env": os.environ | {"XDG_STATE_HOME": state}}
                works = {name: partial(subprocess.run, it, check=True, **place) for name, it in commands.items()}
                compare("Running a command that does nothing", works, rounds)
        for each in (size, size * 10) if "memory" in chosen else ():
            peak = clients.peak_of_download(f"{SITE}/{each}", ca, f"{folder}/saved")
            print(f"Peak memory of a process that downloads {each // 10**6} MB: {peak:.1f} MiB")


if __name__ == "__main__":
    main()
