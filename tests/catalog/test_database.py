from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import pytest
from sqlalchemy.exc import DatabaseError
from sqlmodel import select

from graphmill.catalog.database import Catalog, delete_where
from graphmill.catalog.lookup import get_graph, get_job, get_table
from graphmill.catalog.migrate import migrate
from graphmill.catalog.models import GraphRecord, JobRecord, Manifest, RunRecord, TableRecord
from graphmill.catalog.receipts import answer_once
from graphmill.errors import Conflict, Invalid, NotFound, Unavailable


def add(catalog, *records):
    with catalog.write() as transaction:
        for record in records:
            transaction.add(record)
            transaction.flush()
    return records[-1]


def run(id, status):
    details = {"table": "t", "kind": "algorithm", "trigger": "manual", "definition": {}}
    return RunRecord(id=id, graph_id=1, job_id=1, lane="job:1", status=status, **details)


@pytest.fixture
def filled(catalog):
    add(
        catalog,
        GraphRecord(name="social"),
        JobRecord(graph_id=1, name="ranks", definition={}),
        TableRecord(graph_id=1, name="user", layout={}),
        Manifest(table_id=1, version=1, cause="created", segments=[]),
    )
    return catalog


def test_the_clock_moves_once_per_transaction_and_only_when_it_commits(catalog, url):
    other, start = Catalog(url), catalog.clock()
    with catalog.write() as transaction:
        assert transaction.tick() == transaction.tick() == start + 1
        assert other.clock() == catalog.clock() == start
    with pytest.raises(KeyError), catalog.write() as transaction:
        transaction.tick()
        raise KeyError
    assert other.clock() == catalog.clock() == start + 1


def test_writers_on_two_handles_never_share_a_seq(catalog, url):
    handles, start = [catalog, Catalog(url)], catalog.clock()

    def tick(number):
        with handles[number % 2].write() as transaction:
            return transaction.tick()

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(tick, range(40))) == list(range(start + 1, start + 41))


def test_a_read_sees_one_moment_and_does_not_hold_up_writers(filled):
    with filled.read() as session:
        assert session.exec(select(GraphRecord.name)).all() == ["social"]
        add(filled, GraphRecord(name="later"))
        assert session.exec(select(GraphRecord.name)).all() == ["social"]


def test_deleting_a_graph_deletes_what_it_owns_and_its_id_is_never_used_again(filled):
    add(filled, run("r1", "queued"))
    with filled.write() as transaction:
        delete_where(transaction, GraphRecord, GraphRecord.id == 1)
        for model in (JobRecord, TableRecord, Manifest, RunRecord):
            assert not transaction.exec(select(model)).all()
    assert add(filled, GraphRecord(name="social")).id == 2


@pytest.mark.parametrize("status", ["queued", "running"])
def test_a_job_has_one_queued_and_one_running_run_at_most(filled, status):
    add(filled, run("a", "failed"), run("b", "failed"), run("c", "running"), run("d", "queued"))
    with pytest.raises(DatabaseError, match="(?i)unique"):
        add(filled, run("e", status))


def test_times_keep_their_instant(catalog):
    moment = datetime(2022, 3, 1, 2, 30, 0, 5, timezone(timedelta(hours=8)))
    add(catalog, GraphRecord(name="g", created_at=moment))
    with catalog.read() as session:
        assert get_graph(session, "g").created_at == moment


def test_an_unknown_name_gets_a_suggestion_unless_that_would_name_another_graph(filled):
    with filled.read() as session:
        with pytest.raises(NotFound, match="Did you mean 'user'"):
            get_table(session, 1, "users")
        with pytest.raises(NotFound, match="Did you mean 'ranks'"):
            get_job(session, 1, "rank")
        with pytest.raises(NotFound) as refusal:
            get_graph(session, "socail")
    assert "social" not in str(refusal.value)


def test_a_repeated_request_gets_its_first_answer_and_a_different_one_is_refused(filled):
    answers = iter(range(9))

    def ask(key, request):
        with filled.write() as transaction:
            return answer_once(transaction, 1, key, lambda: request, lambda: {"n": next(answers)})

    assert [ask(key, "same")["n"] for key in ("a", "a", "b", None, None)] == [0, 0, 1, 2, 3]
    with pytest.raises(Conflict, match="'a' was first used"):
        ask("a", "different")


def test_text_and_numbers_that_a_database_refuses_do_no_harm(filled):
    record = run("r", "failed")
    record.error, record.summary = "a\0b", {"ratio": float("nan"), "name": "a\0b"}
    add(filled, record)
    with filled.read() as session:
        assert session.get(RunRecord, 1).error == "a\ufffdb"
        assert session.get(RunRecord, 1).summary["name"] == "a\0b"
        with pytest.raises(NotFound):
            get_graph(session, "social\0\ud800")


@pytest.mark.parametrize(
    "unusable",
    [
        "mysql://me:secret@localhost/graphs",
        "postgresql://me:secret@localhost:port/graphs",
        "postgresql://me:secret@localhost/graphs?ssl=1",
        "secret",
    ],
)
def test_an_unusable_url_names_its_setting_and_not_its_password(unusable):
    with pytest.raises(Invalid, match="GRAPHMILL_DATABASE_URL") as refusal:
        Catalog(unusable)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("flaw", ["password", "tls"])
def test_postgresql_is_not_used_with_a_wrong_password_or_without_the_tls_asked_for(
    postgresql, flaw
):
    url = postgresql.new_database()
    url = (
        url.replace(postgresql.password, "wrong")
        if flaw == "password"
        else f"{url}?sslmode=require"
    )
    with pytest.raises(Unavailable, match="password" if flaw == "password" else "SSL"):
        migrate(Catalog(url))


def test_a_restart_of_postgresql_is_felt_only_while_it_is_down(postgresql):
    migrate(catalog := Catalog(postgresql.new_database()))
    add(catalog, GraphRecord(name="before"))
    catalog.clock()
    postgresql.stop()
    postgresql.start()
    assert (add(catalog, GraphRecord(name="after")).name, catalog.clock()) == ("after", 0)
    postgresql.stop()
    try:
        for use in (catalog.clock, lambda: add(catalog, GraphRecord(name="meanwhile"))):
            with pytest.raises(Unavailable, match="cannot be reached"):
                use()
    finally:
        postgresql.start()
    with catalog.read() as session:
        assert sorted(session.exec(select(GraphRecord.name))) == ["after", "before"]
