import os
import shutil
from contextlib import contextmanager
from importlib.util import find_spec
from unittest import mock

import pytest

from graphmill.engines.spark.session import start_session
from tests.spark.clusters import spark_environment


@pytest.fixture(scope="module", autouse=True)
def installed(tmp_path_factory):
    if find_spec("pyspark") is None or shutil.which("java") is None:
        pytest.skip("Spark needs Java and the spark extra.")
    with mock.patch.dict(os.environ, spark_environment(tmp_path_factory.mktemp("conf"))):
        yield


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    os.environ["GRAPHMILL_SPARK_MASTER"] = "local[2]"
    with start_session(tmp_path_factory.mktemp("driver")) as started:
        yield started


@pytest.fixture
def shared_driver(session, monkeypatch):
    """Runs in this process use one driver, since starting one takes longer than they do."""

    @contextmanager
    def borrow(folder):
        yield session
        session.spark.catalog().clearCache()

    monkeypatch.setattr("graphmill.engines.spark.cluster.start_session", borrow)
    monkeypatch.setattr("graphmill.engines.spark.cluster._BATCH_ROWS", 16)
    monkeypatch.setattr("graphmill.engines.spark.cluster._FILE_BATCHES", 5)
