"""What an algorithm declares about itself, what it is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

import pyarrow as pa
from pydantic import BaseModel, ConstrainedInt

from graphmill.datatypes import INT64_MAX
from graphmill.errors import quoted
from graphmill.inputs import Input, Key
from graphmill.parallel import Array
from graphmill.projection.graph import Projection
from graphmill.projection.scope import Scope
from graphmill.storage.keys import KeyIndex
from graphmill.tables.layout import Column
from graphmill.tables.snapshot import Snapshot

NETWORKIT, NATIVE, SPARK = "networkit", "native", "spark"


def _camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)


class VertexId(Key):
    """A parameter that names a vertex. Its label and key are checked when the job is saved."""

    @classmethod
    def check(cls, value: object) -> str:
        label, mark, key = value.partition("#") if isinstance(value, str) else ("", "", "")
        if not mark:
            raise ValueError(f"{quoted(value)} is not an id of the form label#key")
        return f"{label}#{Key.check(key)}"

    @classmethod
    def __modify_schema__(cls, field_schema: dict[str, Any]) -> None:
        field_schema.update(type="string", format="vertex-id")


class Seed(ConstrainedInt):
    strict, ge, le = True, 0, INT64_MAX


class Parameters(Input):
    """The base of an algorithm's parameters, which users write in camelCase."""

    class Config:
        alias_generator = _camel_case
        allow_population_by_field_name = False

    def check(self, scope: Scope) -> None:
        """Raise `Invalid` for a value that does not fit the selected tables."""
        for name, declared in self.__fields__.items():
            if declared.type_ is VertexId and (value := getattr(self, name)) is not None:
                for id in [value] if isinstance(value, str) else value:
                    label, _, key = id.partition("#")
                    scope.check_vertex(label, key, declared.alias)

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

    def computing(self, share: float = 0.0) -> None:
        """Report that the computation has begun, and the share of it that is done."""
        self.stage("compute", 0.2 + 0.65 * share)


@dataclass(frozen=True)
class Size:
    """What a memory estimate goes by. An undirected edge is two arcs.

    `as_stored` means that the arcs are one segment's own lists, which are mapped and not copied.
    """

    vertices: int
    arcs: int
    weighted: bool
    undirected_edges: int = 0
    as_stored: bool = False

    @property
    def edges(self) -> int:
        return self.arcs - self.undirected_edges


@dataclass(frozen=True)
class Answer:
    """A value in each column for each row. An id column holds uint32 positions in `keys`.

    The rows are `keys`, or else the pairs of positions in `ends`, which may come in any order.
    """

    keys: KeyIndex
    columns: Mapping[str, Array | pa.Array]
    summary: BaseModel
    ends: tuple[Array, Array] | None = None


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
    its result need on that engine, beyond the projection. A result whose `shape` is "edges" has
    `src` and `dst` in place of `id`. A new `revision` makes a scheduled job run on unchanged data.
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
    shape: Literal["vertices", "edges"] = "vertices"
    revision: str = ""

    @property
    def usual_columns(self) -> Sequence[Column]:
        """The columns with default parameters and no weights."""
        return self.columns(self.parameters.construct(), Scope([], [], {}, [], {}))


def ignoring_direction(graph: Projection, parameters: Parameters) -> Route:
    return Route(directed=False)


def by_least_weight(graph: Projection, parameters: Parameters) -> Route:
    return Route(by_weight=True)


AnyAlgorithm = Algorithm[Any]
