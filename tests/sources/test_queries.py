"""Sources that query a real PostgreSQL server."""

import pytest

from tests.driving import answer, eventually, refusal
from tests.sources.feeding import day

ALL = "SELECT src, dst FROM knows ORDER BY src"


@pytest.fixture
def ask(feed, database):
    return lambda query, **more: feed.set(connection="warehouse", query=query, **more)


def test_a_query_replaces_the_table_unless_it_loses_too_much(feed, database, ask):
    database.add(1, 2, 3, 4)
    ask(f"-- every edge\n{ALL};\n")
    feed.refresh()
    feed.refresh("skipped")
    database.run("UPDATE knows SET src = 5 WHERE src = 1")
    feed.refresh()
    database.run("DELETE FROM knows WHERE src > 3")
    assert "would leave 2 of the 4 rows" in feed.failure()
    database.run("DELETE FROM knows")
    assert "gives no row" in feed.failure()
    assert feed.sources() == [2, 3, 4, 5]
    ask(ALL, max_loss=1, options={"allow_empty": True})
    feed.refresh()
    assert feed.sources() == []


def test_a_query_appends_each_day_once(feed, database, ask):
    for ago in (5, 4, 2, 1, 0):
        database.add(ago, ago=ago)
    ask("SELECT src, dst FROM knows WHERE day = '{date-1}'", mode="append")
    feed.refresh(date=day(3), reload=True)
    assert feed.refresh()["summary"]["days_missing"] == [str(day(2))]
    ask("SELECT src, dst FROM knows WHERE day < '{date}' AND day >= '{date-1}'", mode="append")
    feed.refresh("skipped")
    assert feed.sources() == [1, 2, 4]
    assert feed.files() == [f"query for {day(ago)}" for ago in (4, 2, 1)]


def test_values_keep_their_types_and_their_text(feed, ask):
    cases = {
        "big": ("9223372036854775807", 2**63 - 1),
        "whole": ("259663873303379968::numeric", 259663873303379968),
        "huge": ("18446744073709551615::numeric", "18446744073709551615"),
        "scaled": ("9007199254740993::numeric(20, 2)", "9007199254740993.00"),
        "mean": ("10::numeric / 3", 10 / 3),
        "price": ("12.50::numeric(6, 2)", 12.5),
        "ratio": ("0.1::float8 + 0.2::float8", 0.1 + 0.2),
        "flag": ("true", True),
        "born": ("date '2022-03-04'", "2022-03-04"),
        "seen": ("timestamptz '2022-03-04 05:06:07.25+05:30'", "2022-03-03T23:36:07.250000Z"),
        "plain": ("timestamp '2022-03-04 05:06:07'", "2022-03-04T05:06:07Z"),
        "code": ("'007'::text", "007"),
        "awkward": ("E'a,\"b\"\\\\\\r\\n% :c é'", 'a,"b"\\\r\n% :c é'),
        "slashed": ("'\\N'", "\\N"),
        "blank": ("''", ""),
        "absent": ("NULL::int", None),
        "list": ("ARRAY[1, 2]", "{1,2}"),
    }
    columns = ", ".join(f'{sql} AS "{name}"' for name, (sql, _) in cases.items())
    ask(f"SELECT '007' AS id, {columns}", options={"kind": "vertices"})
    feed.refresh()
    row = feed.graph.row("knows", "knows#007")
    assert {name: row[name] for name in cases} == {name: v for name, (_, v) in cases.items()}


def test_rows_of_any_length_arrive_whole_among_the_servers_notices(feed, database, ask):
    database.run(
        """CREATE FUNCTION padding(n int) RETURNS text LANGUAGE plpgsql AS $$ BEGIN
            IF mod(n, 97) = 0 THEN RAISE NOTICE 'at %', n; END IF;
            RETURN repeat('d', CASE WHEN mod(n, 500) = 0 THEN 20 * n ELSE mod(n, 300) END);
        END $$"""
    )
    query = "SELECT n AS id, padding(n) FROM generate_series(1, 5000) n"
    ask(query, options={"kind": "vertices"})
    feed.refresh()
    expected = {f"knows#{n}": text for n, text in database.run(query)}
    assert feed.graph.column("knows", "padding") == expected


@pytest.mark.parametrize(
    "query, cause",
    [
        ("SELECT src, dts FROM knows", 'column "dts" does not exist'),
        ("SELECT FROM knows", "no column"),
        ("SELECT src, dst, src FROM knows", "two columns named 'src'"),
        ("SELECT src, dst, date 'infinity' AS day FROM knows", "cast its column to text"),
        ("SELECT n AS src, 1 / (5000 - n) AS dst FROM generate_series(1, 5000) n", "by zero"),
        ("SELECT 1 AS src, repeat('x', 999) FROM generate_series(1, 99999)", "MAX_UPLOAD_GB"),
        ("DELETE FROM knows RETURNING src, dst", "one SELECT"),
        ("WITH gone AS (DELETE FROM knows RETURNING *) SELECT * FROM gone", "one SELECT"),
        (f"{ALL}; COMMIT; DELETE FROM knows", "multiple commands"),
        (f"{ALL}) TO STDOUT --", "syntax error"),
        (f"{ALL} FOR UPDATE", "read-only transaction"),
        ("SELECT 1 AS src, pg_read_file('PG_VERSION') AS dst", "permission denied"),
        ("SELECT 1 AS src, pg_terminate_backend(pg_backend_pid()) AS dst", "cannot be used"),
    ],
)
def test_a_faulty_query_changes_nothing_on_either_side(feed, database, ask, query, cause):
    database.add(1)
    ask(query)
    assert cause in feed.failure()
    assert database.run(ALL) == [[1, 0]]


def test_a_superuser_is_refused(feed, database, allow):
    allow("mighty", url=database.owner_url)
    feed.set(connection="mighty", query=ALL)
    assert "signs in as a superuser" in feed.failure()


def test_a_refused_password_is_explained_and_never_shown(server, feed, database, allow):
    allow("stale", url=database.reader_url.replace(database.password, "old-secret"))
    feed.set(connection="stale", query=ALL)
    assert "'stale' cannot be used: password authentication failed" in feed.failure()
    assert "old-secret" not in str(feed.runs()) + server.log.read_text()


def test_only_a_configured_connection_can_be_named(feed, database):
    assert "Did you mean 'warehouse'" in refusal(feed.put(connection="warehous", query=ALL), 403)
    assert "connection" in refusal(feed.put(connection=database.reader_url, query=ALL), 422)


def test_a_cancel_stops_the_query(api, feed, database, ask):
    def is_sleeping():
        return database.run("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'")

    ask("SELECT 1 AS src, 2 AS dst FROM pg_sleep(600)")
    id = answer(feed.graph.post(f"{feed.path}/refreshes"))["id"]
    eventually(is_sleeping)
    answer(api.post(f"/runs/{id}/cancel"))
    eventually(lambda: not is_sleeping())
