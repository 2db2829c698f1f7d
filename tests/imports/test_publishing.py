"""A graph's import, taken step by step, so that the config can change in the middle of it."""

import pytest
from sqlmodel import select

from graphmill.catalog.migrate import migrate
from graphmill.catalog.models import RunRecord
from graphmill.errors import Conflict
from graphmill.graphs.config import GraphConfig
from graphmill.graphs.graphs import create_graph, read_graph, update_graph
from graphmill.imports.loading import IMPORT
from graphmill.imports.options import GraphImportOptions
from graphmill.imports.uploads import Upload
from graphmill.runs.handling import Attempt
from graphmill.settings import Settings
from graphmill.tables.store import Store


def test_a_last_table_that_cannot_be_published_undoes_the_others(tmp_path):
    store = Store(Settings(data_dir=tmp_path))
    migrate(store.catalog)
    create_graph(store, GraphConfig(name="g"))
    upload = Upload(store, "g", "", GraphImportOptions(), 0, None)
    upload.write([b"src,dst,label\n1,2,a\n2,3,b\n"])
    attempt = Attempt(upload.finish(), store.folders, store.folders.scratch, lambda *_: None)
    with store.catalog.write() as transaction:
        order = IMPORT.prepare(store, transaction, transaction.exec(select(RunRecord)).one())
    loaded = IMPORT.execute(order, attempt)
    assert list(loaded.tables) == ["a_vertex_vertex", "b_vertex_vertex"]

    rival = GraphConfig(name="g", vertices=[{"label": "b_vertex_vertex"}])
    config = update_graph(store, "g", rival, lambda *_: None)
    with pytest.raises(Conflict, match="declared anew"), store.catalog.write() as transaction:
        IMPORT.commit(store, transaction, transaction.exec(select(RunRecord)).one(), loaded)
    assert read_graph(store, "g") == config
