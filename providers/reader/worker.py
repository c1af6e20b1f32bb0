"""The worker process, from the inside. It turns a stranger's bytes into plain data, and can be killed at any moment.

Each message is a length and then MessagePack. A request names a task; the reply is its value or an error.
The first message is the worker's own, and says how it is confined.
"""

import gc
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

from pinned_http import Error, Failed

from ..pages import formats
from ..pages.document.body import Body
from ..pages.pipeline import PageOrSheets, page_or_sheets
from ..pages.site import search_indexes, sitemaps
from ..sandbox.worker_limits import MAX_MEMORY, confine

A = TypeVar("A")
R = TypeVar("R")

LENGTH, _LARGE = 4, 250_000  # bytes


class Task(NamedTuple, Generic[A, R]):
    name: str
    perform: Callable[[A], R]
    given: type[A]
    gives: type[R]


PAGE = Task("page", page_or_sheets, Body, PageOrSheets)
SITEMAP = Task("sitemap", sitemaps.listed_in, sitemaps.Listing, sitemaps.Listed)
SEARCH_INDEX = Task("index", search_indexes.answer_to, search_indexes.Question, search_indexes.Answer)
_TASKS: dict[str, Task[Any, Any]] = {task.name: task for task in (PAGE, SITEMAP, SEARCH_INDEX)}


class Problem(msgspec.Struct):
    kind: str
    reason: str
    message: str


def framed(*parts: object) -> bytes:
    data = msgspec.msgpack.encode(parts)
    return len(data).to_bytes(LENGTH) + data


def performed(task: Task[A, R], given: A) -> R:
    """Whatever goes wrong with a page is an `Error`, in the worker and in process alike."""
    try:
        return task.perform(given)
    except Error:
        raise
    except MemoryError:
        raise Failed(f"reading this takes more than {MAX_MEMORY >> 20} MiB", reason="extraction_failed") from None
    except Exception as error:
        raise Failed(f"reading this raised {type(error).__name__}", reason="extraction_failed") from error


def serve(lifeline: str, family: str, text_only: str) -> None:
    _end_with(int(lifeline))
    requests, replies, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or numpy reserves memory for a thread on every core
    threads = _count_threads()
    formats.load(formats.FormatFamily(family), text_only=bool(text_only))
    if family == formats.FormatFamily.OCR and _count_threads() > threads:
        sys.exit("a library has started a thread, which would not be confined")
    gc.freeze()  # Speed: what is loaded is never garbage, and a page makes many objects and few cycles
    gc.set_threshold(50_000)
    gc.enable()
    replies.write(framed(*confine()))
    replies.flush()
    while header := requests.read(LENGTH):
        name, given = msgspec.msgpack.decode(requests.read(int.from_bytes(header)), type=tuple[str, msgspec.Raw])
        task = _TASKS[name]
        try:
            reply = framed(performed(task, msgspec.msgpack.decode(given, type=task.given)), None)
        except Error as error:
            reply = framed(None, Problem(type(error).__name__, error.reason, error.message))
        replies.write(reply)
        replies.flush()
        if len(given) > _LARGE:
            _give_memory_back()


def _count_threads() -> int:
    with suppress(OSError):
        return len(os.listdir("/proc/self/task"))
    return 0


def _give_memory_back() -> None:
    """glibc keeps what is freed, so a worker would stay as large as its largest page had made it."""
    import ctypes

    with suppress(AttributeError):  # it is another C library
        ctypes.CDLL(None).malloc_trim(0)


def _end_with(lifeline: int) -> None:
    """The parent holds the other end of this pipe. However the parent ends, the pipe closes and the kernel signals."""
    import fcntl

    signal.signal(signal.SIGIO, lambda *_: os._exit(1))
    if sys.platform == "linux":  # a handler would have to wait for C code to return
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    with suppress(BlockingIOError):
        os.read(lifeline, 1)
        os._exit(1)  # it has ended already
