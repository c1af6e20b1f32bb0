"""The asyncio classes behind a blocking face, so that one suite runs against both."""

import inspect

from pinned_http import AsyncStreamResponse as CoreStream
from pinned_providers.fetch.streams import AsyncStreamResponse


class Blocking:
    def __init__(self, inner, loop):
        self._inner, self._loop = inner, loop

    def __getattr__(self, name):
        value = getattr(self._inner, "aclose" if name == "close" and hasattr(self._inner, "aclose") else name)
        return (lambda *args, **kwargs: self._settle(lambda: value(*args, **kwargs))) if callable(value) else value

    def _settle(self, call):
        async def run():
            result = call()
            return await result if inspect.isawaitable(result) else result

        result = self._loop.run_until_complete(run())
        if inspect.isasyncgen(result):
            return self._iterate(result)
        return Blocking(result, self._loop) if isinstance(result, AsyncStreamResponse | CoreStream) else result

    def _iterate(self, items):
        try:
            while (item := self._settle(lambda: anext(items, None))) is not None:
                yield item
        finally:
            self._settle(items.aclose)

    def __enter__(self):
        return self

    def __exit__(self, *exc):
        self.close()
