"""The examples run, print what their READMEs say, and agree with NetworkX."""

import io
import os
import runpy
import subprocess
import sys
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

from graphmill.client import Client
from tests.driving import ADMIN_KEY

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def play(server):
    """Runs an example twice, and gives one of the tables that it leaves."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"GRAPHMILL_URL": server.url, "GRAPHMILL_KEY": ADMIN_KEY}

    def table(name, program, script, result):
        for _ in range(2):
            command = [program, EXAMPLES / name / script]
            printed = subprocess.check_output(
                command, env=environment | {"PATH": path}, stderr=subprocess.STDOUT, text=True
            )
            assert f"```text\n{printed}```" in (EXAMPLES / name / "README.md").read_text()
        with Client(server.url, ADMIN_KEY) as client:
            return client.graph(f"{name.replace('-', '_')}_example").table(result).to_pandas()

    return table


def generated(script, **options):
    printed = subprocess.check_output([sys.executable, EXAMPLES / script])
    return pd.read_csv(io.BytesIO(printed), **options)


def test_account_consolidation_ends_on_the_second_day(play):
    served = play("account-consolidation", sys.executable, "consolidate.py", "people_result")
    feeds = runpy.run_path(str(EXAMPLES / "account-consolidation/feeds.py"))
    links = nx.Graph(list(feeds["second_day"]()))
    links.remove_node(feeds["DUMMY_NUMBER"])
    expected = [
        {f"account#{node}" for node in component if isinstance(node, int)}
        for component in nx.connected_components(links)
    ]
    people = served.groupby("entity_id")["id"].agg(frozenset)
    assert set(people) == set(map(frozenset, expected))


def test_search_ranking_weighs_only_recent_clicks(play):
    served = play("search-ranking", "sh", "rank.sh", "popularity_result")
    clicks = generated("search-ranking/clicks.py", parse_dates=["day"])
    recent = clicks[clicks["day"] > pd.Timestamp.now() - pd.Timedelta(days=30)]
    links = nx.from_pandas_edgelist(recent, "from", "to", "clicks", nx.MultiDiGraph)
    ranks = nx.pagerank(links, weight="clicks", tol=1e-13, max_iter=500)
    # Dropping the scores of pages with no click out only scales them all.
    shares = dict(zip(served["id"], served["score"] / served["score"].sum()))
    assert shares == pytest.approx({f"page#{page}": rank for page, rank in ranks.items()}, rel=1e-5)


def test_friend_recommendation_scores_strangers_by_their_common_friends(play):
    served = play("friend-recommendation", "sh", "recommend.sh", "suggestions")
    friends = nx.from_pandas_edgelist(
        generated("friend-recommendation/friendships.py"), "src", "dst"
    )
    friends.add_edge(42, 56)
    assert len(served) > 25_000
    for src, dst, score in served.itertuples(index=False):
        one, other = int(src.removeprefix("user#")), int(dst.removeprefix("user#"))
        assert not friends.has_edge(one, other)
        assert score == len(friends[one].keys() & friends[other].keys())
