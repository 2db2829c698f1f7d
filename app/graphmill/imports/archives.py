"""Several files in one upload, such as a folder of Parquet parts, sent as a tar or zip archive."""

import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from graphmill.errors import Invalid, TooLarge
from graphmill.formats.options import InputFile
from graphmill.formats.samples import needs_all_of
from graphmill.formats.scratch import Scratch, chunks_of

MAX_MEMBERS = 10_000
_TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2")
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def files_in(upload: InputFile, scratch: Scratch) -> list[InputFile]:
    """The file itself, or an archive's files in order of name. Their names never become paths."""
    if upload.name.lower().endswith(_TAR_SUFFIXES):
        members = _tar_members(upload.path)
    elif upload.name.lower().endswith(".zip"):
        members = _zip_members(upload.path)
    else:
        return [upload]
    if upload.partial:
        raise needs_all_of(upload)
    files = []
    try:
        for number, (name, stream) in enumerate(members):
            if number == MAX_MEMBERS:
                raise TooLarge(
                    f"{upload.title} has over {MAX_MEMBERS:,} files. Send fewer at once."
                )
            if not is_bookkeeping(name):
                files.append(scratch.rewrite(InputFile(upload.path, name), chunks_of(stream)))
    except _DAMAGE as error:
        raise Invalid(f"{upload.title} cannot be unpacked ({error}). Send it again.") from error
    if not files:
        raise Invalid(f"{upload.title} has no data file in it.")
    return sorted(files, key=lambda file: file.name)


def is_bookkeeping(name: str) -> bool:
    """Such as Spark's `_SUCCESS` and `.crc` files, and `__MACOSX/`."""
    return any(part[0] in "._" and part != ".." for part in PurePosixPath(name).parts)


def _tar_members(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    with tarfile.open(path, errors="replace") as archive:
        for member in archive:
            if member.isfile() and (stream := archive.extractfile(member)):
                yield member.name, stream


def _zip_members(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if not member.is_dir():
                yield member.filename, archive.open(member)
