import multiprocessing
import re

import pytest
from sqlmodel import SQLModel

from graphmill.catalog.database import Catalog
from graphmill.catalog.migrate import migrate
from graphmill.catalog.models import GraphRecord
from graphmill.errors import Conflict


def schema(catalog):
    """Each table's and index's clauses, in any order.

    Alembic's own comparison overlooks primary keys, AUTOINCREMENT and an index's condition.
    """
    query = "SELECT name, sql FROM sqlite_master WHERE sql NOTNULL AND name != 'alembic_version'"
    with catalog.read() as session:
        found = session.connection().exec_driver_sql(query).all()
    return {name: sorted(re.split(r",? *\n\s*", sql)) for name, sql in found}


def test_the_migrations_build_what_the_models_declare(catalog, tmp_path):
    declared = Catalog(f"sqlite:///{tmp_path / 'declared.db'}")
    SQLModel.metadata.create_all(declared.engine)
    assert "manifests" in schema(declared)
    assert schema(catalog) == schema(declared)


def test_migrating_again_changes_nothing(catalog, url):
    with catalog.write() as transaction:
        transaction.add(GraphRecord(name="g"))
        seq = transaction.tick()
    migrate(Catalog(url))
    with catalog.read() as session:
        assert (session.get(GraphRecord, 1).name, catalog.clock()) == ("g", seq)


def test_a_catalog_from_a_later_release_is_refused(catalog):
    with catalog.write() as transaction:
        transaction.connection().exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(Conflict, match="newer Graphmill"):
        migrate(catalog)


def test_processes_that_start_together_take_turns(tmp_path):
    context = multiprocessing.get_context("fork")
    urls = [f"sqlite:///{tmp_path / f'{attempt}.db'}" for attempt in range(10)]
    together = context.Barrier(4)

    def start():
        for url in urls:
            together.wait(30)
            try:
                migrate(catalog := Catalog(url))
            except Exception:
                together.abort()
                raise
            with catalog.write() as transaction:
                transaction.tick()

    processes = [context.Process(target=start) for _ in range(4)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0] * 4
    assert {Catalog(url).clock() for url in urls} == {4}
