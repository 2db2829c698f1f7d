"""The page on operations is whole, and its examples run as written."""

import re
import shlex

from graphmill.settings import Settings
from tests.driving import Graph, answer, eventually
from tests.manual import PAGES, ROOT, blocks
from tests.processes import command
from tests.receiving import Receiver

PAGE = (ROOT / "docs/operations.md").read_text()


def test_every_setting_is_listed_with_its_default():
    listed = dict(re.findall(r"^\| `GRAPHMILL_(\w+)` \| (.*?) \|", PAGE, re.MULTILINE))
    for name, field in Settings.__fields__.items():
        assert name.upper() in listed
        assert field.default is None or listed[name.upper()] == f"`{field.default}`"


def test_the_manual_names_every_variable_that_is_read_and_no_other():
    def variables(files):
        return {name for file in files for name in re.findall(r"GRAPHMILL_\w+", file.read_text())}

    read = variables([*ROOT.glob("app/**/*.py"), ROOT / "docker-compose.yml"])
    assert variables(PAGES) == read | {f"GRAPHMILL_{name.upper()}" for name in Settings.__fields__}


def test_every_metric_is_listed(server):
    text = server.api.get(f"{server.url}/metrics").text
    names = set(re.findall(r"^# TYPE graphmill_(\w+)", text, re.MULTILINE))
    assert names and names <= {*re.findall(r"`(\w+)`", PAGE), "request_seconds_created"}


def test_the_commands_run(own_server, tmp_path, monkeypatch):
    graph = Graph(own_server.start().api, "shop")
    edges = "user,phone,seen\n7,a,2999-01-01\n8,a,2999-01-01\n9,b,2001-01-01\n"
    graph.load("uses", edges, src="user", dst="phone", source="user", target="phone")
    own_server.settings["key"] = own_server.settings["admin_key"]
    monkeypatch.chdir(tmp_path)
    for line in "".join(blocks("operations.md", "sh")).splitlines():
        ended = command(own_server, *shlex.split(line)[1:])
        assert ended.returncode == 0, (line, ended.stderr)
    assert graph.pairs("uses") == [("user#8", "phone#a")]


def test_the_check_of_a_signature_passes_only_what_was_sent(api, graph):
    exec(*blocks("operations.md", "python"), names := {})
    with Receiver() as receiver:
        hook = answer(api.post("/webhooks", json={"url": receiver.url, "graphs": [graph.name]}))
        graph.load("knows", "src,dst\n1,2\n")
        headers, body = eventually(lambda: receiver.posts)[0]
        answer(api.delete(f"/webhooks/{hook['id']}"))
    signed = hook["secret"], headers["Graphmill-Signature"]
    assert names["is_genuine"](*signed, body) and not names["is_genuine"](*signed, body + b" ")
