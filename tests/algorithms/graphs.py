"""Builds tables from plain rows, and random graphs with a NetworkX model of what a job sees."""

import random
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from pathlib import Path
from tempfile import TemporaryDirectory

import networkx as nx
import numpy as np
import pyarrow as pa

from graphmill.algorithms.tasks import Context, Task, check_task, run_task
from graphmill.datatypes import ARROW_TYPES
from graphmill.storage.files import open_segment, write_segment
from graphmill.storage.segment import Tombstones
from graphmill.tables.layout import Column, End, Layout
from graphmill.tables.segments import segment_from_rows
from graphmill.tables.snapshot import Snapshot, Version

NOW = datetime(2022, 6, 1, tzinfo=timezone.utc)
KEY_TYPES = {"user": "int64", "phone": "string", "v": "string"}
UNREACHABLE = 2**63 - 1


def layout(*labels, directed=True, unique=False, **columns):
    return Layout(
        shape="vertices" if len(labels) == 1 else "edges",
        ends=[End(label=label, key_type=KEY_TYPES[label]) for label in labels],
        columns=[Column(name=name, type=type) for name, type in columns.items()],
        directed=directed,
        unique=unique,
    )


def segment(shape, rows, vertices=(), pairs=()):
    """Rows are tuples of keys and then properties. The other arguments are deleted ids."""
    types = [ARROW_TYPES[end.key_type] for end in shape.ends]
    types += [column.arrow_type for column in shape.columns]
    data = {
        name: pa.chunked_array([[row[place] for row in rows]], type)
        for place, (name, type) in enumerate(zip(shape.fields, types))
    }
    deleted = (vertices, [pair[0] for pair in pairs], [pair[1] for pair in pairs])
    tombstones = Tombstones(*(pa.array(ids, pa.large_string()) for ids in deleted))
    return replace(segment_from_rows(shape, data), deleted=tombstones)


def snapshot(name, shape, *segments):
    return Snapshot(name, shape, Version(1, NOW, 1), segments)


def table(name, shape, rows):
    return {name: snapshot(name, shape, segment(shape, rows))}


def links(rows, name="e", **columns):
    """One edge table between vertices with the label `v`."""
    return table(name, layout("v", "v", **columns), rows)


def source(id):
    return dict(zip(("sourceIdLabel", "sourceIdValue"), id.split("#", 1)))


def id_order(id):
    label, key = id.split("#", 1)
    return label, int(key) if KEY_TYPES[label] == "int64" else key.encode()


@dataclass
class Result:
    table: Snapshot
    summary: dict

    def __getitem__(self, name):
        rows = np.arange(self.table.size)
        return dict(zip(*(self.table.column(field, rows).to_pylist() for field in ("id", name))))

    def rows(self):
        """Every row as a tuple of its fields, in stored order."""
        rows = np.arange(self.table.size)
        return list(zip(*(self.table.column(name, rows).to_pylist() for name in self.table.fields)))


def run(tables, algorithm, edge_sets=("e",), now=NOW, **fields):
    """Check a task, run it on only the tables that its plan names, and read the result back."""
    task = Task(algorithm=algorithm, edge_sets=list(edge_sets), **fields)
    plan = check_task(task, {name: each.layout for name, each in tables.items()})
    with TemporaryDirectory() as folder:
        context = Context(now, Path(folder), lambda stage, progress: None)
        outcome = run_task(task, {name: tables[name] for name in plan.uses}, context)
        write_segment(Path(folder, "result"), outcome.segment)
        stored = open_segment(Path(folder, "result"))
    assert outcome.layout == plan.layout
    assert outcome.summary.keys() == plan.blank_summary.keys()
    assert sorted(stored.orders) == sorted(plan.layout.ranked_columns)
    return Result(snapshot("result", outcome.layout, stored), outcome.summary)


@dataclass
class Case:
    """`graph` has an arc for each way that an edge is followed; `edges` has each edge once."""

    tables: dict
    selection: dict
    graph: nx.MultiDiGraph
    edges: list
    filtered_edges: int

    def run(self, algorithm, **fields):
        return run(self.tables, algorithm, **self.selection, **fields)


def random_case(seed, weighted):
    """A multigraph of two labels, in several segments with deletions, and a selection of it."""
    rng = random.Random(seed)
    tables, rows = _random_tables(rng)
    edge_sets = [_random_edge_set(rng, name, weighted) for name in ("knows", "owns")]
    edge_sets = rng.choice([edge_sets, edge_sets, edge_sets[:1], edge_sets[1:]])
    labels = {end.label for each in edge_sets for end in tables[each["label"]].layout.ends}
    filters_users = rng.random() < 0.3
    ages = {row[0]: row[1] for row in rows["user"]}

    def passes(id):
        return not (filters_users and id.startswith("user#")) or ages.get(id, 1) >= 1

    graph, edges = nx.MultiDiGraph(), []
    graph.add_nodes_from(row[0] for label in labels for row in rows[label] if passes(row[0]))
    for each in edge_sets:
        name = each["label"]
        direction = each["direction"] if tables[name].layout.directed else "undirected"
        for src, dst, weight, day in rows[name]:
            if passes(src) and passes(dst) and ("filter" not in each or (day or 0) > 1):
                weight = 1 if "weight" not in each else 3 if weight is None else weight
                edges.append((name, src, dst, weight))
                arcs = {"natural": {(src, dst)}, "reverse": {(dst, src)}}
                for arc in arcs.get(direction, {(src, dst), (dst, src)}):
                    graph.add_edge(*arc, weight=weight)
    selection = {"edge_sets": edge_sets}
    if filters_users:
        selection["vertex_filter"] = {"user": "coalesce(age, 1) >= 1"}
    stored = sum(len(rows[each["label"]]) for each in edge_sets)
    return Case(tables, selection, graph, edges, stored - len(edges))


def _random_edge_set(rng, label, weighted):
    chosen = {"label": label, "direction": rng.choice(["natural", "reverse", "undirected"])}
    if weighted and rng.random() < 0.8:
        chosen |= {"weight": "w", "default_weight": 3}
    if rng.random() < 0.3:
        chosen["filter"] = "day > 1"
    return chosen


def _random_tables(rng):
    """The tables, and the live rows of each with ids in place of keys."""
    size, fractions = rng.choice([3, 12, 40]), rng.random() < 0.5
    keys = {
        "user": rng.sample(range(-50, 200), size),
        "phone": [rng.choice(["", "é", "0", "a#"]) + str(number) for number in range(size)],
    }
    ids = [f"{label}#{key}" for label in keys for key in keys[label]]
    shapes = {
        "user": layout("user", age="int64"),
        "phone": layout("phone"),
        "knows": layout("user", "user", directed=rng.random() < 0.7, w="int64", day="int64"),
        "owns": layout("user", "phone", w="double" if fractions else "int64", day="int64"),
    }
    weights = [0, 1, 2, 7, rng.choice([9, 300, 2**40]), rng.choice([4, None])]

    def new_row(shape):
        row = [rng.choice(keys[end.label]) for end in shape.ends]
        if shape.shape == "vertices":
            return (*row, *(rng.randrange(4) for _ in shape.columns))
        weight = rng.choice(weights)
        weight = weight / 4 if weight and shape.columns[0].type == "double" else weight
        return (*row, weight, rng.choice([None, 1, 2, 3, 4]))

    segments, live = ({name: [] for name in shapes} for _ in range(2))
    for number in range(rng.choice([1, 1, 2, 4])):
        gone = rng.sample(ids, rng.randrange(3) if number else 0)
        for name, shape in shapes.items():
            ends = len(shape.ends)
            cut = rng.sample(live[name], min(len(live[name]), rng.randrange(2) * (ends - 1)))
            pairs = [row[:2] for row in cut]
            rows = [new_row(shape) for _ in range(rng.randrange(size * ends // 2 + 2))]
            segments[name].append(segment(shape, rows, gone, pairs))
            live[name] = [
                row for row in live[name] if row[:2] not in pairs and not {*row[:ends]} & {*gone}
            ]
            for row in rows:
                named = [f"{end.label}#{key}" for end, key in zip(shape.ends, row)]
                live[name].append((*named, *row[ends:]))
            if ends == 1:
                live[name] = list({row[0]: row for row in live[name]}.values())
    return {name: snapshot(name, shapes[name], *segments[name]) for name in shapes}, live
