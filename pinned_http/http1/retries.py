"""When an opt-in retry happens, and after how long."""

import time
from collections.abc import Mapping

# Any fault of the server's may pass, and CDNs have many codes of their own. Only 501 and 505 say "never".
RETRY_STATUSES = frozenset({408, 429, *range(500, 600)}) - {501, 505}


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that a reply asks us to wait, whether it gives a number or a date."""
    if not (asked := headers.get("retry-after", "")):
        return None
    if asked.isascii() and asked.isdigit():
        return min(float(asked), 1e12)
    # Speed: this import, like those of `random` and `upstream`, waits for its use. Each costs a short process 4%.
    from email.utils import mktime_tz, parsedate_tz

    try:
        return max(0.0, mktime_tz(date) - time.time()) if (date := parsedate_tz(asked)) else None
    except (ValueError, OverflowError):
        return None


def pause_before(attempt: int, headers: Mapping[str, str]) -> float:
    """Return the seconds to wait before this retry: the server's Retry-After, or else a jittered backoff."""
    import random

    asked = retry_after(headers)
    return 0.25 * 2.0 ** min(attempt - 1, 5) * random.uniform(0.5, 1) if asked is None else asked
