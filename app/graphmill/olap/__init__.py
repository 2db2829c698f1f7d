"""A vertex-centric toolkit: write what one vertex does, and it runs compiled on all cores."""

from graphmill.olap.atomics import cas, write_add, write_max, write_min, write_or, write_sub
from graphmill.olap.containers import ParallelBitset, ParallelVector, count_bits
from graphmill.olap.graph import Graph
from graphmill.olap.loading import EdgeDirectionPolicy, load_from_array
from graphmill.olap.programs import PerThread, function, plus, vertex_program

__all__ = [
    "EdgeDirectionPolicy",
    "Graph",
    "ParallelBitset",
    "ParallelVector",
    "PerThread",
    "cas",
    "count_bits",
    "function",
    "load_from_array",
    "plus",
    "vertex_program",
    "write_add",
    "write_max",
    "write_min",
    "write_or",
    "write_sub",
]
