"""When an opt-in retry happens, and after how long."""

import time

from .headers import Headers

RETRY_STATUSES = (408, 429, 502, 503, 504)


def pause_before(attempt: int, headers: Headers | None) -> float:
    """Seconds to wait before retry number `attempt`: the server's Retry-After, or else a jittered backoff."""
    import random
    from email.utils import mktime_tz, parsedate_tz

    asked = headers.get("retry-after", "") if headers else ""
    if asked.isascii() and asked.isdigit():
        return float(asked)
    try:
        if date := parsedate_tz(asked):
            return max(0.0, mktime_tz(date) - time.time())
    except (ValueError, OverflowError):
        pass
    return 0.25 * 2.0 ** min(attempt - 1, 5) * random.uniform(0.5, 1)
