"""A user's program stands in for the built-in ones, which other tests may have compiled already."""

import os
import subprocess
import sys

PLUGIN = """
from graphmill import olap
from graphmill.algorithms.procedures import procedure

@olap.vertex_program("i8[]!")
def count(graph, vertex, counts):
    counts[vertex] = graph.out_degree(vertex)

@procedure(columns={})
def nothing(graph, run):
    return {}
"""
WORKER = """
import os
from graphmill import kernel_cache
from graphmill.algorithms.precompiling import precompiling

before = kernel_cache.is_complete()
with precompiling():
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)
        print("compiled", before, kernel_cache.is_complete())
    except ChildProcessError:
        print("idle", before)
"""


def test_only_the_first_start_has_a_child_fill_the_cache(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    environment = os.environ | {"GRAPHMILL_ALGORITHM_DIR": str(tmp_path)}

    def start():
        return subprocess.check_output([sys.executable, "-c", WORKER], env=environment, text=True)

    assert start() == "compiled False True\n"
    assert start() == "idle True\n"
