"""`graphmill graph import`, on a real graph and as the manual shows it."""

import re
import shlex
from pathlib import Path

import pytest

from tests.cli.test_real_files import REAL, figures
from tests.manual import blocks

PAGE = "partitioned-graphs.md"


@pytest.mark.skipif(not REAL.is_dir(), reason="../shared/cases/real is absent")
def test_air_routes_are_split_by_label(cli, graph):
    run = cli.json("graph", "import", *sorted((REAL / "air-routes").glob("*.csv")))
    tables, published = run["summary"]["tables"], figures("air-routes")
    assert (tables["airport"], tables["route_airport_airport"]) == (3504, 50637)
    assert run["summary"]["rows_loaded"] == 3749 + 57645
    assert cli.json("graph", "vertex", 52)["code"] == "FRA"
    assert cli.json("graph", "edge", 3749)["dist"] == 809
    assert graph.query('V("51").out("route").count()') == [293]
    for name, labels in {"airports_and_routes": ["route"], "all": ["route", "contains"]}.items():
        graph.define(name, "scc", labels)
        graph.run(name)
        largest = max(graph.column(f"{name}_result", "component_size").values())
        assert largest == published[name]["largest_scc"]


def test_the_manuals_commands_run(cli):
    Path("nodes.csv").write_text("id,label,name\n1,Person,Ann\n2,Company,Acme\n")
    Path("edges.csv").write_text("id,src,dst,label\n7,1,2,pays\n")
    Path("more-edges.csv").write_text("id,src,dst,label\n8,2,1,pays\n9,1,5,pays\n")
    lines = "".join(blocks(PAGE, "sh")).splitlines()
    first, second, vertex, edge = (cli(*shlex.split(line)[1:]) for line in lines)
    assert re.search(r"pays_Person_Company +1 +KEYS_AS_IDS", first)
    assert "Set aside 1 bad row" in second
    assert "Ann" in vertex and "Company#2" in edge
    assert "--mode append" in cli.error("graph", "import", "edges.csv")


def test_a_dry_run_lists_the_tables_and_makes_none(cli):
    Path("nodes.csv").write_text("id,label\n1,Person\n2,Person\n3,Company\n")
    shown = cli("graph", "import", "nodes.csv", "--dry-run")
    assert "would load 2 tables" in shown and re.search(r"Person +2", shown)
    assert cli.json("table", "list") == []


def test_the_manuals_programs_print_what_it_says(cli, monkeypatch, capsys):
    for name, value in cli.environment.items():
        monkeypatch.setenv(name, value)
    program = "".join(blocks(PAGE, "python"))
    exec(program, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^# (.*)", program, re.MULTILINE)
