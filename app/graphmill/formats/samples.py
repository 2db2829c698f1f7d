"""The start of a long text file, which stands in for all of it in a preview."""

import numpy as np

from graphmill.errors import Invalid
from graphmill.formats.options import InputFile

_LONGEST_CUT = 1 << 16


def needs_all_of(file: InputFile) -> Invalid:
    return Invalid(
        f"{file.title} cannot be judged by its start, as a text file can. Preview a smaller "
        "file of its kind, or import it without a preview."
    )


def whole_rows(start: bytes) -> bytes:
    """Up to the last line end that is outside quotes. An inch mark can look like an open quote."""
    last = max(start.rfind(b"\n"), start.rfind(b"\r"))
    if last < 0:
        return start
    tail = np.frombuffer(start, np.uint8, last + 1)[-_LONGEST_CUT:]
    later_quotes = np.cumsum(tail[::-1] == ord('"'))[::-1]
    outside = (start.count(b'"', 0, last) - later_quotes) % 2 == 0
    ends = np.flatnonzero(outside & (tail == start[last]))
    return start[: last + 2 - len(tail) + ends[-1] if len(ends) else last + 1]
