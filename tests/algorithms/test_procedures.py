"""Users' own algorithms, on real servers that find them in a folder and in a package."""

import os
import shlex
import shutil
import subprocess
import sys

import networkx as nx
import pytest

from tests.cli.conftest import Terminal
from tests.console.conftest import browser, tab  # noqa: F401
from tests.driving import ADMIN_KEY, Graph, Server, answer, eventually, refusal
from tests.manual import ROOT, blocks

EXAMPLE = ROOT / "examples" / "widest-path"
EDGES = "src,dst\n1,2\n2,3\n1,3\n3,4\n"
PACKAGED = '''
import numpy as np
from pydantic import BaseModel
from graphmill.algorithms.procedures import Parameters, procedure

class Given(Parameters):
    the_fault: str = ""

class Counts(BaseModel):
    members: int = 0

@procedure(
    columns={"first": "id"}, indexed=["first"], shape="edges", parameters=Given, summary=Counts
)
def mirrored(graph, run):
    """Each vertex and the one as far from the other end."""
    src = np.array(run.vertices("vertex"))
    run.summary.members = len(src)
    good = {"src": src, "dst": src[::-1], "first": 0 * src}
    return {
        "": good,
        "keys": {"src": src},
        "short": good | {"first": [0]},
        "text": good | {"first": ["x"] * len(src)},
        "outside": good | {"dst": src + 1},
    }[run.parameters.the_fault]
'''
CONSTANT = """
from _values import VALUE
from graphmill import olap
from graphmill.algorithms.procedures import procedure

@olap.vertex_program("i8[]!")
def fill(graph, vertex, values):
    values[vertex] = VALUE

@procedure(columns={"value": "int64"})
def constant(graph, run):
    values = graph.alloc_vertex_array("int64")
    graph.process_vertex_in_range(fill, 0, len(values), values)
    return {"value": values}
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The package is laid out as pip installs one."""
    folder, site = tmp_path_factory.mktemp("algorithms"), tmp_path_factory.mktemp("site")
    shutil.copy(EXAMPLE / "widest_path.py", folder)
    (folder / "fans.py").write_text(blocks("procedures.md", "python")[0])
    (site / "mirrors.py").write_text(PACKAGED)
    (record := site / "mirrors-1.0.dist-info").mkdir()
    (record / "METADATA").write_text("Name: mirrors\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text("[graphmill.algorithms]\nours = mirrors:mirrored\n")
    running = Server(tmp_path_factory.mktemp("server"), algorithm_dir=folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
        running.start()
    yield running
    running.stop()


@pytest.fixture
def cli(server, graph):
    return Terminal(
        {"GRAPHMILL_URL": server.url, "GRAPHMILL_KEY": ADMIN_KEY, "GRAPHMILL_GRAPH": graph.name}
    )


def test_both_kinds_are_listed_with_the_built_in_ones(api, cli):
    offers = {offer["name"]: offer for offer in answer(api.get("/algorithms"))["data"]}
    assert {"pagerank", "widest_path", "fans_of_fans", "mirrored"} <= offers.keys()
    assert offers["widest_path"]["parameters"]["required"] == ["source"]
    assert offers["mirrored"]["columns"] == [{"name": "first", "type": "id", "indexed": True}]
    assert "as far from the other end" in cli("algorithms", "mirrored")


def test_the_example_runs_as_its_readme_says(cli, graph, monkeypatch):
    monkeypatch.chdir(ROOT)
    for line in blocks(EXAMPLE / "README.md", "sh")[0].splitlines():
        assert cli(*shlex.split(line)[1:])
    widths = {"works": None, "north": 40, "south": 25, "hill": 30, "harbour": 20, "spring": 0}
    assert graph.column("widest_path", "width") == {f"vertex#{k}": v for k, v in widths.items()}


def test_the_example_agrees_with_a_maximum_spanning_tree(graph):
    model = nx.connected_watts_strogatz_graph(2000, 6, 0.3, seed=1)
    rows = [(src, dst, (src * 31 + dst * 17) % 997) for src, dst in model.edges]
    model.add_weighted_edges_from(rows)
    graph.load("e", "src,dst,w\n" + "\n".join("%d,%d,%d" % row for row in rows), directed=False)
    weighted = [{"label": "e", "weight": "w"}]
    graph.define("job", "widest_path", weighted, parameters={"source": "vertex#0"})
    graph.run("job")
    expected = {"vertex#0": None}
    for near, far in nx.bfs_edges(nx.maximum_spanning_tree(model), 0):
        widths = model.edges[near, far]["weight"], expected[f"vertex#{near}"]
        expected[f"vertex#{far}"] = min(width for width in widths if width is not None)
    assert graph.column("job_result", "width") == expected


def test_a_procedure_is_checked_filtered_and_queried_like_any_algorithm(graph):
    graph.load("vertex", "id,city\n3,Oslo\n", kind="vertices")
    graph.load("e", EDGES)
    job = {"name": "job", "algorithm": "widest_path", "edge_sets": ["e"]}
    assert "needs the parameter 'source'" in refusal(graph.post("/jobs", job), 422)
    stranger = job | {"parameters": {"source": "user#1"}}
    assert "label 'user'" in refusal(graph.post("/jobs", stranger), 422)
    filtered = [{"label": "e", "filter": "dst != 'vertex#2'"}]
    graph.define("job", "fans_of_fans", filtered, include=["city"])
    graph.run("job")
    (best,) = graph.rows("job_result", order="-fans", limit=1)
    assert (best["id"], best["fans"]) == ("vertex#4", 2)
    assert graph.row("job_result", "vertex#3")["city"] == "Oslo"


def test_the_console_offers_a_procedure_with_its_parameters(graph, tab):  # noqa: F811
    graph.load("e", EDGES)
    tab.open(f"{graph.path}/new-job")
    tab.page.select_option("#what select", "widest_path")
    tab.fill("source", "vertex#1")
    tab.go("Save job")
    assert graph.run("widest_path")["definition"]["parameters"] == {"source": "vertex#1"}


def test_a_packaged_procedure_gives_pairs_ids_and_a_summary(graph, cli):
    graph.load("e", EDGES)
    cli("job", "create", "job", "mirrored")
    assert cli.json("run", "job") and graph.runs("job")[0]["summary"]["members"] == 4
    pairs = [(f"vertex#{key}", f"vertex#{5 - key}") for key in range(1, 5)]
    assert graph.pairs("job_result", match="first:vertex#1") == pairs


@pytest.mark.parametrize(
    "fault, message",
    [
        ("raises", "failed at mirrors.py, line 20 with KeyError: 'raises'"),
        ("keys", "must return a dict with the keys ['src', 'dst', 'first'], not ['src']"),
        ("short", "gave 1 values in 'first' for 4 rows"),
        ("text", "gave values in 'first' that are not id"),
        ("outside", "gave values in 'dst' that are not vertices"),
    ],
)
def test_a_faulty_procedure_fails_its_run_with_the_cause(graph, fault, message):
    graph.load("e", EDGES)
    graph.define("job", "mirrored", ["e"], parameters={"theFault": fault})
    assert message in graph.attempt("job")["error"]


def test_an_edit_to_an_imported_file_is_compiled_and_run_on_unchanged_data(own_server, tmp_path):
    (folder := tmp_path / "algorithms").mkdir()
    (folder / "constant.py").write_text(CONSTANT)
    (folder / "_values.py").write_text("VALUE = 1")
    graph = Graph(own_server.start(algorithm_dir=folder).api, "g")
    graph.load("e", EDGES)
    graph.define("first", "degree", ["e"])
    graph.define("job", "constant", ["e"], after=["first_result"])

    def follow():
        count = len(graph.runs("job"))
        graph.run("first")
        eventually(lambda: len(runs := graph.runs("job")) > count and runs[0]["finished_at"])
        return graph.runs("job")[0]["status"], graph.row("job_result", "vertex#1")["value"]

    assert [follow(), follow()] == [("succeeded", 1), ("skipped", 1)]
    (folder / "_values.py").write_text("VALUE = 22")
    own_server.restart()
    assert follow() == ("succeeded", 22)


@pytest.mark.parametrize(
    "code, message",
    [
        ("import absent_library", "No module named 'absent_library'"),
        ("NOTHING = 1", "There is no algorithm in"),
        (PACKAGED.replace("mirrored", "wcc"), "The name 'wcc' in"),
    ],
    ids=["broken", "empty", "clashing"],
)
def test_a_bad_file_stops_the_start_and_is_named(own_server, tmp_path, code, message):
    (tmp_path / "mine.py").write_text(code)
    own_server.settings["algorithm_dir"] = tmp_path
    command = [sys.executable, "-m", "graphmill", "serve"]
    ended = subprocess.run(
        command, env=own_server.environment, capture_output=True, text=True, timeout=300
    )
    assert ended.returncode == 1 and "Traceback" not in ended.stderr
    assert message in ended.stderr and "mine.py" in ended.stderr


def test_the_manual_s_standalone_program_prints_what_it_says(tmp_path):
    (script := tmp_path / "hops.py").write_text(code := blocks("procedures.md", "python")[1])
    assert subprocess.check_output([sys.executable, script], text=True) == code.rpartition("# ")[2]
