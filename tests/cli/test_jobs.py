from pathlib import Path

import pytest

from tests.driving import answer


@pytest.fixture(autouse=True)
def knows(graph):
    graph.load("knows", "src,dst,cost\n007,7,5\n7,c,2\n")


def test_an_algorithm_runs_with_no_job_and_shows_its_top(cli):
    lines = cli("run", "pagerank").splitlines()
    assert [line.split() for line in lines[-3:]] == [
        ["vertex#c", "0.128625"],
        ["vertex#7", "0.0925"],
        ["vertex#007", "0.05"],
    ]


def test_each_quick_run_is_defined_by_its_own_options_alone(cli, graph):
    cli("run", "sssp", "--source", "007", "-w", "cost")
    assert graph.row("sssp", "c")["distance"] == 7
    cli("run", "sssp", "-p", "sourceIdLabel=vertex", "-p", "sourceIdValue=007")
    assert graph.row("sssp", "c")["distance"] == 2
    cli("job", "update", "quick_sssp", "--daily-at", "02:30")
    assert "schedule" in cli.error("run", "sssp", "--source", "7")


def test_a_null_weight_takes_the_default_that_is_given(cli, graph):
    graph.load("knows", "src,dst,cost\nc,d,\n", mode="append")
    options = ["--source", "007", "-w", "cost"]
    assert "default_weight" in cli.error("run", "sssp", *options)
    cli("run", "sssp", *options, "--default-weight", 10)
    assert graph.row("sssp", "d")["distance"] == 17
    job = cli.json("job", "update", "quick_sssp", "--default-weight", "")
    assert job["edge_sets"][0]["default_weight"] is None


def test_a_limit_is_shown_in_the_units_that_set_it(cli, graph):
    graph.define("parts", "wcc", ["knows"], limits={"memory_mb": 512})
    assert "memory_limit  512.0 MB" in cli("job", "estimate", "parts")


def test_an_explanation_gives_the_path_in_the_order_that_it_is_walked(cli):
    cli("run", "wcc")
    assert cli("explain", "wcc", "c", "007").splitlines()[1] == "vertex#c - vertex#7 - vertex#007"


def test_parameters_take_the_types_that_the_catalogue_gives(cli):
    options = "-p maxIteration=7 -p dangling=redistribute -p sourceIds=vertex#7,vertex#c".split()
    used = cli.json("run", "pagerank", *options)["definition"]["parameters"]
    assert (used["maxIteration"], used["dangling"]) == (7, "redistribute")
    assert used["sourceIds"] == ["vertex#7", "vertex#c"]
    assert "Did you mean 'maxIteration'?" in cli.error("run", "pagerank", "-p", "maxIterations=1")
    assert "'many'" in cli.error("run", "pagerank", "-p", "tolerance=many")
    assert "NAME=VALUE" in cli.error("run", "pagerank", "-p", "tolerance")


def test_help_comes_from_the_catalogue(cli, api):
    for offer in answer(api.get("/algorithms"))["data"]:
        text = cli("algorithms", offer["name"])
        assert all(f"  {name} (" in text for name in offer["parameters"].get("properties", {}))
        assert "(;" not in text
    assert "Did you mean 'pagerank'?" in cli.error("run", "pagerang")


def test_with_several_edge_tables_none_is_guessed(cli, graph):
    graph.load("likes", "src,dst\nx,y\n")
    assert "--edges. Choose from: knows, likes." in cli.error("run", "wcc")
    assert cli.json("run", "wcc", "-e", "knows,likes")["summary"]["components"] == 2


def test_an_update_changes_only_what_it_names(cli):
    schedule = ["--daily-at", "02:30", "--timezone", "Asia/Shanghai"]
    cli("job", "create", "rank", "pagerank", "-w", "cost", "-p", "maxIteration=5", *schedule)
    job = cli.json("job", "update", "rank", "--cron", "0 3 * * 1", "-p", "dampingFactor=0.5")
    assert job["schedule"] == {"daily_at": None, "cron": "0 3 * * 1", "timezone": "Asia/Shanghai"}
    assert (job["parameters"]["maxIteration"], job["parameters"]["dampingFactor"]) == (5, 0.5)
    assert job["edge_sets"][0]["weight"] == "cost"
    assert "0 3 * * 1 Asia/Shanghai" in cli("job", "list")
    job = cli.json("job", "update", "rank", "--cron", "", "-w", "", "-p", "maxIteration=")
    assert (job["schedule"], job["edge_sets"][0]["weight"]) == (None, None)
    assert job["parameters"]["maxIteration"] == 100
    assert "saved job" in cli.error("run", "rank", "-p", "maxIteration=1")


def test_a_shown_job_can_be_saved_again_paused_and_deleted(cli):
    saved = cli.json("job", "create", "parts", "wcc", "--filter", "cost > 2")
    Path("job.json").write_text(cli("job", "show", "parts", "--json"))
    assert cli.json("job", "update", "parts", "--file", "job.json") == saved
    assert "cost > 2" in cli("job", "show", "parts")
    assert "memory" in cli("job", "estimate", "parts")
    assert cli.json("job", "pause", "parts")["paused"]
    assert not cli.json("job", "resume", "parts")["paused"]
    assert "--yes" in cli.error("job", "delete", "parts")
    cli("job", "delete", "parts", "--yes")
    assert cli.json("job", "list") == []


@pytest.mark.parametrize("part", ['"edge_sets": 5', '"parameters": []', '"schedule": "daily"'])
def test_a_misshapen_definition_is_an_error_and_no_crash(part, cli):
    Path("job.json").write_text('{"algorithm": "wcc", %s}' % part)
    options = ["--file", "job.json", "-p", "stableIds=true", "--timezone", "UTC"]
    assert part.split('"')[1] in cli.error("job", "create", "parts", *options)


def test_a_failed_run_is_an_error_and_is_listed(cli):
    assert "vertex#nobody" in cli.error("run", "bfs", "--source", "nobody")
    (run,) = cli.json("runs", "list", "--status", "failed")
    assert "vertex#nobody" in cli("runs", "show", run["id"])
    assert "vertex#nobody" in cli("runs", "log", run["id"])
    assert "has ended" in cli.error("runs", "cancel", run["id"])


def test_a_blocked_run_has_its_own_status_and_can_be_released(cli, graph):
    cli("job", "create", "parts", "wcc", "--publish-if", "components > 1")
    advice = cli("run", "parts", status=3)
    assert "blocked" in cli("runs", "list") and "components = 1" in cli("versions", "parts_result")
    cli(*advice.splitlines()[-1].split("graphmill ")[1].split())
    assert graph.row("parts_result", "c")["component_size"] == 3
