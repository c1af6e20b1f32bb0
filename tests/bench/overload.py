"""Pages read a second with more callers than can be served in time, as a share of the usual rate."""

import asyncio
from collections import Counter
from time import monotonic

from pinned_http import Error
from pinned_providers import AsyncSession
from pinned_providers.testing import FakeNetwork, reply

URL, TIMEOUT, SECONDS = "https://example.com/", 2, 10
PAGE = "<h1>Tides</h1>" + "".join(f"<p>Pool {number} stays full when the water draws back." for number in range(600))


async def outcomes(web, callers):
    """Each caller reads again as soon as it has an answer. Only what ends within the time is counted."""
    seen, end = Counter(), monotonic() + SECONDS

    async def caller():
        while True:
            try:
                outcome = (await web.read(URL, timeout=TIMEOUT)).verdict.kind
            except Error as error:
                outcome = error.reason
            if monotonic() > end:
                return
            seen[str(outcome)] += 1

    await asyncio.gather(*(caller() for _ in range(callers)))
    return seen


async def main():
    async with AsyncSession(network=FakeNetwork().serve(URL, reply(PAGE))) as web:
        await asyncio.gather(*(web.read(URL) for _ in range(16)))
        for excess in (1.5, 3, 6):
            usual = (await outcomes(web, 8))["ok"]
            seen = await outcomes(web, int(usual / SECONDS * TIMEOUT * excess))
            print(f"{excess} times the callers that fit: {seen['ok'] / usual:.0%} of the usual rate, {dict(seen)}")


if __name__ == "__main__":
    asyncio.run(main())
