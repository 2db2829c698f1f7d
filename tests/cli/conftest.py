import json

import pytest
from typer.testing import CliRunner

from graphmill.cli.main import app
from tests.driving import ADMIN_KEY


class Terminal:
    """Runs commands in this process. Calling it insists on a status and gives standard output."""

    def __init__(self, environment):
        self.environment = environment

    def invoke(self, arguments, status, input=None):
        runner = CliRunner(mix_stderr=False, env=self.environment)
        words = [str(word) for word in arguments]
        result = runner.invoke(app, words, input, catch_exceptions=False, color=False)
        assert result.exit_code == status, result.stdout + result.stderr
        return result

    def __call__(self, *arguments, status=0, input=None):
        return self.invoke(arguments, status, input).stdout

    def json(self, *arguments, status=0):
        return json.loads(self(*arguments, "--json", status=status))

    def error(self, *arguments):
        (line,) = self.invoke(arguments, 1).stderr.splitlines()
        return line


@pytest.fixture
def cli(server, graph, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Terminal(
        {"GRAPHMILL_URL": server.url, "GRAPHMILL_KEY": ADMIN_KEY, "GRAPHMILL_GRAPH": graph.name}
    )
