"""Builds a transform job a step at a time."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

from graphmill.client.connection import given
from graphmill.client.jobs import Job
from graphmill.client.records import Json, RunInfo

Tables = str | Sequence[str]
Texts = str | Sequence[str]
Direction = Literal["in", "out", "both"]

_AMPLE_ROUNDS = 10_000


class Transform:
    """Each method adds a step and gives the transform back. Nothing is sent until `save` or `run`.

    A step's `options` are the API's other fields for it, such as `vertices`, `indexes` and `view`.
    """

    def __init__(self, name: str, create_job: Callable[..., Job]) -> None:
        self.name, self._create_job = name, create_job
        self.steps: list[Json] = []

    def __repr__(self) -> str:
        return f"Transform({self.name!r}, {[step['op'] for step in self.steps]})"

    def save(self, *, replace: bool = False, **fields: Any) -> Job:
        """`fields` are a job's, such as `schedule`. `replace` redefines a job that exists."""
        return self._create_job(
            self.name, kind="transform", steps=self.steps, replace=replace, **fields
        )

    def run(self, *, replace: bool = False, **fields: Any) -> RunInfo:
        """Save the job, run it and wait."""
        return self.save(replace=replace, **fields).run()

    def step(self, op: str, **fields: Any) -> "Transform":
        for name in fields.keys() & {"columns", "indexes", "vertex_indexes", "edge_indexes"}:
            fields[name] = [fields[name]] if isinstance(fields[name], str) else fields[name]
        self.steps.append({"op": op, **given(**fields)})
        return self

    def subgraph(
        self,
        edges: Tables,
        result_vertices: str,
        result_edges: str,
        vertex_filter: str | None = None,
        edge_filter: str | None = None,
        **options: Any,
    ) -> "Transform":
        options |= {"vertex_filter": vertex_filter, "edge_filter": edge_filter}
        return self._graph_step("subgraph", edges, result_vertices, result_edges, options)

    def filter_vertices(
        self, edges: Tables, result_vertices: str, result_edges: str, filter: str, **options: Any
    ) -> "Transform":
        options["filter"] = filter
        return self._graph_step("filter_vertices", edges, result_vertices, result_edges, options)

    def filter_edges(self, edges: Tables, result: str, filter: str, **options: Any) -> "Transform":
        return self.step("filter_edges", edges=edges, result=result, filter=filter, **options)

    def mask(
        self,
        edges: Tables,
        other_edges: Tables,
        result_vertices: str,
        result_edges: str,
        **options: Any,
    ) -> "Transform":
        options["other_edges"] = other_edges
        return self._graph_step("mask", edges, result_vertices, result_edges, options)

    def map_vertices(
        self, vertices: Tables, result: str, columns: Texts, **options: Any
    ) -> "Transform":
        return self.step(
            "map_vertices", vertices=vertices, result=result, columns=columns, **options
        )

    def map_edges(
        self, edges: Tables, result: str, columns: Texts = (), **options: Any
    ) -> "Transform":
        return self.step("map_edges", edges=edges, result=result, columns=columns, **options)

    def map_triplets(
        self, edges: Tables, result: str, columns: Texts = (), **options: Any
    ) -> "Transform":
        return self.step("map_triplets", edges=edges, result=result, columns=columns, **options)

    def reverse_edges(self, edges: Tables, result: str, **options: Any) -> "Transform":
        return self.step("reverse_edges", edges=edges, result=result, **options)

    def group_edges(
        self, edges: Tables, result: str, columns: Texts = (), **options: Any
    ) -> "Transform":
        return self.step("group_edges", edges=edges, result=result, columns=columns, **options)

    def create_triplets_view(self, edges: Tables, result: str, **options: Any) -> "Transform":
        """For later steps to read."""
        return self.create_triplets_table(edges, result, view=True, **options)

    def create_triplets_table(self, edges: Tables, result: str, **options: Any) -> "Transform":
        return self.step("triplets", edges=edges, result=result, **options)

    def in_degrees(self, edges: Tables, result: str, **options: Any) -> "Transform":
        return self.step("in_degrees", edges=edges, result=result, **options)

    def out_degrees(self, edges: Tables, result: str, **options: Any) -> "Transform":
        return self.step("out_degrees", edges=edges, result=result, **options)

    def degrees(self, edges: Tables, result: str, **options: Any) -> "Transform":
        return self.step("degrees", edges=edges, result=result, **options)

    def from_edges(
        self, edges: Tables, result: str, columns: Texts = (), **options: Any
    ) -> "Transform":
        return self.step("from_edges", edges=edges, result=result, columns=columns, **options)

    def join_vertices(
        self, vertices: Tables, other: Tables, result: str, columns: Texts, **options: Any
    ) -> "Transform":
        return self._join("join_vertices", vertices, other, result, columns, options)

    def inner_join_vertices(
        self, vertices: Tables, other: Tables, result: str, columns: Texts, **options: Any
    ) -> "Transform":
        return self._join("inner_join_vertices", vertices, other, result, columns, options)

    def outer_join_vertices(
        self, vertices: Tables, other: Tables, result: str, columns: Texts, **options: Any
    ) -> "Transform":
        return self._join("outer_join_vertices", vertices, other, result, columns, options)

    def collect_neighbors(
        self, edges: Tables, result: str, direction: Direction, **options: Any
    ) -> "Transform":
        options["direction"] = direction
        return self.step("collect_neighbors", edges=edges, result=result, **options)

    def collect_edges(
        self, edges: Tables, result: str, direction: Direction, **options: Any
    ) -> "Transform":
        options["direction"] = direction
        return self.step("collect_edges", edges=edges, result=result, **options)

    def pregel(
        self,
        edges: Tables,
        result: str,
        *,
        initial: str,
        aggregate: str,
        update: str,
        **options: Any,
    ) -> "Transform":
        """`options` has `send_to_source` or `send_to_destination`, and any `max_iterations`."""
        options |= {"initial": initial, "aggregate": aggregate, "update": update}
        return self.step("pregel", edges=edges, result=result, **options)

    def algorithm(
        self, name: str, edges: Tables, result: str, parameters: Json | None = None, **options: Any
    ) -> "Transform":
        options |= {"algorithm": name, "parameters": given(**parameters or {})}
        return self.step("algorithm", edges=edges, result=result, **options)

    def label_propagation(
        self, edges: Tables, result: str, max_iterations: int | None = None, **options: Any
    ) -> "Transform":
        parameters = {"maxIteration": max_iterations}
        return self.algorithm("label_propagation", edges, result, parameters, **options)

    def connected_components(self, edges: Tables, result: str, **options: Any) -> "Transform":
        return self.algorithm("wcc", edges, result, **options)

    def strongly_connected_components(
        self, edges: Tables, result: str, **options: Any
    ) -> "Transform":
        return self.algorithm("scc", edges, result, **options)

    def triangle_count(self, edges: Tables, result: str, **options: Any) -> "Transform":
        """The edges need not be made canonical first."""
        return self.algorithm("triangle_count", edges, result, **options)

    def shortest_paths(
        self,
        edges: Tables,
        result: str,
        landmarks: Sequence[str],
        max_iterations: int | None = None,
        **options: Any,
    ) -> "Transform":
        """From each vertex to each landmark that it reaches, by any `weight`."""
        parameters = {"landmarks": landmarks, "maxIteration": max_iterations}
        return self.algorithm("landmark_distances", edges, result, parameters, **options)

    def static_page_rank(
        self, edges: Tables, result: str, iterations: int, **options: Any
    ) -> "Transform":
        """`options` may have `damping_factor`, and a `source` id to personalise on."""
        return self._page_rank(edges, result, iterations, 0, **options)

    def dynamic_page_rank(
        self, edges: Tables, result: str, tolerance: float, **options: Any
    ) -> "Transform":
        """As `static_page_rank`, until the scores' changes add up to no more than `tolerance`."""
        return self._page_rank(edges, result, _AMPLE_ROUNDS, tolerance, **options)

    def _page_rank(
        self,
        edges: Tables,
        result: str,
        rounds: int,
        tolerance: float,
        damping_factor: float | None = None,
        source: str | None = None,
        **options: Any,
    ) -> "Transform":
        parameters = {
            "maxIteration": rounds,
            "tolerance": tolerance,
            "dampingFactor": damping_factor,
            "dangling": "redistribute",
            "sourceIds": None if source is None else [source],
        }
        return self.algorithm(
            "pagerank", edges, result, parameters, **{"keep_columns": True} | options
        )

    def _graph_step(
        self, op: str, edges: Tables, vertex_name: str, edge_name: str, options: Json
    ) -> "Transform":
        return self.step(
            op, edges=edges, result_vertices=vertex_name, result_edges=edge_name, **options
        )

    def _join(
        self, op: str, vertices: Tables, other: Tables, result: str, columns: Texts, options: Json
    ) -> "Transform":
        return self.step(
            op, vertices=vertices, other=other, result=result, columns=columns, **options
        )
