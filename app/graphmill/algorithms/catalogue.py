"""Every algorithm, by name."""

import importlib
import pkgutil

from graphmill.algorithms import library
from graphmill.algorithms.declaration import AnyAlgorithm
from graphmill.errors import Invalid, choices, quoted

_DECLARED: list[AnyAlgorithm] = [
    importlib.import_module(f"{library.__name__}.{module.name}").ALGORITHM
    for module in pkgutil.iter_modules(library.__path__)
]

ALGORITHMS: dict[str, AnyAlgorithm] = {algorithm.name: algorithm for algorithm in _DECLARED}


def find_algorithm(name: str) -> AnyAlgorithm:
    if name not in ALGORITHMS:
        raise Invalid(f"There is no algorithm {quoted(name)}. {choices(name, ALGORITHMS)}")
    return ALGORITHMS[name]
