"""Writes `kept_instance`, a data directory that later releases must still open.

Before a release: python -m tests.tables.make_kept_instance. Once a format has been released, its
copy stays as it is, and a new format gets a new folder.
"""

import shutil
import tempfile
from pathlib import Path

from graphmill.backups.saving import back_up
from graphmill.catalog.database import Catalog
from graphmill.catalog.models import Clock
from graphmill.settings import Settings
from graphmill.storage.files import FORMAT_VERSION
from graphmill.tables.opening import open_store, write_mark
from tests.driving import Graph, Server

KEPT = Path(__file__).with_name("kept_instance")

_USER = {"label": "user", "properties": {"city": {"type": "string", "indexed": True}}}


def fill(server):
    graph = Graph(server.api, "social", vertices=[_USER])
    graph.load("user", "id,city\namy,Oslo\nbob,Bergen\ncat,Oslo\n")
    edges = "src,dst,w,day\namy,bob,2,2022-06-01\nbob,cat,3,2022-06-02\ndan,eve,1,2022-06-03\n"
    graph.load("knows", edges, source="user", target="user")
    graph.define("parts", "wcc", ["knows"], parameters={"stableIds": True})
    graph.run("parts")
    graph.write(delete_edges=[{"label": "knows", "src": "bob", "dst": "cat"}])
    graph.run("parts")
    graph.write(vertices=[{"label": "user", "key": "bob", "properties": {"city": "Oslo"}}])


def main():
    target = KEPT / f"format-{FORMAT_VERSION}"
    shutil.rmtree(target, ignore_errors=True)
    with tempfile.TemporaryDirectory() as folder:
        with Server(Path(folder)) as server:
            fill(server)
        store = open_store(Settings(data_dir=server.data_dir))
        with store.catalog.write() as transaction:
            # They name this machine.
            transaction.connection().exec_driver_sql("UPDATE runs SET worker = NULL, log = '[]'")
        back_up(store, target)
    (target / "backup.json").unlink()
    catalog = Catalog(Settings(data_dir=target).catalog_url)
    with catalog.read() as session:
        write_mark(target, session.get(Clock, 1).instance)
    catalog.close()


if __name__ == "__main__":
    main()
