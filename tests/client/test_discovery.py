import http.server
import os
import socket
import subprocess
import sys
import threading

import pytest

from graphmill.client import Client, Invalid, Unreachable
from graphmill.client.connection import open_http
from graphmill.client.discovery import Address, find_server
from graphmill.errors import Unauthorized
from tests.driving import ADMIN_KEY

OWN, OTHER = "http://127.0.0.1:8123", "https://graphs.example.com"


@pytest.fixture(autouse=True)
def data_dir(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GRAPHMILL_")]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "graphmill-data").mkdir()
    (folder / "server.url").write_text(f"{OWN}\n")
    (folder / "admin.key").write_text("own-key\n")
    return folder


def test_the_data_directory_gives_both_url_and_key():
    assert find_server(None, None, None) == find_server(OWN + "/", None, None)
    assert find_server(None, None, None) == Address(OWN, "own-key")


def test_arguments_outrank_the_environment_which_outranks_the_directory(monkeypatch):
    monkeypatch.setenv("GRAPHMILL_KEY", "env-key")
    assert find_server(None, None, None) == Address(OWN, "env-key")
    monkeypatch.setenv("GRAPHMILL_URL", OTHER)
    assert find_server(None, None, None) == Address(OTHER, "env-key")
    assert find_server(f"{OWN}/api/v1/", "given", None) == Address(OWN, "given")


def test_a_named_directory_is_not_sent_the_key_of_another_server(monkeypatch, data_dir):
    monkeypatch.setenv("GRAPHMILL_URL", OTHER)
    monkeypatch.setenv("GRAPHMILL_KEY", "env-key")
    assert find_server(None, None, data_dir) == Address(OWN, "own-key")


@pytest.mark.parametrize("url", [OTHER, "http://127.0.0.1:8124", f"{OWN}/other"])
def test_a_directorys_key_is_never_chosen_for_another_url(url, data_dir, monkeypatch):
    with pytest.raises(Unauthorized, match="Set GRAPHMILL_KEY"):
        find_server(url, None, data_dir)
    monkeypatch.setenv("GRAPHMILL_URL", url)
    monkeypatch.setenv("GRAPHMILL_ADMIN_KEY", "own-key")
    with pytest.raises(Unauthorized):
        find_server(None, None, None)


def test_with_no_server_the_error_says_how_to_start_one(data_dir):
    (data_dir / "server.url").unlink()
    with pytest.raises(Unreachable, match="graphmill serve"):
        Client()


@pytest.mark.parametrize(
    "url, key", [("localhost:8000", "k"), ("http://a:b@host", "k"), (OWN, "two\nlines")]
)
def test_unusable_addresses_are_refused(url, key):
    with pytest.raises(Invalid):
        find_server(url, key, None)


def test_a_local_server_is_reached_without_the_proxy(server, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = "http://127.0.0.1:%d" % closed.getsockname()[1]
        for name in ("http_proxy", "HTTP_PROXY"):
            monkeypatch.setenv(name, address)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert Client(server.url, ADMIN_KEY).algorithms()
        with pytest.raises(Unreachable, match="Cannot connect"):
            Client(address, "key").graphs()


def test_another_kind_of_server_is_named_as_such():
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as other:
        threading.Thread(target=other.handle_request).start()
        with pytest.raises(Unreachable, match="501 .* not as Graphmill does"):
            Client(f"http://127.0.0.1:{other.server_port}", "key").graphs()


def test_requests_are_sent_without_delay(server):
    with open_http(server.url, ADMIN_KEY, 60) as http:
        connection = http.get("/graphs").extensions["network_stream"].get_extra_info("socket")
        assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_importing_the_client_and_the_command_line_loads_nothing_heavy():
    code = "import sys, graphmill.client, graphmill.cli.main; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "httpx" in loaded
    assert not loaded & {"pyarrow", "pandas", "numpy", "numba", "pydantic", "sqlalchemy"}
