"""What is found in a place that holds input, and the allowed folder as such a place."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import BinaryIO

from graphmill.allowed_folder import AllowedFolder
from graphmill.errors import Invalid, NotReady, explained, quoted


class Absent(NotReady):
    """Input that is not there, or not whole. A scheduled refresh may wait for it."""


@dataclass(frozen=True)
class Entry:
    """A file, a folder, or the answer to a query.

    It was found at `path`, and `name` is what it is, whichever link led to it. Its `stamp` changes
    whenever its content may have, and is empty if only reading it can tell.
    """

    path: str
    name: str
    stamp: str = ""
    size: int | None = None
    modified: float = 0
    is_folder: bool = False


@dataclass
class FolderPlace:
    allowed: AllowedFolder
    base: str = ""
    threads: int = 2

    def list_folder(self, folder: str, wanted: Callable[[str], bool]) -> list[Entry]:
        real = self.allowed.resolve(folder)
        inside = "".join(f"{part}/" for part in real.relative_to(self.allowed.root).parts)
        own = {path.name for path in self.allowed.secret if path.parent == real}
        with _explaining(folder), suppress(FileNotFoundError, NotADirectoryError):
            with os.scandir(real) as children:
                chosen = [each for each in children if each.name not in own and wanted(each.name)]
            return [self._entry(folder, inside, child) for child in chosen]
        return []

    @contextmanager
    def open(self, entry: Entry) -> Iterator[BinaryIO]:
        with _explaining(entry.path), self.allowed.open(entry.path) as stream:
            yield stream

    def _entry(self, folder: str, inside: str, child: "os.DirEntry[str]") -> Entry:
        path, name = folder + child.name, inside + child.name
        if child.is_symlink():
            name = str(self.allowed.resolve(path).relative_to(self.allowed.root))
        if name.encode(errors="replace").decode() != name:
            raise Invalid(f"The name {ascii(name)} is not UTF-8. Rename the file.")
        with _explaining(path):
            facts = child.stat()
        if stat.S_ISDIR(facts.st_mode):
            return Entry(path, name, is_folder=True)
        # A copy can keep a file's size and time of writing, but not its time of change.
        stamp = f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"
        return Entry(path, name, stamp, facts.st_size, facts.st_mtime)


@contextmanager
def _explaining(path: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise Absent(f"{quoted(path)} has gone, or is a link to nothing.") from None
    except OSError as error:
        raise explained(error) or Invalid(
            f"{quoted(path or '.')} cannot be read: {error.strerror}. Check the file, and that "
            "the user who runs Graphmill may read it."
        ) from None
