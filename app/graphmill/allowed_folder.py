"""The one folder whose files users may name, and the only way from such a name to a file."""

import os
import stat
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from graphmill.errors import Forbidden, Invalid, quoted
from graphmill.settings import Settings


@dataclass(frozen=True)
class AllowedFolder:
    """Names start at `root`, and must lead to somewhere under `within` that is not `secret`."""

    root: Path
    within: Path
    secret: tuple[Path, ...]

    @classmethod
    def of(cls, settings: Settings, only_graph: str | None = None) -> "AllowedFolder":
        """For a key that is limited to some graphs, give the graph: it has only its subfolder."""
        if settings.source_dir is None:
            raise Forbidden(
                "This instance reads no files of its own. Its operator can allow a folder with "
                "GRAPHMILL_SOURCE_DIR."
            )
        root = _real(settings.source_dir)
        secret = (settings.data_dir, settings.connections_file)
        return cls(root, root / (only_graph or ""), tuple(_real(path) for path in secret if path))

    def resolve(self, name: str) -> Path:
        """Where a name leads once its links are followed, whether or not a file is there."""
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or "\0" in name:
            raise Forbidden(
                f"{quoted(name)} cannot be read. Give a path that starts in the allowed folder "
                "(GRAPHMILL_SOURCE_DIR), with no leading '/' and no '..'."
            )
        if not (self.root / path).is_relative_to(self.within):
            raise Forbidden(
                f"{quoted(name)} is not under '{self.within.name}/', which is all that a key "
                "limited to some graphs may name. Move it there, or use a key for all graphs."
            )
        real = _real(self.root / path)
        if not real.is_relative_to(self.within):
            raise Forbidden(
                f"{quoted(name)} is a link that leads out of the allowed folder. Put the file "
                "itself there."
            )
        if any(map(real.is_relative_to, self.secret)):
            raise Forbidden(f"{quoted(name)} is one of Graphmill's own files. Name another.")
        return real

    def open(self, name: str) -> BinaryIO:
        """Each step of the resolved path refuses a link, so none can be swapped in meanwhile."""
        descriptor = os.open(self.root, os.O_RDONLY)
        try:
            for part in self.resolve(name).relative_to(self.root).parts:
                # Opening a pipe would otherwise wait for its writer.
                flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
                descriptor, parent = os.open(part, flags, dir_fd=descriptor), descriptor
                os.close(parent)
            if not stat.S_ISREG(os.fstat(descriptor).st_mode):
                raise Invalid(f"{quoted(name)} is not an ordinary file. Name one that is.")
            return open(os.dup(descriptor), "rb")
        finally:
            os.close(descriptor)


def _real(path: Path) -> Path:
    """`realpath` gives up at a loop of links, and then only tidies the rest, links and all."""
    real = os.path.realpath(path)
    if os.path.realpath(real) != real:
        raise Invalid(f"{quoted(path.name)} is behind a loop of links. Remove the loop.")
    return Path(real)
