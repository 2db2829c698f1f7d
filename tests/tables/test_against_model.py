"""Random histories of one table, judged after every step by a plain list of rows."""

import random
from collections import Counter
from datetime import date, datetime, timezone
from math import inf

import numpy as np
import pyarrow as pa
import pytest

from graphmill.errors import Gone
from graphmill.tables import log
from graphmill.tables.layout import Column, End, Layout
from graphmill.tables.sweep import sweep
from tests.tables.handles import USER, Table, end_grace, rows_of

ITEM = End(label="item", key_type="string")
KEYS = {USER: [-(2**63), -1, 0, 2, 10, 2**63 - 1], ITEM: ["007", "7", "a", "a#b", "é"]}
VALUES = {
    "int64": [0, 200, -300, 2**40],
    "double": [0.1, -inf],
    "string": ["", "é"],
    "bool": [False, True],
    "date": [date.min, date(2022, 1, 31)],
    "timestamp": [datetime(year, 1, 2, 0, 0, 0, 1, timezone.utc) for year in (1969, 9999)],
}
COLUMNS = [Column(name=type, type=type, indexed=type != "double") for type in VALUES]
LAYOUTS = {
    "integer vertices": dict(shape="vertices", ends=[USER]),
    "string vertices": dict(shape="vertices", ends=[ITEM]),
    "parallel edges": dict(shape="edges", ends=[USER, USER]),
    "unique edges of two labels": dict(shape="edges", ends=[USER, ITEM], unique=True),
    "unique undirected edges": dict(shape="edges", ends=[ITEM, ITEM], unique=True, directed=False),
}


class History:
    """Makes each change twice: to the table, and to `rows`, which holds ids and then columns."""

    def __init__(self, table, seed):
        self.table, self.random, self.layout = table, random.Random(seed), table.layout
        self.rows, self.past = [], {}

    def append(self):
        self.table.publish(self._add_rows(), append=True)

    def replace(self):
        self.rows = []
        self.table.publish(self._add_rows())

    def write(self):
        vertices = [self.random.choice(self._ids(self._keys())) for _ in self._rarely()]
        edges = [self._ids(self._keys()) for _ in self._rarely() if self.layout.shape == "edges"]
        edges += [] if self.layout.directed else [ends[::-1] for ends in edges]
        self.rows = [
            row for row in self.rows if row[:2] not in edges and not set(row[:2]) & set(vertices)
        ]
        self.table.write(self._add_rows(), vertices, edges)

    def fold(self):
        assert Counter(rows_of(self.table.freeze().open(self.table.store.folders))) == Counter(
            self.rows
        )

    def compact(self):
        if count := len(self.table.freeze().segments):
            version = self.table.snapshot().version.number
            start, stop = sorted(self.random.sample(range(count + 1), 2))
            assert self.table.swap(*self.table.merge(start, stop))
            assert self.table.snapshot().version.number == version

    def restore(self):
        version = self.random.choice(list(self.past)[-5:])
        if self.check_version(version):
            self.table.restore(version)
            self.rows = list(self.past[version])

    def sweep(self):
        if self.random.random() < 0.5:
            end_grace(self.table.store)
        sweep(self.table.store)

    def check(self, store):
        snapshot = store.snapshot("g", "t")
        assert Counter(rows_of(snapshot)) == Counter(self.rows)
        assert snapshot.row_count == len(self.rows)
        assert self.past.setdefault(snapshot.version.number, list(self.rows)) == self.rows
        self._check_searches(snapshot)
        self.check_version(self.random.choice(list(self.past)))

    def check_version(self, version):
        """A version reads as it first did, or else is gone and unlisted."""
        try:
            snapshot = self.table.snapshot(version)
        except Gone:
            assert version not in self.table.versions()
            return False
        assert Counter(rows_of(snapshot)) == Counter(self.past[version])
        return True

    def _check_searches(self, snapshot):
        numbers = snapshot.scan(0, snapshot.size)
        stored = list(zip(numbers.tolist(), rows_of(snapshot)))
        for place, (name, end) in enumerate(zip(self.layout.id_fields, self.layout.ends)):
            ids = [f"{end.label}#{key}" for key in KEYS[end]]
            found = [(n, i) for i, id in enumerate(ids) for n, row in stored if row[place] == id]
            if name == "id":
                rows = snapshot.find(pa.array(ids, pa.large_string()))
                assert [(row, i) for i, row in enumerate(rows) if row >= 0] == found
            else:
                assert (
                    list(zip(*snapshot.edges_at(pa.array(ids, pa.large_string()), name))) == found
                )
            by_rank = numbers[np.argsort(snapshot.id_ranks(name, numbers), kind="stable")]
            assert by_rank.tolist() == [number for number, _ in found]
        if stored:
            example = self.random.choice(stored)[1]
            for place, name in enumerate(snapshot.fields):
                if example[place] is not None:
                    expected = [n for n, row in stored if row[place] == example[place]]
                    assert snapshot.matching(name, example[place]).tolist() == expected

    def _add_rows(self):
        given = []
        for _ in range(self.random.randrange(8)):
            keys = self._keys()
            values = [self.random.choice([*pool, None]) for pool in VALUES.values()]
            given.append((*keys, *values))
            ids = self._ids(keys if self.layout.directed else sorted(keys))
            if self.layout.unique or self.layout.shape == "vertices":
                self.rows = [row for row in self.rows if row[: len(ids)] != ids]
            self.rows.append((*ids, *values))
        return given

    def _keys(self):
        return [self.random.choice(KEYS[end]) for end in self.layout.ends]

    def _ids(self, keys):
        return tuple(f"{end.label}#{key}" for end, key in zip(self.layout.ends, keys))

    def _rarely(self):
        return range(self.random.choice([0, 0, 1, 2]))


STEPS = {"write": 10, "append": 4, "compact": 3, "fold": 2, "restore": 2, "sweep": 2, "replace": 1}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", LAYOUTS)
def test_any_history_reads_as_a_list_of_rows_does(kind, seed, store, other_store, monkeypatch):
    monkeypatch.setattr(log, "MAX_CHANGES", 15)
    table = Table(store, Layout(**LAYOUTS[kind], columns=COLUMNS)).create()
    history = History(table, f"{kind} {seed}")
    history.check(store)
    for step in history.random.choices(list(STEPS), STEPS.values(), k=80):
        table.store = history.random.choice([store, other_store])
        getattr(history, step)()
        history.check(history.random.choice([store, other_store]))
