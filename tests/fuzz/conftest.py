import random

import pytest

from tests.driving import Server
from tests.fuzz.target import Target


@pytest.fixture(scope="session")
def fuzzed_server(request, tmp_path_factory):
    """Its own, since generated requests delete what they find. It can reach one folder only."""
    folder = tmp_path_factory.mktemp("fuzzed")
    (folder / "files").mkdir()
    (folder / "files" / "knows.csv").write_text("src,dst,w\n1,2,3\n")
    settings = {"source_dir": folder / "files", "run_time_limit_seconds": 20, "shutdown_seconds": 0}
    if request.config.getoption("postgresql"):
        settings["database_url"] = request.getfixturevalue("postgresql").new_database()
    with Server(folder, **settings) as server:
        yield server


@pytest.fixture
def target(fuzzed_server):
    return Target(fuzzed_server)


@pytest.fixture
def examples(request):
    return request.config.getoption("examples")


@pytest.fixture
def draws(request):
    return random.Random(request.config.getoption("seed"))
