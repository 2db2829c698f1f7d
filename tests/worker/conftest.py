import pytest

from tests.driving import Graph


@pytest.fixture
def ranked(own_server):
    own_server.start(run_slots=1, lease_seconds=2, retry_seconds=0.05, shutdown_seconds=0)
    graph = Graph(own_server.api, "g")
    graph.load("knows", "src,dst\n1,2\n2,1\n2,3\n")
    graph.define("ranks", "pagerank", ["knows"])
    graph.run("ranks")
    return graph
