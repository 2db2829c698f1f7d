"""One graph: its config, its tables and its jobs."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, cast

from graphmill.client.builder import GraphBuilder, IdGeneration
from graphmill.client.connection import Connection, child, escaped, given
from graphmill.client.contents import Contents
from graphmill.client.frames import Files, Frames, frame_files, on_disk
from graphmill.client.jobs import Job
from graphmill.client.loading import Loadable
from graphmill.client.networks import as_network, network_files
from graphmill.client.records import Id, Json, Row, RunInfo, TableInfo, Written
from graphmill.client.runs import Run
from graphmill.client.tables import Table
from graphmill.client.transforms import Transform
from graphmill.errors import NotFound

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd


class Graph(Loadable):
    """`load` takes files of vertices and edges whose rows have labels, and fills their tables."""

    def __init__(self, connection: Connection, name: str) -> None:
        self.name = name
        self._connection, self._path = connection, child("/graphs", name)

    def __repr__(self) -> str:
        return f"Graph({self.name!r})"

    def config(self) -> Json:
        return cast(Json, self._connection.get(self._path))

    def configure(self, **config: Any) -> Json:
        """Replace the config's `vertices` and `edges`. What would lose data is refused."""
        return cast(Json, self._connection.send("PUT", self._path, {"name": self.name, **config}))

    def delete(self) -> None:
        """Delete the graph with all its tables, jobs and runs."""
        self._connection.send("DELETE", self._path)

    def table(self, name: str) -> Table:
        """It need not exist yet, since an import can declare it."""
        return Table(self._connection, self._path, name)

    def tables(self) -> list[TableInfo]:
        return list(self._connection.items(f"{self._path}/tables"))

    def sources(self) -> list[Json]:
        return list(self._connection.items(f"{self._path}/sources"))

    def builder(
        self,
        *,
        vertex_ids: IdGeneration = "USER_IDS",
        edge_ids: IdGeneration = "AUTO_GENERATED",
        **options: Any,
    ) -> GraphBuilder:
        """`options` are those of `load`, such as `retain_vertex_ids` and `partition_edge_ids`."""
        return GraphBuilder(self._load_tables, vertex_ids, edge_ids, options)

    def load_pandas(
        self,
        vertices: Frames = None,
        edges: Frames = None,
        *,
        key: str = "id",
        src: str = "src",
        dst: str = "dst",
        **options: Any,
    ) -> RunInfo:
        """Each is a frame with a `label` column, or a dictionary with a frame for each label."""
        labels = [options.get(f"{kind}_label") or "label" for kind in ("vertex", "edge")]
        files = frame_files("vertices", vertices, {"~id": key}, labels[0])
        files |= frame_files("edges", edges, {"~from": src, "~to": dst}, labels[1])
        return self._load_tables(files, **options)

    def load_networkx(
        self,
        network: "nx.Graph",
        *,
        vertex_label: str | None = None,
        edge_label: str | None = None,
        **options: Any,
    ) -> RunInfo:
        """The two attributes, by default `label`, hold the labels. Others become properties."""
        files = network_files(network, vertex_label, edge_label)
        return self._load_tables(files, **{"directed": network.is_directed()} | options)

    def to_pandas(
        self, edge_sets: str | Sequence[str] | None = None
    ) -> tuple["pd.DataFrame", "pd.DataFrame"]:
        """The vertices and the edges: all, or the edges of some labels and the labels they join."""
        return self._contents(edge_sets).frames()

    def to_networkx(
        self,
        edge_sets: str | Sequence[str] | None = None,
        *,
        bare_keys: bool = False,
        create_using: Any = None,
    ) -> "nx.Graph":
        """As `to_pandas`, in a multigraph whose nodes are ids or, with `bare_keys`, keys."""
        return as_network(self._contents(edge_sets), bare_keys, create_using)

    def vertex(self, id: Id) -> Row:
        """By `label#key` or, with `KEYS_AS_IDS`, by its bare key."""
        return cast(Row, self._connection.get(f"{self._path}/vertices/{escaped(id)}"))

    def edge(self, id: Id) -> Row:
        """By `label#id` or, with `KEYS_AS_IDS`, by its bare id."""
        return cast(Row, self._connection.get(f"{self._path}/edges/{escaped(id)}"))

    def write(
        self,
        *,
        vertices: Iterable[Json] = (),
        edges: Iterable[Json] = (),
        delete_vertices: Iterable[Json] = (),
        delete_edges: Iterable[Json] = (),
        idempotency_key: str | None = None,
    ) -> Written:
        """A batch of small writes: all of it or none."""
        batch = {
            "vertices": list(vertices),
            "edges": list(edges),
            "delete_vertices": list(delete_vertices),
            "delete_edges": list(delete_edges),
        }
        headers = given(**{"Idempotency-Key": idempotency_key})
        return cast(Written, self._connection.send("POST", f"{self._path}/writes", batch, headers))

    def erase(self, ids: Iterable[str]) -> RunInfo:
        """Remove vertices for good, from every table, result and kept version."""
        return self.start_erase(ids).wait()

    def start_erase(self, ids: Iterable[str]) -> Run:
        request = {"ids": [ids] if isinstance(ids, str) else list(ids)}
        run = self._connection.send("POST", f"{self._path}/erasures", request)
        return Run(self._connection, run["id"])

    def neighbourhood(self, around: Sequence[str], **options: Any) -> Json:
        """Some vertices near these ids, and the edges among them, few enough to draw."""
        request = {"around": around, **options}
        return cast(Json, self._connection.send("POST", f"{self._path}/neighbourhood", request))

    def job(self, name: str) -> Job:
        return Job(self._connection, self._path, name)

    def jobs(self) -> list[Json]:
        return list(self._connection.items(f"{self._path}/jobs"))

    def create_job(
        self,
        name: str,
        algorithm: str | None = None,
        edge_sets: str | Json | Sequence[str | Json] | None = None,
        *,
        replace: bool = False,
        **fields: Any,
    ) -> Job:
        """Save a job. `fields` are the API's, such as `parameters` and `schedule`.

        With `replace`, a job of that name takes the new definition and keeps its history.
        """
        edge_sets = [edge_sets] if isinstance(edge_sets, (str, dict)) else edge_sets
        job, definition = self.job(name), given(algorithm=algorithm, edge_sets=edge_sets) | fields
        if replace and self._has(job):
            job.replace(**definition)
        else:
            self._connection.send("POST", f"{self._path}/jobs", {"name": name, **definition})
        return job

    def transform(self, name: str) -> Transform:
        """A transform job to add steps to, and then to save or run."""
        return Transform(name, self.create_job)

    @property
    def _imports_path(self) -> str:
        return f"{self._path}/imports"

    def _load_tables(self, files: Files, **options: Any) -> RunInfo:
        with on_disk(files) as paths:
            return self.load(paths, **options)

    def _contents(self, edge_sets: str | Sequence[str] | None) -> Contents:
        """The tables as of the moment at which they were listed."""
        return Contents(
            self.tables(), edge_sets, lambda t: self.table(t["name"]).at(t["version"]).to_arrow()
        )

    def _has(self, job: Job) -> bool:
        try:
            return bool(job.info())
        except NotFound:
            return False
