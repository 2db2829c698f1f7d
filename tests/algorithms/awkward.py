"""The one catalogue of graphs that every algorithm meets: awkward ones, and random ones."""

import itertools
import random
from functools import cache

import networkx as nx

from tests.algorithms.graphs import Case, layout, random_case, table

_CLIQUE = list(itertools.combinations(range(5), 2))
_SHAPES = {
    "empty": ([], []),
    "single vertex": ([1], []),
    "single loop": ([], [(1, 1)]),
    "single edge": ([], [(2, 1)]),
    "isolated": ([-3, 0, 10, 11], [(1, 2)]),
    "chain": ([], [(key, key + 1) for key in range(8, 15)]),
    "cycle": ([], [(key, (key + 1) % 6) for key in range(6)]),
    "star": ([], [(key, 5) for key in range(10) if key != 5] + [(5, 0)]),
    "loops": ([], [(1, 1), (1, 2), (2, 2), (2, 2), (2, 3), (3, 1), (4, 4)]),
    "parallel edges": ([], [(1, 2), (1, 2), (2, 1), (2, 3), (3, 1), (3, 1), (3, 4), (1, 4)]),
    "two cliques": ([], _CLIQUE + [(b + 5, a + 5) for a, b in _CLIQUE] + [(0, 5)]),
    "past one word": ([], list(nx.gnm_random_graph(70, 110, seed=3, directed=True).edges)),
}
NAMES = [f"{name}, {way}" for name in _SHAPES for way in ("directed", "undirected")]
NAMES += [f"random {seed}" for seed in range(12)]


@cache
def awkward_case(name, weighted=False):
    if name.startswith("random"):
        return random_case(int(name.split()[1]), weighted)
    shape, way = name.split(", ")
    (keys, pairs), rng, directed = _SHAPES[shape], random.Random(name), way == "directed"
    rows = [(*pair, rng.randint(1, 4)) for pair in pairs]
    tables = table("user", layout("user"), [(key,) for key in keys])
    tables |= table("e", layout("user", "user", directed=directed, w="int64"), rows)
    edges = [("e", f"user#{a}", f"user#{b}", weight if weighted else 1) for a, b, weight in rows]
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(f"user#{key}" for key in keys)
    for _, src, dst, weight in edges:
        for arc in {(src, dst)} if directed else {(src, dst), (dst, src)}:
            graph.add_edge(*arc, weight=weight)
    edge_set = {"label": "e", "direction": "natural"} | ({"weight": "w"} if weighted else {})
    return Case(tables, {"edge_sets": [edge_set]}, graph, edges, 0)


def simple(case, loops=False):
    """The arcs of a case, with only the lightest of parallel ones."""
    graph = nx.DiGraph()
    graph.add_nodes_from(case.graph)
    for src, dst, weight in sorted(case.graph.edges(data="weight"), key=lambda arc: -arc[2]):
        if loops or src != dst:
            graph.add_edge(src, dst, weight=weight)
    return graph


def is_undirected(case):
    used = {label for label, *_ in case.edges}
    return all(
        each["direction"] == "undirected" or not case.tables[each["label"]].layout.directed
        for each in case.selection["edge_sets"]
        if each["label"] in used
    )
