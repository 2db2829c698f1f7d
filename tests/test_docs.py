"""The manual is whole, and its examples of the API run as written."""

import json
import os
import re
import subprocess

import pytest

from tests.driving import ADMIN_KEY, answer, eventually
from tests.manual import PAGES, ROOT, blocks


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "code", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\]\(docs/([\w-]+\.md)\)", (ROOT / "README.md").read_text()))
    assert listed == {page.name for page in ROOT.glob("docs/*.md")}


def test_the_api_page_names_every_route(server):
    listing = (ROOT / "docs/api.md").read_text().partition("## Routes")[2]
    paths = answer(server.api.get(f"{server.url}/openapi.json"))["paths"]
    parts = {part for path in paths if path.startswith("/api/") for part in path.split("/")}
    assert {part for part in parts if "{" not in part and f"/{part}" not in listing} == set()


def test_the_first_session_prints_what_the_page_shows(server, tmp_path):
    environment = os.environ | {"GRAPHMILL_URL": server.url, "GRAPHMILL_KEY": ADMIN_KEY}
    command = ["sh", "-ec", *blocks("api.md", "sh")]
    printed = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    assert printed.splitlines()[-1] == blocks("api.md", "json")[0].strip()


def test_the_examples_of_graphs_and_jobs_make_a_pipeline(graph):
    config, writes = map(json.loads, blocks("graphs.md", "json"))
    graph.configure(vertices=config["vertices"], edges=config["edges"])
    graph.write(**writes)
    first, second = (
        answer(graph.post("/jobs", json.loads(job))) for job in blocks("jobs.md", "json")
    )
    graph.run(first["name"])
    eventually(lambda: [run for run in graph.runs(second["name"]) if run["finished_at"]])
    assert graph.column(second["result"], "score") == pytest.approx(
        {"user#7": 0.075, "phone#555-0100": 0.075 + 0.85 * 0.075}
    )
