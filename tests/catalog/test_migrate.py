import multiprocessing
import re
import shutil

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlmodel import SQLModel

from graphmill.catalog.database import Catalog
from graphmill.catalog.migrate import SCRIPTS, migrate
from graphmill.catalog.models import GraphRecord, JobRecord
from graphmill.errors import Conflict


def schema(catalog):
    """Each table's and index's clauses, in any order.

    Alembic's own comparison overlooks primary keys, AUTOINCREMENT and an index's condition.
    """
    query = "SELECT name, sql FROM sqlite_master WHERE sql NOTNULL AND name != 'alembic_version'"
    with catalog.read() as session:
        found = session.connection().exec_driver_sql(query).all()
    return {name: sorted(re.split(r",? *\n\s*", sql)) for name, sql in found}


def test_the_migrations_build_what_the_models_declare(catalog):
    with catalog.read() as session:
        options = {"compare_type": True, "include_name": lambda name, *_: name != "sqlite_sequence"}
        context = MigrationContext.configure(session.connection(), opts=options)
        assert compare_metadata(context, SQLModel.metadata) == []


def test_the_migrations_build_the_same_keys_and_partial_indexes_as_the_models(tmp_path):
    migrate(catalog := Catalog(f"sqlite:///{tmp_path / 'migrated.db'}"))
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


def test_a_migration_that_rebuilds_a_table_keeps_the_rows_that_refer_to_it(catalog, tmp_path):
    with catalog.write() as transaction:
        transaction.add(GraphRecord(name="g"))
        transaction.flush()
        transaction.add(JobRecord(graph_id=1, name="ranks", definition={}))
    scripts = shutil.copytree(SCRIPTS, tmp_path / "migrations")
    (scripts / "versions" / "later.py").write_text(
        f"""from alembic import op
revision, down_revision = "later", "{ScriptDirectory(str(SCRIPTS)).get_current_head()}"
def upgrade():
    with op.batch_alter_table("graphs") as graphs:
        graphs.alter_column("created_at", nullable=True)
"""
    )
    migrate(catalog, scripts)
    with catalog.write() as transaction:
        transaction.connection().exec_driver_sql("UPDATE graphs SET created_at = NULL")
        assert transaction.get(JobRecord, 1).name == "ranks"


def test_a_catalog_from_a_later_release_is_refused(catalog):
    with catalog.write() as transaction:
        transaction.connection().exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(Conflict, match="newer Graphmill"):
        migrate(catalog)


def test_processes_that_start_together_take_turns(database_url, tmp_path):
    context = multiprocessing.get_context("fork")
    urls = [f"sqlite:///{tmp_path / f'{attempt}.db'}" for attempt in range(10)]
    urls = [database_url] if database_url else urls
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
