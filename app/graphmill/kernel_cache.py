"""Keeps numba's disk cache of compiled kernels true, and makes it optional.

numba 0.55 judges a cached kernel by the time and size of its own file. But compiled code also holds
the kernels and constants that it took from other files, and an image layer rounds file times. So a
kernel here is judged by the contents of its file and of the package's files that it imports. A
user's file is taken to import the toolkit, and every file in its own folder.
"""

import hashlib
import importlib
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core import caching

_SOURCE_ROOT = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from (graphmill[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_STAMPED_NAME = re.compile(r"([^.]+)\..*-\d+-([0-9a-f]{12})\.py[\w.]+\.nb[ic]")

# These compile the functions that an import does not, because few jobs need them.
_deferred: list[Callable[[], None]] = []


def can_cache(function: Callable[..., Any]) -> bool:
    """Whether `NUMBA_CACHE_DIR`, the package's folder or the user's cache folder is writable."""
    file = function.__code__.co_filename
    return any(locator.from_function(function, file) for locator in _LOCATORS)


def defer(function: Callable[..., Any], compile_it: Callable[[], None]) -> None:
    """Leave a function to `compile_all`, or to its first use."""
    _deferred.append(compile_it)
    # Now, since by the time that it is compiled its file may hold other code.
    stamp(Path(function.__code__.co_filename))


def compile_all() -> None:
    """Fill the cache ahead of the first start, with every kernel of every module."""
    for file in sorted(Path(__file__).parent.rglob("*.py")):
        if re.search(r"^@(kernel|vertex_program)\b", file.read_text("utf-8"), re.MULTILINE):
            importlib.import_module(".".join(file.relative_to(_SOURCE_ROOT).with_suffix("").parts))
    for compile_it in _deferred:
        compile_it()


@cache
def stamp(file: Path) -> str:
    """A digest of all that a file's code depends on, as it was when this was first asked."""
    found, waiting = set(), [file] if file.is_file() else []
    while waiting:
        if (source := waiting.pop()) not in found:
            found.add(source)
            waiting += _read(source)[1]
    return hashlib.sha256(b"".join(sorted(_read(source)[0] for source in found))).hexdigest()


@cache
def _read(file: Path) -> tuple[bytes, list[Path]]:
    """A file's digest, and the files that it imports."""
    source, modules = file.read_bytes(), []
    for module, names in _IMPORT.findall(source.decode("latin-1")):
        modules += [module, *(f"{module}.{name}" for name in re.findall(r"\w+", names))]
    own = file.is_relative_to(Path(__file__).parent)
    modules += [] if own else ["graphmill.olap"]
    stems = [module.replace(".", "/") for module in modules]
    paths = [_SOURCE_ROOT / f"{stem}{end}" for stem in stems for end in (".py", "/__init__.py")]
    paths += [] if own else file.parent.glob("[!.]*.py")
    readable = [path for path in paths if path.is_file() and os.access(path, os.R_OK)]
    return hashlib.sha256(source).digest(), readable


@cache
def _remove_outdated(folder: str, file: Path) -> None:
    """Delete what was compiled from a file's other versions. numba takes a lost file as a miss."""
    with suppress(OSError):
        for found in filter(None, map(_STAMPED_NAME.fullmatch, os.listdir(folder))):
            if found[1] == file.stem and not stamp(file).startswith(found[2]):
                Path(folder, found[0]).unlink(missing_ok=True)


def _stamped(locator: Any) -> Any:
    class Stamped(locator):  # type: ignore[misc, valid-type]
        def get_source_stamp(self) -> str:
            return stamp(Path(self._py_file))

        def get_disambiguator(self) -> str:
            # numba writes the index before the code. Under one file name, a kill or a full disk
            # between the two would pass the last release's code off as this one's.
            return f"{super().get_disambiguator()}-{self.get_source_stamp()[:12]}"

        def ensure_cache_path(self) -> None:
            super().ensure_cache_path()
            _remove_outdated(self.get_cache_path(), Path(self._py_file))

        @classmethod
        def from_function(cls, function: Callable[..., Any], file: str) -> Any:
            # A vertex program's loop is ours, wherever the program is.
            ours = function.__module__.startswith("graphmill.") or function.__name__ == "_run_span"
            return super().from_function(function, file) if ours else None

    return Stamped


_LOCATORS = [
    _stamped(caching._UserProvidedCacheLocator),
    _stamped(caching._InTreeCacheLocator),
    _stamped(caching._UserWideCacheLocator),
]
# This release has no public way to add a locator.
caching._CacheImpl._locator_classes[:0] = _LOCATORS
