"""The examples run, and print what their READMEs say."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import networkx as nx

from graphmill.client import Client
from tests.driving import ADMIN_KEY

ACCOUNTS = Path(__file__).parents[1] / "examples" / "account-consolidation"


def test_account_consolidation_prints_its_readme_and_ends_on_the_second_day(server):
    environment = os.environ | {"GRAPHMILL_URL": server.url, "GRAPHMILL_KEY": ADMIN_KEY}
    command = [sys.executable, ACCOUNTS / "consolidate.py"]
    for _ in range(2):
        printed = subprocess.check_output(command, env=environment, text=True)
        assert f"```text\n{printed}```" in (ACCOUNTS / "README.md").read_text()

    feeds = runpy.run_path(str(ACCOUNTS / "feeds.py"))
    links = nx.Graph(list(feeds["second_day"]()))
    links.remove_node(feeds["DUMMY_NUMBER"])
    expected = [
        {f"account#{node}" for node in component if isinstance(node, int)}
        for component in nx.connected_components(links)
    ]
    with Client(server.url, ADMIN_KEY) as client:
        served = client.graph("account_consolidation_example").table("people_result").to_pandas()
    people = served.groupby("entity_id")["id"].agg(frozenset)
    assert set(people) == set(map(frozenset, expected))
