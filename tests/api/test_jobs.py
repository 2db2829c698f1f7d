import pytest

from tests.driving import answer, refusal

SOURCE = {"sourceIdLabel": "vertex", "sourceIdValue": 1}


@pytest.fixture
def loaded(graph):
    graph.load("knows", "src,dst,w,note\n1,2,5,a\n2,3,1,b\n")
    return graph


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"algorithm": "page_rank"}, "Did you mean 'pagerank'"),
        ({"edge_sets": ["know"]}, "Did you mean 'knows'"),
        ({"edge_sets": [{"label": "knows", "weight": "note"}]}, "'note'"),
        ({"edge_sets": [{"label": "knows", "filter": "w >"}]}, "filter"),
        ({"parameters": {"maxIterations": 3}}, "Did you mean 'maxIteration'"),
        ({"parameters": {"dampingFactor": 1}}, "dampingFactor"),
        ({"algorithm": "sssp"}, "sourceIdLabel"),
        ({"schedule": {"daily_at": "25:00"}}, "24-hour time"),
        ({"after": ["nothing"]}, "no table 'nothing'"),
        ({"publish_if": "vertexes > 1"}, "vertexes"),
        ({"name": "n" * 100}, "is not a name"),
    ],
)
def test_a_bad_job_is_refused_when_saved(loaded, change, cause):
    job = {"name": "ranks", "algorithm": "pagerank", "edge_sets": ["knows"]} | change
    assert cause in refusal(loaded.post("/jobs", job), 422)
    assert [table["kind"] for table in answer(loaded.get("/tables"))["data"]] == ["vertex", "edge"]


def test_a_job_never_takes_another_table_as_its_result(loaded):
    job = {"name": "parts", "algorithm": "wcc", "edge_sets": ["knows"], "result": "knows"}
    assert "never overwrites" in refusal(loaded.post("/jobs", job), 409)


def test_a_run_records_what_it_used_and_what_it_took(loaded):
    job = loaded.define("paths", "sssp", [{"label": "knows", "weight": "w"}], parameters=SOURCE)
    estimate = answer(loaded.get("/jobs/paths/estimate"))
    assert (estimate["vertices"], estimate["edges"], estimate["cost"]) == (3, 2, None)
    run = loaded.run("paths")
    assert run["inputs"]["knows"] == answer(loaded.get("/tables/knows"))["version"]
    assert run["definition"].items() <= job.items()
    assert {"queued", "project", "compute", "write", "publish"} <= run["timings"].keys()
    assert (run["progress"], run["summary"]["edges"], run["trigger"]) == (1, 2, "manual")
    assert answer(loaded.get("/tables/paths_result"))["version"] == run["version"]
    assert loaded.row("paths_result", "3")["distance"] == 6
    assert answer(loaded.get("/jobs/paths"))["last_run"] == run


def test_a_job_can_be_read_changed_and_sent_back(loaded):
    loaded.define("job", "wcc", ["knows"])
    first = loaded.run("job")
    job = answer(loaded.get("/jobs/job"))
    answer(
        loaded.put("/jobs/job", job | {"algorithm": "pagerank", "parameters": {}, "result": "r"})
    )
    assert "component_id" in loaded.row("r", "1")
    second = loaded.run("job")
    assert "score" in loaded.row("r", "1")
    assert "component_id" in loaded.row("r", "1", version=first["version"])
    assert [run["id"] for run in loaded.runs("job")] == [second["id"], first["id"]]


def test_a_failed_run_leaves_the_last_result_served(loaded):
    loaded.define("paths", "sssp", [{"label": "knows", "weight": "w"}], parameters=SOURCE)
    loaded.run("paths")
    loaded.write(edges=[{"label": "knows", "src": 3, "dst": 2, "properties": {"w": -5}}])
    run = loaded.attempt("paths")
    assert run["status"] == "failed" and "vertex#3 → vertex#2" in run["error"]
    assert loaded.row("paths_result", "3")["distance"] == 6


def test_the_last_seven_versions_are_kept(loaded):
    loaded.define("parts", "wcc", ["knows"])
    made = [loaded.run("parts")["version"] for _ in range(9)]
    kept = answer(loaded.get("/tables/parts_result/versions"))["data"]
    assert [version["version"] for version in kept] == made[:1:-1]
    assert loaded.get("/tables/parts_result/rows", version=made[1]).status_code == 410


def test_an_explanation_follows_the_edges_that_the_run_saw(loaded):
    loaded.write(edges=[{"label": "knows", "src": 1, "dst": 3, "properties": {"w": 0}}])
    loaded.define("parts", "wcc", [{"label": "knows", "filter": "w > 0"}])
    first = loaded.run("parts")["version"]
    loaded.load("knows", "src,dst,w\n1,2,1\n3,4,1\n", mode="replace")

    def explain(**params):
        path = "/tables/parts_result/explanation"
        return answer(loaded.get(path, source="vertex#3", target="1", **params))

    assert explain()["vertices"] == ["vertex#3", "vertex#2", "vertex#1"]
    loaded.run("parts")
    assert explain()["reason"] == "no_path"
    assert explain(version=first)["hops"] == 2


def test_the_catalogue_gives_each_algorithms_parameters(api):
    offers = {offer["name"]: offer for offer in answer(api.get("/algorithms"))["data"]}
    assert offers["pagerank"]["parameters"]["properties"]["maxIteration"]["default"] == 100
    assert {offers[name]["engines"][0] for name in ("sssp", "wcc", "pagerank")} == {"networkit"}
