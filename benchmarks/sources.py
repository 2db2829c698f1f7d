"""Time a refresh from each kind of source beside an upload of the same edges.

It starts the PostgreSQL and S3 servers that the tests use. Each figure is from the request until
the rows are served.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from benchmarks import workloads
from benchmarks.errors import BenchmarkError
from benchmarks.results import stages
from graphmill.client import Client, Graph
from graphmill.client.records import RunInfo
from tests.buckets import ObjectStore
from tests.databases import Postgresql
from tests.driving import ADMIN_KEY, Server
from tests.sources.feeding import Database, Prefix, section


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


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sources", description=__doc__)
    parser.add_argument("--scale", type=float, default=0.25, help="of social (default: 0.25)")
    parser.add_argument("--repeats", type=int, default=3, help="behind a median (default: 3)")
    parser.add_argument("--folder", type=Path, default=Path(".bench"), help="for all files")
    options = parser.parse_args()
    workload = workloads.define("social", 1, options.scale, options.folder.resolve())
    file = workload.file(workload.tables[0])
    print(f"{workload.edges:,} edges, {file.stat().st_size / 1e6:,.0f} MB as CSV")
    with tempfile.TemporaryDirectory(dir=workload.root) as folder:
        with _serving(file, Path(folder)) as graph:
            for name, load in _loads(graph, file).items():
                seconds = []
                for _ in range(options.repeats):
                    start, run = time.perf_counter(), load()
                    seconds.append(time.perf_counter() - start)
                    if graph.table(name).info()["row_count"] != workload.edges:
                        raise BenchmarkError(f"The {name} gave another number of rows.")
                print(f"{name}: {statistics.median(seconds):.2f} s ({stages(run['timings'])})")


if __name__ == "__main__":
    main()
