"""What the steps of a transform have in common."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic import Field, StrictBool, StrictStr

from graphmill.inputs import Input, Name
from graphmill.operators.frames import Frame
from graphmill.operators.workspace import Names, Workspace

MAX_TABLES = 100
MAX_COLUMNS = 1000


class _Tables:
    """A table's name, or a list of names."""

    @classmethod
    def __get_validators__(cls) -> Iterator[Callable[..., Any]]:
        yield cls.check

    @classmethod
    def check(cls, value: object) -> Names:
        if not isinstance(value, list):
            return Name.check(value)
        if not 0 < len(value) <= MAX_TABLES or len(set(map(Name.check, value))) < len(value):
            raise ValueError(f"name 1 to {MAX_TABLES} tables, each once")
        return value

    @classmethod
    def __modify_schema__(cls, field_schema: dict[str, Any]) -> None:
        name = {"type": "string"}
        field_schema["anyOf"] = [name, {"type": "array", "items": name}]


if TYPE_CHECKING:
    Tables = Names
else:
    Tables = _Tables

EDGES = Field(..., description="An edge table or label, or a list of them.")
VERTICES = Field(..., description="A vertex table, or a list of them.")
EDGES_VERTICES = Field(None, description="Vertex tables; by default, those that the edges join.")


def columns_field(reads: str, required: bool = False) -> Any:
    description = f"Each is `expression AS name`. They read {reads}."
    default = ... if required else []
    return Field(default, description=description, min_items=int(required), max_items=MAX_COLUMNS)


@dataclass(frozen=True)
class Made:
    """`as_stored` keeps an algorithm's ids and indexes."""

    name: str
    frame: Frame
    indexes: list[str]
    as_stored: bool = False


class Step(Input):
    op: str
    view: StrictBool = Field(
        False, description="Store nothing. Only later steps read it, and only the columns they use."
    )

    @abstractmethod
    def make(self, work: Workspace) -> list[Made]:
        """The tables that the step gives."""


class TableStep(Step):
    result: Name = Field(..., description="The table to make.")
    indexes: list[StrictStr] = Field([], max_items=MAX_COLUMNS, description="Columns to index.")

    @abstractmethod
    def compute(self, work: Workspace) -> Frame:
        """The table."""

    def make(self, work: Workspace) -> list[Made]:
        return [Made(self.result, self.compute(work), list(self.indexes))]


class EdgeStep(TableStep):
    """Edges that it gives go with the same vertex tables as those that it reads."""

    edges: Tables = EDGES

    def make(self, work: Workspace) -> list[Made]:
        work.companions[self.result] = work.vertex_tables(self.edges)
        return super().make(work)


class TripletStep(EdgeStep):
    vertices: Tables | None = EDGES_VERTICES

    def make(self, work: Workspace) -> list[Made]:
        made = super().make(work)
        if self.vertices is not None:
            names = self.vertices
            work.companions[self.result] = [names] if isinstance(names, str) else list(names)
        return made


class GraphStep(Step):
    edges: Tables = EDGES
    vertices: Tables | None = EDGES_VERTICES
    result_vertices: Name = Field(..., description="The vertex table to make.")
    result_edges: Name = Field(..., description="The edge table to make.")
    vertex_indexes: list[StrictStr] = Field([], max_items=MAX_COLUMNS)
    edge_indexes: list[StrictStr] = Field([], max_items=MAX_COLUMNS)

    @abstractmethod
    def compute(self, work: Workspace) -> tuple[Frame, Frame]:
        """The vertices and the edges."""

    def make(self, work: Workspace) -> list[Made]:
        vertices, edges = self.compute(work)
        work.companions[self.result_edges] = [self.result_vertices]
        return [
            Made(self.result_vertices, vertices, list(self.vertex_indexes)),
            Made(self.result_edges, edges, list(self.edge_indexes)),
        ]
