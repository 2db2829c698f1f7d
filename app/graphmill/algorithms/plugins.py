"""Finds users' own algorithms: in installed packages, and in a folder that the operator names.

Both are read once, as the process starts. No request can add code.
"""

import importlib.util
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from graphmill.algorithms.declaration import Algorithm, AnyAlgorithm
from graphmill.errors import Invalid

ENTRY_POINT_GROUP = "graphmill.algorithms"
FOLDER_VARIABLE = "GRAPHMILL_ALGORITHM_DIR"


def find_plugins() -> Iterator[tuple[str, AnyAlgorithm]]:
    """Each algorithm, after the words for where it is from."""
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        yield from _declared_by(f"the entry point '{entry.name} = {entry.value}'", entry.load)
    if named := os.environ.get(FOLDER_VARIABLE):
        if not Path(named).is_dir():
            raise Invalid(f"{FOLDER_VARIABLE} is '{named}', which is not a folder.")
        # Last on the path, so that the files can import each other but hide no library.
        sys.path.append(str(Path(named).resolve()))
        for file in sorted(Path(named).resolve().glob("[!._]*.py")):
            yield from _declared_by(str(file), partial(_import_file, file))


def _declared_by(origin: str, load: Callable[[], object]) -> Iterator[tuple[str, AnyAlgorithm]]:
    try:
        loaded = load()
    except Exception as error:
        cause = "".join(traceback.format_exception(error, limit=-1)[-2:]).strip()
        raise Invalid(f"The algorithms in {origin} could not be loaded.\n{cause}") from error
    found = vars(loaded).values() if isinstance(loaded, ModuleType) else [loaded]
    algorithms = [each for each in found if isinstance(each, Algorithm)]
    if not algorithms:
        raise Invalid(
            f"There is no algorithm in {origin}. Declare one with @procedure; in a folder, start "
            "the name of any other file with '_'."
        )
    return ((origin, algorithm) for algorithm in algorithms)


def _import_file(file: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"graphmill_algorithm_{file.stem}", file)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
