"""Breadth-first search: shortest paths in which every edge is one hop."""

from dataclasses import replace

from graphmill.algorithms.library import sssp

ALGORITHM = replace(
    sssp.ALGORITHM,
    name="bfs",
    title="Breadth-first search",
    description="The fewest hops from one vertex to every other, along out-edges.",
    takes_weights=False,
)
