"""Hands adjacency lists to NetworKit, and takes its answers back as arrays.

Loading costs more than most algorithms, so each loader fills in only the lists that one kind of
algorithm reads. NetworKit crashes on a graph with no vertices: callers must not pass one.
"""

import importlib
from pathlib import Path
from typing import Any

import numpy as np

from graphmill.engines.networkit_format import write_graph
from graphmill.parallel import Array, thread_count
from graphmill.storage.adjacency import Adjacency

Graph = Any

# Below this many vertices and edges for each, starting OpenMP threads costs more than it saves.
_GRAIN = 200_000

# Some NetworKit algorithms keep no reference to their graph, and freeing one takes about as long
# as loading it. So the latest is held until the next replaces it, or the process ends.
_latest: list[Graph] = []


def library() -> Any:
    """The `networkit` module, imported on first use: a process that only checks jobs saves that."""
    return importlib.import_module("networkit")


def load_neighbors(lists: Adjacency, scratch: Path) -> Graph:
    """A graph for searches, which only ever ask for a vertex's neighbours and their weights.

    It calls itself undirected, so that NetworKit makes no in-lists, but follows `lists` as given.
    """
    return _load(lists, None, False, scratch)


def load_outgoing(outgoing: Adjacency, scratch: Path) -> Graph:
    """A directed graph for algorithms that only follow out-edges. It has no in-lists."""
    return _load(outgoing, None, True, scratch)


def load_undirected(edges: Adjacency, scratch: Path) -> Graph:
    """An undirected graph, from lists that have each edge at one of its ends."""
    return _load(edges, edges.transposed(), False, scratch)


def load_incoming(incoming: Adjacency, out_degrees: Array, scratch: Path) -> Graph:
    """A directed graph for algorithms that pull along in-edges, and only count out-edges.

    The out-lists have the given lengths, but their edges lead to vertex 0 and weigh 1.
    """
    offsets = np.zeros(len(out_degrees) + 1, np.int64)
    np.cumsum(out_degrees, out=offsets[1:])
    weights = None if incoming.weights is None else np.ones(offsets[-1], incoming.weights.dtype)
    outgoing = Adjacency(offsets, np.zeros(offsets[-1], np.uint32), weights)
    return _load(outgoing, incoming, True, scratch)


def as_array(values: list[Any], type: Any) -> Array:
    """Most of NetworKit's answers come as lists."""
    return np.fromiter(values, type, len(values))


def _load(outgoing: Adjacency, incoming: Adjacency | None, directed: bool, scratch: Path) -> Graph:
    _latest.clear()
    threads = max(1, min(thread_count(), (outgoing.vertex_count + len(outgoing)) // _GRAIN))
    library().setNumberOfThreads(threads)
    path = scratch / "graph.nkbg"
    try:
        write_graph(path, outgoing, incoming, directed, threads)
        _latest.append(library().graphio.NetworkitBinaryReader().read(str(path)))
    finally:
        path.unlink(missing_ok=True)
    return _latest[0]
