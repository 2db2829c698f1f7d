"""Time a refresh from each kind of source beside an upload of the same edges.

It starts the PostgreSQL and S3 servers that the tests use. Each figure is from the request until
the rows are served.
"""

import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from benchmarks.errors import BenchmarkError
from benchmarks.plan import Plan
from benchmarks.results import Row, progress, stages
from benchmarks.workloads import Workload
from graphmill.client import Client, Graph
from graphmill.client.records import RunInfo
from tests.buckets import ObjectStore
from tests.databases import Postgresql
from tests.driving import ADMIN_KEY, Server
from tests.sources.feeding import Database, Prefix, section

_SHARE = 0.25
# A refresh also waits for its server, which shares the cores.
_SLOWER = 3


@contextmanager
def _serving(file: Path, folder: Path) -> Iterator[Graph]:
    """A graph on a server that finds the file's rows in a folder, a bucket and a database."""
    with ExitStack() as stack:
        store = stack.enter_context(ObjectStore(folder))
        prefix = Prefix(store, "edges")
        prefix.put(file.name, file.read_bytes())
        database = stack.enter_context(Database(stack.enter_context(Postgresql()).new_database()))
        database.run("CREATE UNLOGGED TABLE edges (src bigint, dst bigint, weight bigint)")
        with file.open("rb") as rows:
            database.run("COPY edges FROM STDIN (FORMAT csv, HEADER)", stream=rows)
        database.run("VACUUM ANALYZE edges")
        connections = folder / "connections.ini"
        connections.write_text(
            section("lake", **prefix.connection) + section("warehouse", url=database.reader_url)
        )
        settings = {"source_dir": file.parent, "connections_file": connections}
        server = stack.enter_context(Server(folder / "server", **settings))
        os.sync()
        yield stack.enter_context(Client(server.url, ADMIN_KEY)).create_graph("sources")


def _loads(graph: Graph, file: Path) -> dict[str, Callable[[], RunInfo]]:
    loads = {"upload": partial(graph.table("upload").load, file, mode="replace")}
    sources = {
        "folder": {"files": file.name},
        "bucket": {"files": f"s3://{Prefix.BUCKET}/edges/"},
        "query": {"connection": "warehouse", "query": "SELECT * FROM edges"},
    }
    for name, definition in sources.items():
        graph.table(name).source.set(mode="replace", **definition)
        loads[name] = partial(graph.table(name).source.refresh, reload=True)
    return loads


def measure(workload: Workload, plan: Plan) -> Iterator[Row]:
    part = workload.resized(_SHARE)
    file, samples = part.file(part.tables[0]), dict[str, list[float]]()
    with tempfile.TemporaryDirectory(dir=part.root) as folder:
        with _serving(file, Path(folder)) as graph:
            for name, load in _loads(graph, file).items():
                for _ in range(plan.repeats):
                    start, run = time.perf_counter(), load()
                    samples.setdefault(name, []).append(time.perf_counter() - start)
                    if graph.table(name).info()["row_count"] != part.edges:
                        raise BenchmarkError(f"The {name} gave another number of rows.")
                progress(f"    {name}: {stages(run['timings'])}")
    size, upload = f"{part.edges:,} edges", statistics.median(samples.pop("upload"))
    for name, seconds in samples.items():
        yield Row(f"Refresh from a {name}", size, "s", seconds, "an upload", upload, _SLOWER, True)
