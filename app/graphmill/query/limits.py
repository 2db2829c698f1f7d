"""What one read may cost."""

import math
import time
from collections.abc import Iterator

from graphmill.errors import Invalid

MAX_ROWS = 10_000
MAX_CHUNK = 1 << 18


class OverLimit(Invalid):
    """A well-formed read that needs more time or memory than one is allowed."""

    code = "query_limit"


class Deadline:
    """Work is done in chunks, and checks this between them. An export has no limit."""

    def __init__(self, limit_ms: float = math.inf) -> None:
        self._limit_ms = limit_ms
        self._end = time.monotonic() + limit_ms / 1000

    def check(self) -> None:
        if time.monotonic() > self._end:
            raise OverLimit(
                f"The query ran past its time limit of {self._limit_ms:,} ms. Narrow it, index the "
                "columns that it uses, export the table, or raise GRAPHMILL_QUERY_TIME_LIMIT_MS."
            )


def growing_spans(start: int, stop: int, wanted: int | None) -> Iterator[tuple[int, int]]:
    """Cut a range into chunks that start near the number of rows wanted, and grow from there."""
    size = min(max(wanted or MAX_CHUNK, 64), MAX_CHUNK)
    while start < stop:
        yield start, min(start + size, stop)
        start, size = start + size, min(4 * size, MAX_CHUNK)
