import json
import re
import subprocess
import sys

import pytest
from pydantic import ValidationError

from graphmill.algorithms.tasks import Context, Task, check_task, estimate_task, run_task
from graphmill.errors import Invalid
from graphmill.tables.layout import Column, Layout
from tests.algorithms import reference
from tests.algorithms.graphs import NOW, layout, links, segment, snapshot, source, table

LAYOUTS = {
    "user": layout("user", age="int64", city="string"),
    "phone": layout("phone"),
    "knows": layout("user", "user", n="int64", w="double", note="string", at="timestamp"),
    "ranks": Layout(shape="vertices", columns=[Column(name="score", type="double")]),
}


def plan(algorithm="pagerank", edge_sets=("knows",), **fields):
    return check_task(Task(algorithm=algorithm, edge_sets=list(edge_sets), **fields), LAYOUTS)


def knows(**fields):
    return {"edge_sets": [{"label": "knows", **fields}]}


def given(algorithm="pagerank", **parameters):
    return {"algorithm": algorithm, "parameters": parameters}


@pytest.mark.parametrize(
    "fields, message",
    [
        ({"algorithm": "page_rank"}, "no algorithm 'page_rank'. Did you mean 'pagerank'?"),
        ({"engine": "gpu"}, "engine 'gpu'. Choose from: native, networkit, spark."),
        ({"edge_sets": ["know"]}, "no edge table 'know'. Did you mean 'knows'?"),
        ({"edge_sets": ["user"]}, "no edge table 'user'"),
        ({"edge_sets": ["knows", "knows"]}, "'knows' is listed twice"),
        (knows(weight="x"), "'x' does not exist. Choose from: n, w."),
        (knows(weight="note"), "'note' is of type string"),
        (knows(default_weight=1), "a default_weight but no weight"),
        (knows(weight="w") | {"algorithm": "wcc"}, "wcc ignores weights"),
        (knows(weight="w") | given("bfs", **source("user#1")), "bfs ignores weights"),
        (knows(filter="nope > 1"), "filter of edge set 'knows': Unknown column 'nope'"),
        (knows(filter="w >"), "filter of edge set 'knows'"),
        (knows(filter=""), "filter of edge set 'knows'"),
        ({"vertex_filter": {"phone": "true"}}, "'phone', which the edge sets do not connect"),
        ({"vertex_filter": {"user": "ranks.scor > 0"}}, "Did you mean 'ranks.score'?"),
        (given(maxIterations=3), "no parameter 'maxIterations'. Did you mean 'maxIteration'?"),
        (given(max_iteration=3), "no parameter 'max_iteration'"),
        (given(maxIteration=0), "'maxIteration' of pagerank cannot be 0"),
        (given(maxIteration=1.5), "cannot be 1.5"),
        (given(maxIteration=True), "cannot be True"),
        (given(maxIteration=None), "cannot be None"),
        (given(dampingFactor=1), "must be below 1"),
        (given(tolerance=float("nan")), "'tolerance' of pagerank cannot be nan"),
        (given(dangling="keep"), "'drop', 'redistribute'"),
        (given(sourceIds=[]), "at least 1"),
        (given(sourceIds=["7"]), "'7' is not an id of the form label#key"),
        (given(sourceIds=["user#x"]), "keys of 'user' are 64-bit integers"),
        (given(sourceIds=["user#\ud800"]), "'sourceIds' of pagerank cannot be"),
        (given(sourceIds=["user#1"]) | {"engine": "networkit"}, "with these parameters"),
        (given("sssp", sourceIdLabel="user"), "needs the parameter 'sourceIdValue'"),
        (given("sssp", **source("phone#1")), "label 'phone'"),
        (given("sssp", **source("user#007")), "key '007'"),
        (given("sssp", **source(f"user#{2**63}")), "64-bit integers"),
        (given("wcc", memberLabel="users"), "Did you mean 'user'?"),
        (given("wcc", maxDegree={"phone": 5}), "maxDegree names the label 'phone'"),
        (given("wcc", maxDegree={"user": 0}), "a whole number from 1 up"),
        (given("wcc", maxDegree=[]), "a whole number from 1 up"),
    ],
)
def test_a_wrong_task_is_refused_with_its_cause(fields, message):
    with pytest.raises(Invalid, match=re.escape(message)):
        plan(**fields)


@pytest.mark.parametrize(
    "fields", [{"edge_sets": []}, knows(direction="both"), knows(weight="w", default_weight=-1)]
)
def test_a_malformed_selection_is_refused(fields):
    with pytest.raises(ValidationError, match="edge_sets"):
        plan(**fields)


def test_a_plan_names_every_table_and_property_that_is_read():
    found = plan(
        **knows(weight="w", filter="at > now() - interval '30' day AND src != dst"),
        vertex_filter={"user": "age > 17 AND ranks.score > 0 AND id != 'user#1'"},
    )
    assert found.uses == {"knows": ["at", "w"], "ranks": ["score"], "user": ["age"]}
    assert found.uses_now and not plan().uses_now


def test_a_plan_s_parameters_have_their_defaults_and_can_be_given_again():
    parameters = plan(**given(maxIteration=30)).parameters
    assert json.loads(json.dumps(parameters)) == {
        "maxIteration": 30,
        "dampingFactor": 0.85,
        "tolerance": 1e-9,
        "dangling": "drop",
        "sourceIds": None,
    }
    assert plan(parameters=parameters).parameters == parameters


def test_the_default_engine_is_the_first_that_takes_the_parameters():
    assert plan().engine == "networkit"
    assert plan(**given(sourceIds=["user#1"])).engine == "native"


@pytest.mark.parametrize(
    "fields, type",
    [
        ({}, "int64"),
        ({"weight": "n", "default_weight": 2.0}, "int64"),
        ({"weight": "n", "default_weight": 0.5}, "double"),
        ({"weight": "w"}, "double"),
    ],
)
def test_distances_are_integers_where_the_weights_are(fields, type):
    found = plan(**knows(**fields), **given("sssp", sourceIdLabel="user", sourceIdValue=1))
    assert found.layout.fields["distance"] == Column(name="distance", type=type, unreachable=True)


def test_an_estimate_counts_shared_vertices_once_and_skips_deleted_edges():
    shape = layout("user", "user")
    parts = [
        segment(shape, [(key, key + 1) for key in range(5000)]),
        segment(shape, [(key, key + 1) for key in range(4000, 8000)], pairs=[("user#0", "user#1")]),
    ]
    tables = {"e": snapshot("e", shape, *parts)} | table("user", layout("user"), [(3,)])
    task = Task(algorithm="pagerank", edge_sets=["e"])
    found = estimate_task(task, tables)
    assert (found.vertices, found.edges) == (pytest.approx(8001, rel=0.01), 8999)
    native = estimate_task(task.copy(update={"engine": "native"}), tables)
    assert 0 < native.memory_bytes < found.memory_bytes


@pytest.mark.parametrize("name", ["sssp", "wcc", "pagerank"])
def test_a_run_reports_its_stages_shares_its_keys_and_leaves_no_file(name, tmp_path):
    tables, reports = links(["ab", "bc"]), []
    task = Task(algorithm=name, edge_sets=["e"], parameters=source("v#a") if name == "sssp" else {})
    outcome = run_task(task, tables, Context(NOW, tmp_path, lambda *report: reports.append(report)))
    stages, progress = zip(*reports)
    assert stages == ("project", "load", "compute", "index")
    assert list(progress) == sorted(progress) and 0 <= progress[0] < progress[-1] < 1
    assert outcome.segment.keys.parts["v"] is tables["e"].segments[0].keys.parts["v"]
    assert json.loads(json.dumps(outcome.summary)) == outcome.summary
    assert not list(tmp_path.iterdir())


def test_checking_and_explaining_do_not_import_networkit():
    code = "import sys, graphmill.algorithms.explanations; print('networkit' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_the_reference_page_follows_the_declarations():
    remedy = "Run: python -m tests.algorithms.reference"
    assert reference.PAGE.read_text() == reference.current_page(), remedy
