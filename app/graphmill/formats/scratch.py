"""The files that an import makes of its input, which together stay within its size limit."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

from graphmill.errors import TooLarge
from graphmill.formats.options import InputFile

CHUNK_BYTES = 1 << 20


class Scratch:
    def __init__(self, folder: Path, max_bytes: int) -> None:
        self.folder, self.max_bytes, self._used = folder, max_bytes, 0
        folder.mkdir(parents=True, exist_ok=True)

    def new_path(self) -> Path:
        descriptor, path = tempfile.mkstemp(dir=self.folder)
        os.close(descriptor)
        return Path(path)

    def spend(self, file: InputFile, size: int) -> None:
        """Count bytes that `file` unpacks to."""
        self._used += size
        if self._used > self.max_bytes:
            raise TooLarge(
                f"{file.title} takes the import past {self.max_bytes:,} bytes when unpacked. "
                "Split it into several imports."
            )

    def rewrite(self, file: InputFile, chunks: Iterable[bytes]) -> InputFile:
        """A file of the same name with this content. It takes the place of one made here."""
        new = replace(file, path=self.new_path())
        if file.made:
            self._used -= file.path.stat().st_size
        with new.path.open("wb") as output:
            for chunk in chunks:
                self.spend(file, len(chunk))
                output.write(chunk)
        if file.made:
            file.path.unlink()
        return replace(new, made=True)


def chunks_of(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, CHUNK_BYTES), b"")
