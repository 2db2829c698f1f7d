"""Each operator as a pandas user would write it, and as a step. Both give the same rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

Frame = pd.DataFrame

# The tables that the trials read besides `relation`, made by a job and by `derived`.
PREPARATION = [
    {
        "op": "from_edges",
        "edges": "relation",
        "columns": [
            "abs(CAST(key(id) AS int) % 80) AS age",
            "abs(CAST(key(id) AS int) % 7) AS city",
        ],
        "result": "people",
    },
    {"op": "out_degrees", "edges": "relation", "result": "senders"},
    {"op": "filter_edges", "edges": "relation", "filter": "weight > 128", "result": "heavy"},
]
PREGEL_ROUNDS = 3


@dataclass(frozen=True)
class Trial:
    """`compute` takes the tables in `reads`. `checked` is a column whose total must agree."""

    step: dict[str, Any]
    reads: tuple[str, ...]
    compute: Callable[..., Frame]
    checked: str


def derived(edges: Frame) -> dict[str, Frame]:
    people = _ends(edges)
    people["age"], people["city"] = (np.abs(np.fmod(people["id"], n)) for n in (80, 7))
    senders, heavy = _counts(edges["src"], "out_degree"), edges[edges["weight"] > 128]
    return {"relation": edges, "people": people, "senders": senders, "heavy": heavy}


def _ends(edges: Frame) -> Frame:
    return Frame({"id": pd.unique(np.concatenate([edges["src"], edges["dst"]]))})


def _counts(ends: pd.Series, name: str) -> Frame:
    return ends.value_counts(sort=False).rename_axis("id").reset_index(name=name)


def _at(people: Frame, ends: pd.Series, *columns: str) -> list[np.ndarray]:
    """Quicker than `merge` or `map`."""
    rows = pd.Index(people["id"]).get_indexer(ends)
    return [people[name].to_numpy()[rows] for name in columns]


def _induced(edges: Frame, people: Frame) -> Frame:
    adults = people["id"][people["age"] >= 18]
    return edges[edges["src"].isin(adults) & edges["dst"].isin(adults)]


def _subgraph(edges: Frame, people: Frame) -> Frame:
    edges = _induced(edges[edges["weight"] > 50], people)
    return edges[_at(people, edges["src"], "city")[0] == _at(people, edges["dst"], "city")[0]]


def _gaps(edges: Frame, people: Frame) -> Frame:
    (a,), (c,) = (_at(people, edges[end], "age") for end in ("src", "dst"))
    return Frame({"src": edges["src"], "dst": edges["dst"], "gap": abs(a - c) * edges["weight"]})


def _triplets(edges: Frame, people: Frame) -> Frame:
    (a, b), (c, d) = (_at(people, edges[end], "age", "city") for end in ("src", "dst"))
    return edges.assign(src_age=a, src_city=b, dest_age=c, dest_city=d)


def _joined(people: Frame, senders: Frame, how: str) -> Frame:
    both = people.merge(senders, how, on="id")
    return Frame({"id": both["id"], "total": both["age"] + both["out_degree"]})


def _updated(people: Frame, senders: Frame) -> Frame:
    more = people["id"].map(senders.set_index("id")["out_degree"])
    return people.assign(age=people["age"] + more.fillna(0).astype(int))


def _collected(items: Frame, edges: Frame, people: Frame, name: str) -> Frame:
    records = pd.Series(items.itertuples(index=False, name=None), dtype=object)
    lists = records.groupby(edges["src"].to_numpy(), sort=False).agg(list)
    return Frame({"id": people["id"], name: people["id"].map(lists)})


def _neighbors(edges: Frame, people: Frame) -> Frame:
    age, city = _at(people, edges["dst"], "age", "city")
    items = Frame({"id": edges["dst"], "age": age, "city": city})
    return _collected(items, edges, people, "neighbors")


def _pregel(edges: Frame, people: Frame) -> Frame:
    index = pd.Index(people["id"])
    src, dst = index.get_indexer(edges["src"]), index.get_indexer(edges["dst"])
    state = people["age"].to_numpy().copy()
    for _ in range(PREGEL_ROUNDS):
        totals = pd.Series(state[src] + edges["weight"].to_numpy()).groupby(dst, sort=False).sum()
        state[totals.index] += totals.to_numpy() % 100
    return Frame({"id": people["id"], "result": state})


def _trial(
    op: str, reads: str, checked: str, compute: Callable[..., Frame], **fields: Any
) -> tuple[str, Trial]:
    roles = {"relation": "edges", "people": "vertices", "senders": "other", "heavy": "other_edges"}
    step = {"op": op, **{roles[name]: name for name in reads.split()}, **fields}
    return op, Trial(step, tuple(reads.split()), compute, checked)


_TOTAL = ["a.age + b.out_degree AS total"]
_GRAPH = "relation people"
TRIALS = dict(
    [
        _trial(
            "subgraph",
            _GRAPH,
            "weight",
            _subgraph,
            vertex_filter="age >= 18",
            edge_filter="b.weight > 50 AND a.city = c.city",
        ),
        _trial("filter_vertices", _GRAPH, "weight", _induced, filter="age >= 18"),
        _trial(
            "filter_edges",
            "relation",
            "weight",
            lambda e: e[e["weight"] > 128],
            filter="weight > 128",
        ),
        _trial(
            "mask",
            "relation heavy",
            "weight",
            lambda e, other: e.merge(other[["src", "dst"]].drop_duplicates()),
        ),
        _trial(
            "map_vertices",
            "people",
            "months",
            lambda v: v[["id"]].assign(months=v["age"] * 12),
            columns=["age * 12 AS months"],
        ),
        _trial(
            "map_edges",
            "relation",
            "less",
            lambda e: e[["src", "dst"]].assign(less=e["weight"] * 0.9),
            columns=["weight * 0.9 AS less"],
        ),
        _trial(
            "map_triplets", _GRAPH, "gap", _gaps, columns=["abs(a.age - c.age) * weight AS gap"]
        ),
        _trial(
            "reverse_edges",
            "relation",
            "weight",
            lambda e: e.rename(columns={"src": "dst", "dst": "src"}),
        ),
        _trial(
            "group_edges",
            "relation",
            "n",
            lambda e: e.groupby(["src", "dst"], sort=False, as_index=False)["weight"].agg(
                {"n": "size", "total": "sum"}
            ),
            columns=["count(*) AS n", "sum(weight) AS total"],
        ),
        _trial("triplets", _GRAPH, "dest_age", _triplets),
        _trial("in_degrees", "relation", "in_degree", lambda e: _counts(e["dst"], "in_degree")),
        _trial("out_degrees", "relation", "out_degree", lambda e: _counts(e["src"], "out_degree")),
        _trial(
            "degrees",
            "relation",
            "degree",
            lambda e: _counts(pd.concat([e["src"], e["dst"]]), "degree"),
        ),
        _trial(
            "from_edges", "relation", "one", lambda e: _ends(e).assign(one=1), columns=["1 AS one"]
        ),
        _trial(
            "join_vertices",
            "people senders",
            "age",
            _updated,
            columns=["a.age + b.out_degree AS age"],
        ),
        _trial(
            "inner_join_vertices",
            "people senders",
            "total",
            lambda a, b: _joined(a, b, "inner"),
            columns=_TOTAL,
        ),
        _trial(
            "outer_join_vertices",
            "people senders",
            "total",
            lambda a, b: _joined(a, b, "left"),
            columns=_TOTAL,
        ),
        _trial("collect_neighbors", _GRAPH, "neighbors", _neighbors, direction="out"),
        _trial(
            "collect_edges",
            _GRAPH,
            "edges",
            lambda e, v: _collected(e, e, v, "edges"),
            direction="out",
        ),
        _trial(
            "pregel",
            _GRAPH,
            "result",
            _pregel,
            initial="age",
            send_to_destination="a.state + weight",
            aggregate="sum(msg)",
            update="state + coalesce(aggregated_message % 100, 0)",
            max_iterations=PREGEL_ROUNDS,
        ),
    ]
)
