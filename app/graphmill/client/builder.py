"""Builds a graph one vertex and edge at a time, and sends it as one import."""

from collections.abc import Callable
from typing import Any, Literal

from graphmill.client.connection import given
from graphmill.client.frames import Elements
from graphmill.client.records import Id, RunInfo
from graphmill.errors import Invalid, quoted

IdGeneration = Literal["USER_IDS", "AUTO_GENERATED"]


class _Ids:
    """Hands out ids, or checks the user's: each is used once, whatever its label."""

    def __init__(self, kind: str, generation: IdGeneration) -> None:
        if generation not in ("USER_IDS", "AUTO_GENERATED"):
            raise Invalid(f"{kind}_ids is USER_IDS or AUTO_GENERATED, not {quoted(generation)}.")
        self._kind, self._generated = kind, generation == "AUTO_GENERATED"
        self._count = 0
        self._used: set[str] = set()

    def take(self, id: Id | None) -> Id:
        if self._generated:
            if id is not None:
                raise Invalid(
                    f"{self._kind.title()} ids are AUTO_GENERATED, but {quoted(id)} was given. "
                    f"Leave it out, or make the builder with {self._kind}_ids='USER_IDS'."
                )
            self._count += 1
            return self._count - 1
        if (text := str(id := _checked(id))) in self._used:
            raise Invalid(
                f"Another {self._kind} has the id {quoted(id)}. Ids are unique across labels."
            )
        self._used.add(text)
        return id


class GraphBuilder:
    """Nothing is sent until `build`. `Graph.builder` makes one, and explains the options."""

    def __init__(
        self,
        send: Callable[..., RunInfo],
        vertex_ids: IdGeneration,
        edge_ids: IdGeneration,
        options: dict[str, Any],
    ) -> None:
        self._send = send
        self._vertex_ids, self._edge_ids = _Ids("vertex", vertex_ids), _Ids("edge", edge_ids)
        self._options = {"vertex_ids": vertex_ids, "edge_ids": edge_ids, "type_defaults": True}
        self._options |= given(**options)
        self._vertices, self._edges = Elements("~id"), Elements("~from", "~to", "~id")

    def add_vertex(self, id: Id | None = None, label: str = "vertex", **properties: Any) -> Id:
        """Gives the vertex's id, by which edges name it."""
        id = self._vertex_ids.take(id)
        self._vertices.add(label, (id,), properties)
        return id

    def add_edge(
        self, src: Id, dst: Id, label: str = "edge", id: Id | None = None, **properties: Any
    ) -> Id:
        """Its ends may be added later. Gives the edge's id."""
        ends = _checked(src), _checked(dst)
        id = self._edge_ids.take(id)
        self._edges.add(label, (*ends, id), properties)
        return id

    def build(self, **options: Any) -> RunInfo:
        """Publish every table, or none. `options` are those of `Graph.load`, such as `mode`."""
        files = self._vertices.files() | self._edges.files()
        return self._send(files, **self._options | options)


def _checked(id: Any) -> Id:
    if type(id) is int or isinstance(id, str) and id.strip() not in ("", "\\N"):
        return id
    if hasattr(id, "__index__") and not isinstance(id, bool):
        return int(id)
    raise Invalid(f"An id is an integer or a text that is not blank, unlike {quoted(id)}.")
