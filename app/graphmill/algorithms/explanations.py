"""Why two vertices are connected: a shortest path over exactly the edges that a run saw."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal

import numpy as np
import pyarrow as pa
from pydantic import BaseModel, Field

from graphmill.algorithms.tasks import Task, bind_task
from graphmill.engines.paths import fewest_hops, least_weight
from graphmill.errors import quoted
from graphmill.parallel import Array
from graphmill.projection.building import project
from graphmill.projection.graph import Piece, Side
from graphmill.tables.snapshot import Snapshot

Reason = Literal["unknown_vertex", "filtered_vertex", "hub", "no_path"]
MAX_HOPS_SHOWN = 10_000


class PathEdge(BaseModel, smart_union=True):
    label: str = Field(description="The edge set.")
    src: str = Field(description="As stored, so a path may cross the edge from `dst` to `src`.")
    dst: str
    weight: int | float | None = Field(description="Null unless the path is chosen by weight.")


class Explanation(BaseModel, smart_union=True):
    found: bool = Field(description="Whether there is a path.")
    message: str = Field(description="The answer in words.")
    reason: Reason | None = Field(None, description="Why there is no path.")
    hops: int | None = Field(None, description="The edges on the path.")
    distance: int | float | None = Field(None, description="Its weight, or else its hops.")
    vertices: list[str] = Field([], description="The ids along the path, from source to target.")
    edges: list[PathEdge] = []
    truncated: bool = Field(False, description="Whether only the first 10,000 hops are listed.")


class Explainer:
    """Keep one to answer many questions about a run: it prepares the run's graph only once.

    `tables` and `now` must be those of the run. Threads may share it.
    """

    def __init__(self, task: Task, tables: Mapping[str, Snapshot], now: datetime) -> None:
        bound = bind_task(task, tables, now)
        names = [*bound.scope.vertex_tables, *(each.chosen.label for each in bound.scope.edge_sets)]
        self._tables = [tables[name] for name in names]
        self._graph = project(bound.scope, tables)
        self._route = bound.algorithm.route(self._graph, bound.parameters)
        self._by_weight = self._graph.weighted and self._route.by_weight

    def explain(self, source_id: str, target_id: str) -> Explanation:
        keys, hubs = self._graph.keys, self._route.hubs
        ends = keys.position_of(source_id), keys.position_of(target_id)
        for id, position in zip((source_id, target_id), ends):
            if position < 0:
                return self._absent(id)
        for id, position in zip((source_id, target_id), ends):
            if hubs is not None and hubs[position] and source_id != target_id:
                return _none(
                    "hub", f"{id} has more neighbours than maxDegree, so it links nothing."
                )
        path = self._search(ends, hubs)
        if path is not None:
            return self._describe(path)
        if hubs is not None and hubs.any() and (path := self._search(ends, None)) is not None:
            hub = keys.id_at(int(path[hubs[path]][0]))
            return _none(
                "hub",
                f"{source_id} and {target_id} are joined only through hubs, such as {hub}, which "
                "have more neighbours than maxDegree and so link nothing.",
            )
        return _none("no_path", f"No path leads from {source_id} to {target_id}.")

    def _ways(self, piece: Piece, forward: bool) -> Sequence[bool]:
        return piece.ways(forward) if self._route.directed else (False, True)

    def _sides(self, forward: bool) -> list[Side]:
        return [
            (piece.lists(turned), piece.moves)
            for piece in self._graph.pieces
            for turned in self._ways(piece, forward)
        ]

    def _search(self, ends: tuple[int, int], hubs: Array | None) -> Array | None:
        if self._by_weight:
            return least_weight(self._graph.outgoing, ends)
        count = self._graph.vertex_count
        return fewest_hops(self._sides(True), self._sides(False), count, ends, hubs)

    def _describe(self, path: Array) -> Explanation:
        graph, hops = self._graph, len(path) - 1
        pieces, turned, weights = self._lightest_edges(path)
        values = weights.tolist()
        if graph.whole_weights or not self._by_weight:
            values = list(map(int, values))
        ids = graph.keys.ids(path[: MAX_HOPS_SHOWN + 1]).to_pylist()
        edges = [
            PathEdge(
                label=graph.pieces[piece].label,
                src=far if back else near,
                dst=near if back else far,
                weight=weight if self._by_weight else None,
            )
            for near, far, piece, back, weight in zip(ids, ids[1:], pieces, turned, values)
        ]
        target = graph.keys.id_at(int(path[-1]))
        return Explanation(
            found=True,
            message=f"{ids[0]} reaches {target} in {hops:,} hop{'s' * (hops != 1)}.",
            hops=hops,
            distance=sum(values),
            vertices=ids,
            edges=edges,
            truncated=hops > MAX_HOPS_SHOWN,
        )

    def _lightest_edges(self, path: Array) -> tuple[Array, Array, Array]:
        """For each hop, the piece of its lightest edge, whether that is turned, and its weight."""
        hops = len(path) - 1
        pieces, turns, best = np.zeros(hops, int), np.zeros(hops, bool), np.full(hops, np.inf)
        for number, piece in enumerate(self._graph.pieces):
            local, stored = piece.local(path), piece.edges
            known = np.flatnonzero((local[:-1] >= 0) & (local[1:] >= 0))
            near, far = local[known], local[known + 1]
            for turned in self._ways(piece, True):
                places, which = stored.places_between(*((far, near) if turned else (near, far)))
                weights = stored.weights if self._by_weight else None
                lightest = np.full(hops, np.inf)
                np.minimum.at(lightest, known[which], 1 if weights is None else weights[places])
                better = lightest < best
                pieces[better], turns[better], best[better] = number, turned, lightest[better]
        return pieces, turns, best

    def _absent(self, id: str) -> Explanation:
        ids = pa.array([id.encode(errors="replace")], pa.large_string())
        for table in self._tables:
            if table.layout.shape == "vertices":
                stored = table.find(ids)[0] >= 0
            else:
                stored = len(table.edges_at(ids, "src")[0]) or len(table.edges_at(ids, "dst")[0])
            if stored:
                return _none("filtered_vertex", f"The job's filters left out {id}.")
        return _none(
            "unknown_vertex",
            f"The run's tables have no vertex {quoted(id)}. Ids have the form label#key.",
        )


def _none(reason: Reason, message: str) -> Explanation:
    return Explanation(found=False, reason=reason, message=message)
