"""Runs steps as a job does, and keeps the same random tables in SQLite to judge them by."""

import random
import sqlite3
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from graphmill.algorithms.tasks import Context
from graphmill.jobs.kinds import read_definition
from graphmill.query.output import json_rows
from graphmill.storage.files import open_segment, write_segment
from tests.algorithms.graphs import NOW, layout, segment, snapshot, table

USERS = layout("user", city="string", age="int64")
PAYS = layout("user", "user", amount="int64", rate="double")


def transform(tables, *steps):
    """Each published table as a snapshot, and the summary under None."""
    job = read_definition({"name": "job", "kind": "transform", "steps": list(steps)})
    plan = job.check({name: each.layout for name, each in tables.items()}, None)
    used = {name: tables[name] for name in plan.uses}
    assert job.estimate(used, None).memory_bytes > 0
    with TemporaryDirectory() as folder:
        computed = job.execute(used, Context(NOW, Path(folder), lambda *_: None), None)
        found = {None: computed.summary}
        for name, output in computed.outputs.items():
            assert output.layout == plan.outputs[name]
            write_segment(Path(folder, name), output.segment)
            found[name] = snapshot(name, output.layout, open_segment(Path(folder, name)))
            _check_both_orders(found[name].segments[0])
    return found


def rows(result):
    """Tuples, with a user's key in place of its id."""
    found = json_rows(result, np.arange(result.size))
    return [tuple(_bare(v) for name, v in row.items() if name != "label") for row in found]


def step(op, **fields):
    pair = op in ("subgraph", "filter_vertices", "mask")
    results = {"result_vertices": "v", "result_edges": "e"} if pair else {"result": "out"}
    return {"op": op, **results, **fields}


class World:
    """In SQL, `everyone` also has the users whom only edges name."""

    def __init__(self, seed):
        pick = random.Random(seed)
        keys = pick.sample(range(-5, 120), 40)

        def edges(count):
            ends = [(pick.choice(keys[:34]), pick.choice(keys[4:20])) for _ in range(count)]
            return [(*pair, pick.choice([None, *range(9)]), pick.random()) for pair in ends]

        def users(some):
            return [(key, pick.choice(["a", "b", None]), pick.randrange(60)) for key in some]

        data = {"user": users(keys[3:]), "pays": edges(200), "calls": edges(150)}
        data["updates"] = users([*keys[::3], 500])
        self.tables = {}
        for name, content in data.items():
            self.tables |= table(name, USERS if len(content[0]) == 3 else PAYS, content)
        if seed % 2:
            gone, added = data["pays"][0][:2], edges(30)
            newer = segment(PAYS, added, pairs=[[f"user#{key}" for key in gone]])
            self.tables["pays"] = snapshot("pays", PAYS, *self.tables["pays"].segments, newer)
            data["pays"] = [edge for edge in data["pays"] if edge[:2] != gone] + added
        self.data, self._database = data, sqlite3.connect(":memory:")
        for name, content in data.items():
            fields = list(self.tables[name].fields)
            self._database.execute(f"CREATE TABLE {name} ({', '.join(fields)})")
            marks = ", ".join("?" * len(fields))
            self._database.executemany(f"INSERT INTO {name} VALUES ({marks})", content)
        self._database.execute(
            "CREATE VIEW everyone AS SELECT * FROM (SELECT id FROM user UNION SELECT src FROM pays "
            "UNION SELECT dst FROM pays) LEFT JOIN user USING (id)"
        )

    def run(self, *steps):
        return transform(self.tables, *steps)

    def sql(self, query):
        found = self._database.execute(query).fetchall()
        assert found, "the query should give something to compare"
        return found

    def agrees(self, result, query):
        assert Counter(map(_rounded, rows(result))) == Counter(map(_rounded, self.sql(query)))


def _rounded(row):
    return tuple(round(value, 9) if isinstance(value, float) else value for value in row)


def _bare(value):
    if isinstance(value, list):
        return [tuple(map(_bare, item.values())) for item in value]
    return int(value[5:]) if isinstance(value, str) and value.startswith("user#") else value


def _check_both_orders(stored):
    if stored.edges is not None:
        out, into = stored.edges.outgoing, stored.edges.incoming
        pairs = list(zip(out.owners(), out.neighbors))
        assert pairs == sorted(pairs)
        assert sorted(pair[::-1] for pair in pairs) == list(zip(into.owners(), into.neighbors))
        assert {end for pair in pairs for end in pair} == set(range(len(stored.keys)))
