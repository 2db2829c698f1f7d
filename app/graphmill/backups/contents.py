"""What a backup holds, and the copying of files that saving and restoring share."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from graphmill.errors import Conflict, DiskFull, disk_full, explained
from graphmill.storage.files import flush
from graphmill.tables.checksums import Damage, checksum

# Written last, so a folder without it is no whole backup.
CONTENTS_FILE = "backup.json"


class Contents(BaseModel):
    """`files` has each one's checksum. What is in `damage` was so in the instance already."""

    format: int
    created_at: datetime
    files: dict[str, int]
    bytes: int
    damage: list[Damage]


class Copier:
    """Copies files from one folder to another. Those that were one file, by links, stay so."""

    def __init__(self, source: Path, target: Path) -> None:
        self._source, self._target = source, target
        self._first: dict[tuple[int, ...], str] = {}
        self.checksums: dict[str, int] = {}

    def copy(self, name: str) -> None:
        source, target = self._source / name, self._target / name
        facts = source.stat()
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        first = self._first.setdefault((facts.st_ino, facts.st_size, facts.st_mtime_ns), name)
        if first in self.checksums:
            with suppress(OSError):
                os.link(self._target / first, target)
                self.checksums[name] = self.checksums[first]
                return
        with open(target, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            self.checksums[name] = checksum(source, file.write)
        flush(target)

    def copy_folder(self, name: str) -> bool:
        """Whether it was there to the end. The sweep renames a folder before it empties it."""
        try:
            for file in os.listdir(self._source / name):
                self.copy(f"{name}/{file}")
        except FileNotFoundError:
            return False
        return (self._source / name).exists()

    def drop_folder(self, name: str) -> None:
        for file in (self._target / name).glob("*"):
            self.checksums.pop(f"{name}/{file.name}", None)
        shutil.rmtree(self._target / name, ignore_errors=True)

    def flush_folders(self) -> None:
        for folder in {each for name in self.checksums for each in Path(name).parents}:
            flush(self._target / folder)


@contextmanager
def filling(folder: Path, purpose: str) -> Iterator[None]:
    """The folder must be new or empty, and is left empty if the block fails."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A file system's own root has this one.
    before = {"lost+found"}
    if set(os.listdir(folder)) - before:
        raise Conflict(f"{folder} is not empty. Name a new folder for {purpose}.")
    try:
        yield
    except BaseException as error:
        for path in (folder / name for name in set(os.listdir(folder)) - before):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        if isinstance(error, Exception) and isinstance(explained(error), DiskFull):
            raise disk_full(f"The disk of {folder}") from error
        raise
