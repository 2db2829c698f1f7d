"""Streams an export into a file, or into an Arrow table."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from graphmill.client.connection import Connection
from graphmill.errors import Invalid, quoted

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

Destination = str | Path | IO[bytes]
# Called with the bytes so far, and the total if that is known.
OnBytes = Callable[[int, int | None], None]

_FORMATS = ("csv", "xlsx", "jsonl", "parquet", "arrow")


@dataclass(frozen=True)
class Download:
    """`version` is the one that was read; a diff also has a `from_version`."""

    size: int
    version: int | None
    from_version: int | None


def format_for(to: Destination, format: str | None) -> str:
    """The format that was asked for, or else the one that the file's name tells."""
    if format or not isinstance(to, (str, Path)):
        return format or "csv"
    if (suffix := Path(to).suffix.lower()[1:]) not in _FORMATS:
        endings = ", ".join(f".{name}" for name in _FORMATS)
        raise Invalid(
            f"The name {quoted(str(to))} tells no format. End it with one of {endings}, or give "
            "the format."
        )
    return suffix


def download(
    connection: Connection,
    path: str,
    params: Mapping[str, Any],
    to: Destination,
    on_bytes: OnBytes | None = None,
) -> Download:
    size = 0
    with connection.stream("GET", path, params) as response, _writing(to) as output:
        for chunk in response.iter_bytes():
            output.write(chunk)
            size += len(chunk)
            if on_bytes:
                on_bytes(size, None)
    versions = (response.headers.get(f"Graphmill-{name}") for name in ("Version", "From-Version"))
    return Download(size, *(int(version) if version else None for version in versions))


def read_arrow(connection: Connection, path: str, params: Mapping[str, Any]) -> "pa.Table":
    import pyarrow as pa

    body = BytesIO()
    download(connection, path, {**params, "format": "arrow"}, body)
    return pa.ipc.open_stream(pa.py_buffer(body.getbuffer())).read_all()


def as_frame(table: "pa.Table") -> "pd.DataFrame":
    """Integers with nulls among them become `Int64`, since floats would round the large ones."""
    import pandas as pd
    import pyarrow as pa

    def series(column: "pa.ChunkedArray") -> Any:
        if column.null_count and column.type == pa.int64():
            return pd.Int64Dtype().__from_arrow__(column)
        try:
            return column.to_pandas()
        except pa.ArrowInvalid:
            # pandas counts nanoseconds, which reach only from 1677 to 2262.
            return column.to_pandas(timestamp_as_object=True)

    return pd.DataFrame(dict(zip(table.column_names, map(series, table.columns))))


@contextmanager
def _writing(to: Destination) -> Iterator[IO[bytes]]:
    """A file is replaced only once all of its successor has arrived."""
    if not isinstance(to, (str, Path)):
        yield to
    elif os.path.exists(to) and not os.path.isfile(to):
        with open(to, "wb") as device:
            yield device
    else:
        path = Path(to).resolve()
        if not path.parent.is_dir():
            raise Invalid(f"There is no folder {quoted(str(path.parent))}. Create it first.")
        partial = path.with_name(f".graphmill-{os.urandom(6).hex()}.part")
        try:
            with partial.open("xb") as output:
                if path.exists():
                    shutil.copymode(path, partial)
                yield output
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
