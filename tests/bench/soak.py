"""Mixed requests with faults, over loopback TLS. It fails if a caller gets another's response, or anything leaks."""

import argparse
import asyncio
import gc
import gzip
import multiprocessing
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import trustme

from pinned_http import Error
from pinned_http.client.pool import MAX_IDLE
from pinned_providers import AsyncSession, Session
from pinned_providers.testing import reply
from tests.support.helpers import descriptors, redirect, resident_mib
from tests.support.servers import Server, path_of

GOOD = ["plain"] * 20 + ["post", "chunked", "gzip", "redirect", "large"] * 4 + ["closes", "surplus", "abandoned"]
FAULTS = {"cut": "truncated", "garbage": "malformed_response", "silent": "no_reply", "stalls": "timeout"}
KINDS = [*GOOD, *FAULTS]
ROUNDS = 5


def body_for(number, kind):
    return f"<{number}>".encode() * (20_000 if kind == "large" else 20)


def misbehave(peer):
    while True:
        head, sent = peer.request()
        _, kind, number = path_of(head).split("/")
        body = sent or body_for(number, kind)
        special = {
            "chunked": b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n\r\n"
            % (len(body), body),
            "gzip": reply(gzip.compress(body, 1), headers={"Content-Encoding": "gzip"}),
            "redirect": redirect(f"/plain/{number}"),
            "closes": reply(body, headers={"Connection": "close"}),
            "surplus": reply(body) + reply(b"meant for the next caller"),
            "garbage": b"not HTTP\r\n\r\n",
            "silent": b"",
        } | dict.fromkeys(["cut", "stalls", "abandoned"], reply(body)[:-5])
        peer.send(special.get(kind, reply(body)))
        if kind in ("closes", "cut", "silent"):
            return


def serve(pipe):
    ca = trustme.CA()
    with ca.cert_pem.tempfile() as ca_file:
        pipe.send((Server(misbehave, ca.issue_cert("localhost")).port, ca_file))
        pipe.recv()


def plan(number):
    kind = KINDS[number * 7 % len(KINDS)]
    options = {"data": body_for(number, kind) if kind == "post" else None, "timeout": 0.2 if kind == "stalls" else 60}
    return kind, ("POST" if kind == "post" else "GET", f"/{kind}/{number}"), options


@contextmanager
def expecting(kind):
    try:
        yield
    except Error as error:
        assert error.reason == FAULTS.get(kind), (kind, error)
    else:
        assert kind not in FAULTS, kind


def blocking_call(web, number):
    kind, request, options = plan(number)
    with expecting(kind):
        if kind == "abandoned":
            web.stream(*request, **options).close()
        else:
            assert web.request(*request, **options).content == body_for(number, kind)
    return kind


async def async_call(web, number):
    kind, request, options = plan(number)
    with expecting(kind):
        if kind == "abandoned":  # cancelled wherever it has got to
            task = asyncio.create_task(web.request(*request, **options))
            await asyncio.sleep(number % 20 / 100)
            task.cancel()
            await asyncio.wait([task])
        else:
            assert (await web.request(*request, **options)).content == body_for(number, kind)
    return kind


def soak(title, one_round, close, total):
    before, kinds, memory, blocks, began = descriptors(), Counter(), [], [], time.monotonic()
    print(title)
    for index in range(ROUNDS):
        kinds.update(one_round(range(total * index // ROUNDS, total * (index + 1) // ROUNDS)))
        gc.collect()
        memory.append(resident_mib())
        blocks.append(sys.getallocatedblocks())  # unlike resident memory, this leaves out what malloc holds in reserve
        threads = threading.active_count()
        held = f"{memory[-1]:.1f} MiB, {blocks[-1]} blocks"
        print(f"  {kinds.total()} requests: {descriptors()} descriptors, {threads} threads, {held}")
        assert descriptors() <= before + MAX_IDLE and threads <= 4
    close()
    print(f"  {sum(kinds[kind] for kind in FAULTS)} faults, {time.monotonic() - began:.0f} s")
    assert descriptors() == before and kinds.total() == total
    assert memory[-1] < 1.25 * memory[1] and blocks[-1] < 1.05 * blocks[1]


def main(total):
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.get_context("spawn").Process(target=serve, args=(theirs,), daemon=True)
    server.start()
    port, ca_file = ours.recv()
    options = {"endpoint": f"https://localhost:{port}", "ca_file": ca_file}
    web, async_web = Session(**options), AsyncSession(**options)

    def by_threads(numbers):
        with ThreadPoolExecutor(32) as threads:
            return list(threads.map(lambda number: blocking_call(web, number), numbers))

    async def by_tasks(numbers):
        async def worker(shared):
            return [await async_call(async_web, number) for number in shared]

        kinds = await asyncio.gather(*map(worker, [iter(numbers)] * 500))
        await asyncio.sleep(0.05)  # sockets close on the loop's next turns
        return [kind for some in kinds for kind in some]

    soak("32 threads", by_threads, web.close, total)
    with asyncio.Runner() as runner:
        soak("500 tasks", lambda numbers: runner.run(by_tasks(numbers)), lambda: runner.run(async_web.aclose()), total)
    ours.send(None)
    server.join()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=50_000)
    main(parser.parse_args().requests)
