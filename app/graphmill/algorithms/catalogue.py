"""Every algorithm, by name: the built-in ones, and then users' own."""

import importlib
import pkgutil

from graphmill.algorithms import library
from graphmill.algorithms.declaration import AnyAlgorithm
from graphmill.algorithms.plugins import find_plugins
from graphmill.errors import Invalid, choices, quoted

BUILT_IN: list[AnyAlgorithm] = [
    importlib.import_module(f"{library.__name__}.{module.name}").ALGORITHM
    for module in pkgutil.iter_modules(library.__path__)
]


def _by_name() -> dict[str, AnyAlgorithm]:
    algorithms = {algorithm.name: algorithm for algorithm in BUILT_IN}
    for origin, algorithm in find_plugins():
        if algorithms.setdefault(algorithm.name, algorithm) is not algorithm:
            raise Invalid(f"The name '{algorithm.name}' in {origin} is taken. Choose another.")
    return algorithms


ALGORITHMS = _by_name()


def find_algorithm(name: str) -> AnyAlgorithm:
    if name not in ALGORITHMS:
        raise Invalid(f"There is no algorithm {quoted(name)}. {choices(name, ALGORITHMS)}")
    return ALGORITHMS[name]
