"""Turns what a user imports into one streamed body: a file, several, a folder or a data frame."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Union, cast

from graphmill.client.connection import Connection, given
from graphmill.client.downloads import OnBytes
from graphmill.client.frames import as_arrow
from graphmill.client.records import Json
from graphmill.errors import Conflict, Invalid, quoted

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

Source = Union[str, Path, Sequence[str | Path], bytes, IO[bytes], "pd.DataFrame", "pa.Table"]

_CHUNK_BYTES = 1 << 20
_TAR_BLOCK = 512
# The most that the server previews, and how much of a longer body is sent in its place.
_PREVIEW_BYTES, _SAMPLE_BYTES = 64 << 20, 8 << 20
# The server passes over archive members whose names start so, such as Spark's `_SUCCESS`.
_BOOKKEEPING = (".", "_")


@dataclass(frozen=True)
class Body:
    """`filename` tells the server the format. A pipe has no `size`."""

    filename: str
    size: int | None
    chunks: Iterable[bytes]

    def reporting(self, on_bytes: OnBytes | None) -> Iterator[bytes]:
        sent = 0
        for chunk in self.chunks:
            yield chunk
            sent += len(chunk)
            if on_bytes:
                on_bytes(sent, self.size)


def upload(
    connection: Connection,
    path: str,
    source: Source,
    options: Json,
    on_bytes: OnBytes | None = None,
    idempotency_key: str | None = None,
    check_path: str | None = None,
) -> Json:
    """httpx hears a refusal only once it has sent everything, so a long body is checked first."""
    body = _body_of(source)
    params = {"filename": body.filename} | given(**options)
    headers = given(**{"Idempotency-Key": idempotency_key})
    if check_path and (body.size is None or body.size > _CHUNK_BYTES):
        connection.exchange("POST", check_path, params | {"size": body.size}, headers=headers)
    if body.size is not None:
        headers["Content-Length"] = str(body.size)
    content = body.reporting(on_bytes)
    return cast(Json, connection.exchange("POST", path, params, content=content, headers=headers))


def preview(connection: Connection, path: str, source: Source, options: Json) -> Json:
    """A body that is too long to preview is judged by its start."""
    body, start = _body_of(source), BytesIO()
    for chunk in body.chunks:
        start.write(chunk)
        if start.tell() >= _SAMPLE_BYTES and max(body.size or 0, start.tell()) > _PREVIEW_BYTES:
            start.truncate(_SAMPLE_BYTES)
            options = options | {"partial": True}
            break
    return upload(
        connection, path, start.getvalue(), {"filename": body.filename} | given(**options)
    )


def _body_of(source: Source) -> Body:
    if isinstance(source, (str, Path)):
        return _of_paths([Path(source)])
    if isinstance(source, bytes):
        return Body("", len(source), _chunks(BytesIO(source)))
    if isinstance(source, (list, tuple)) and all(isinstance(path, (str, Path)) for path in source):
        return _of_paths([Path(path) for path in source])
    if hasattr(type(source), "read"):
        return Body("", None, _chunks(source))
    return _of_frame(source)


def _of_paths(paths: list[Path]) -> Body:
    if not paths:
        raise Invalid("The list of files to import is empty.")
    for path in paths:
        if not path.exists():
            raise Invalid(f"There is no file or folder {quoted(str(path))}.")
    if len(paths) == 1 and not (path := paths[0]).is_dir():
        size = path.stat().st_size if path.is_file() else None
        return Body(_legible(path.name), size, _read(path, size))
    files = [file for path in paths for file in _files_at(path)]
    names = [_legible(name) for name, _ in files]
    # The server loads in order of name, and the last row with a key wins.
    if names != sorted(set(names)) or any(name.startswith(_BOOKKEEPING) for name in names):
        names = [f"{at:0{len(str(len(names)))}}-{name}" for at, name in enumerate(names, 1)]
    return _as_tar(dict(zip(names, (path for _, path in files))))


def _files_at(path: Path) -> list[tuple[str, Path]]:
    """A folder's data files at any depth, or the file itself, each with its name."""
    if path.is_file():
        return [(path.name, path)]

    def refuse(error: OSError) -> None:
        raise error

    found = []
    for folder, inner, names in os.walk(path, onerror=refuse, followlinks=True):
        inner[:] = [name for name in inner if not name.startswith(_BOOKKEEPING)]
        found += [Path(folder, name) for name in names if not name.startswith(_BOOKKEEPING)]
    if not found:
        raise Invalid(f"The folder {quoted(str(path))} has no data file in it.")
    return sorted((file.relative_to(path).as_posix(), file) for file in found)


def _as_tar(files: dict[str, Path]) -> Body:
    """Written by hand, since `tarfile` pushes its output and httpx pulls its input."""
    import tarfile

    parts: list[Iterable[bytes]] = []
    total = 2 * _TAR_BLOCK
    for name, path in files.items():
        member = tarfile.TarInfo(name)
        member.size = path.stat().st_size
        header, padding = member.tobuf(), bytes(-member.size % _TAR_BLOCK)
        parts += [[header], _read(path, member.size), [padding]]
        total += len(header) + member.size + len(padding)
    parts.append([bytes(2 * _TAR_BLOCK)])
    return Body("files.tar", total, (chunk for part in parts for chunk in part if chunk))


def _of_frame(frame: Any) -> Body:
    import pyarrow as pa
    import pyarrow.parquet as pq

    table, sink = as_arrow(frame), BytesIO()
    try:
        pq.write_table(table, sink, version="2.6", use_dictionary=False)
    except pa.ArrowException as error:
        raise Invalid(f"This table cannot be sent as Parquet: {error}") from error
    size = sink.tell()
    sink.seek(0)
    return Body("frame.parquet", size, _chunks(sink))


def _read(path: Path, size: int | None) -> Iterator[bytes]:
    """A file that is still being written never gets its last chunk sent, so nothing is loaded."""
    with path.open("rb") as file:
        for chunk in _chunks(file):
            if size is not None and os.fstat(file.fileno()).st_size != size:
                break
            yield chunk
        if size is not None and os.fstat(file.fileno()).st_size != size:
            raise Conflict(f"{quoted(str(path))} changed while it was sent. Import it again.")


def _chunks(stream: Any) -> Iterator[bytes]:
    for chunk in iter(partial(stream.read, _CHUNK_BYTES), b""):
        if isinstance(chunk, str):
            raise Invalid("The stream gives text. Open it in binary mode.")
        yield chunk


def _legible(name: str) -> str:
    return name.encode(errors="replace").decode()
