"""Makes one request for each case named, with 512 MiB of memory and 2 s, and prints how each ended."""

import asyncio
import json
import resource
import socket
import sys
import time

from pinned_http import Error
from pinned_providers import AsyncSession, Session
from pinned_providers.testing import LoopbackNetwork


def attempt(flavour, case, options):
    request = {"timeout": 2, "data": bytes(40_000_000) if case == "never-reads" else None}
    if flavour == "blocking":
        with Session(**options) as session:
            return session.request("PUT", f"https://www.example.com/{case}", **request)

    async def run():
        async with AsyncSession(**options) as session:
            return await session.request("PUT", f"https://www.example.com/{case}", **request)

    return asyncio.run(run())


def main(flavour, ca_file, ports):
    resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))
    socket.getaddrinfo = lambda *args, **kwargs: time.sleep(3600)
    for case, port in json.loads(ports).items():
        network = None if case == "hanging-resolver" else LoopbackNetwork({"www.example.com": port})
        began = time.monotonic()
        try:
            outcome = attempt(flavour, case, {"network": network, "ca_file": ca_file}).text
        except Error as error:
            outcome = f"{type(error).__name__} {error.reason}"
        print(json.dumps([case, outcome, time.monotonic() - began]))


if __name__ == "__main__":
    main(*sys.argv[1:])
