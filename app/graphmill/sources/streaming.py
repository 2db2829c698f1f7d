"""A PostgreSQL connection that takes the rows of a COPY a buffer at a time.

The server sends a message for each row, and pg8000 1.29 handles each one in Python.
"""

from typing import Any

import numpy as np
import pg8000.native

from graphmill.parallel import Array, kernel

_COPY_DATA = ord("d")
# A message is its type, a length of four bytes that counts itself, and its content.
_HEADER_BYTES = 5


class StreamingConnection(pg8000.native.Connection):  # type: ignore[misc]
    def handle_COPY_DATA(self, data: bytes, context: Any) -> None:
        """Another message always follows, so peeking cannot wait for ever."""
        context.stream_write(data)
        arrived = np.frombuffer(self._sock.peek(), np.uint8)
        rows = np.empty_like(arrived)
        used, size = _unwrap(arrived, rows)
        self._read(used)
        context.stream_write(rows[:size])


@kernel("u1[], u1[]!")
def _unwrap(messages: Array, rows: Array) -> tuple[int, int]:
    """Copies the content of the whole rows at the start. Gives the bytes read, and written."""
    used = size = 0
    while used + _HEADER_BYTES <= len(messages) and messages[used] == _COPY_DATA:
        length = 0
        for at in range(used + 1, used + _HEADER_BYTES):
            length = length * 256 + messages[at]
        end = used + 1 + length
        if not used + _HEADER_BYTES <= end <= len(messages):
            break
        for at in range(used + _HEADER_BYTES, end):
            rows[size] = messages[at]
            size += 1
        used = end
    return used, size
