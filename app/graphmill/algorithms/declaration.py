"""What an algorithm declares about itself, what it is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from graphmill.inputs import Input
from graphmill.parallel import Array
from graphmill.projection.graph import Projection
from graphmill.projection.scope import Scope
from graphmill.storage.keys import KeyIndex
from graphmill.tables.layout import Column
from graphmill.tables.snapshot import Snapshot

NETWORKIT, NATIVE = "networkit", "native"


def _camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)


class Parameters(Input):
    """The base of an algorithm's parameters, which users write in camelCase."""

    class Config:
        alias_generator = _camel_case
        allow_population_by_field_name = False

    def check(self, scope: Scope) -> None:
        """Raise `Invalid` for a value that does not fit the selected tables."""

    def engines(self, offered: Sequence[str]) -> Sequence[str]:
        """Those of the algorithm's engines that can run it with these values."""
        return offered


@dataclass(frozen=True)
class Context:
    """`stage` is told each stage's name and the overall progress, from 0 to 1.

    Stable ids carry on from `previous`, the served result, and new ones from `next_entity_id`.
    """

    now: datetime
    scratch: Path
    stage: Callable[[str, float], None]
    previous: Snapshot | None = None
    next_entity_id: int = 1


@dataclass(frozen=True)
class Size:
    """What a memory estimate goes by. An undirected edge is two arcs."""

    vertices: int
    arcs: int
    weighted: bool


@dataclass(frozen=True)
class Answer:
    """A value in each column for each of `keys`. An id column holds uint32 positions in them."""

    keys: KeyIndex
    columns: Mapping[str, Array]
    summary: BaseModel


@dataclass(frozen=True)
class Route:
    """How paths run in an algorithm's eyes. No path touches a vertex in the mask `hubs`."""

    directed: bool = True
    by_weight: bool = False
    hubs: Array | None = None


_Parameters = TypeVar("_Parameters", bound=Parameters)


@dataclass(frozen=True)
class Algorithm(Generic[_Parameters]):
    """Validation, the API's catalogue and the reference page all derive from this.

    The first of `engines` is the default. `run` is given the engine's name and is never given an
    empty graph, whose summary is the defaults of `summary`. `memory` is the bytes that `run` and
    its result need on that engine, beyond the projection.
    """

    name: str
    title: str
    description: str
    parameters: type[_Parameters]
    summary: type[BaseModel]
    engines: tuple[str, ...]
    takes_weights: bool
    columns: Callable[[_Parameters, Scope], Sequence[Column]]
    memory: Callable[[_Parameters, Size, str], int]
    run: Callable[[Projection, _Parameters, str, Context], Answer]
    route: Callable[[Projection, _Parameters], Route] = field(default=lambda *_: Route())


AnyAlgorithm = Algorithm[Any]
