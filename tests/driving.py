"""Starts a server as users do, and drives one graph on it over HTTP."""

import os
import signal
import subprocess
import sys
import time
from urllib.parse import quote

from graphmill.client.connection import open_http

ADMIN_KEY = "test-admin-key"
START_SECONDS = 300  # a first start compiles kernels


def eventually(look, seconds=60):
    """What `look` gives, as soon as that is truthy."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def answer(response, *statuses):
    assert response.status_code in (statuses or (200, 201, 202, 204)), response.text
    return response.json() if response.content else None


def refusal(response, status):
    """The message of an error that must have this status."""
    return answer(response, status)["error"]["message"]


def connect(url, key=ADMIN_KEY):
    return open_http(url, key, START_SECONDS)


class Server:
    """Settings are given by their field names. It keeps its port and data when restarted."""

    def __init__(self, folder, **settings):
        self.data_dir, self.log = folder / "data", folder / "server.log"
        self.settings = {"admin_key": ADMIN_KEY, "port": 0, **settings}
        self.process = self.url = self.api = None
        folder.mkdir(exist_ok=True)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    @property
    def environment(self):
        inherited = {name: text for name, text in os.environ.items() if "GRAPHMILL_" not in name}
        settings = {"data_dir": self.data_dir, **self.settings}.items()
        return inherited | {f"GRAPHMILL_{k.upper()}": str(v) for k, v in settings if v is not None}

    def start(self, **settings):
        self.settings |= settings
        address = self.data_dir / "server.url"
        address.unlink(missing_ok=True)
        with self.log.open("a") as log:
            command = [sys.executable, "-m", "graphmill", "serve"]
            self.process = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log)

        def url():
            assert self.process.poll() is None, self.log.read_text()
            return address.exists() and address.read_text().strip()

        self.url = eventually(url, START_SECONDS)
        self.settings["port"] = self.url.rpartition(":")[2]
        self.api = self.api or connect(self.url)
        answer(self.api.get(f"{self.url}/healthz"))
        return self

    def stop(self, how=signal.SIGTERM):
        if self.process is not None and self.process.poll() is None:
            self.process.send_signal(how)
            try:
                self.process.wait(60)
            finally:
                self.process.kill()

    def restart(self, how=signal.SIGTERM):
        self.stop(how)
        return self.start()


class Graph:
    """Methods named for HTTP verbs give responses; the others insist on success and give JSON."""

    def __init__(self, api, name, **config):
        self.api, self.name, self.path = api, name, f"/graphs/{name}"
        answer(api.post("/graphs", json={"name": name, **config}))

    def get(self, path, **params):
        return self.api.get(self.path + path, params=params)

    def post(self, path, body=None, **params):
        return self.api.post(self.path + path, json=body, params=params)

    def put(self, path, body):
        return self.api.put(self.path + path, json=body)

    def delete(self, path):
        return self.api.delete(self.path + path)

    def configure(self, **config):
        return answer(self.put("", {"name": self.name, **config}))

    def upload(self, table, content, **options):
        path = f"{self.path}/tables/{table}/imports"
        return self.api.post(path, content=content, params={"wait": START_SECONDS, **options})

    def load(self, table, content, **options):
        return _succeeded(self.upload(table, content, **options))

    def write(self, **writes):
        return answer(self.post("/writes", writes))

    def define(self, name, algorithm, edge_sets, **definition):
        job = {"name": name, "algorithm": algorithm, "edge_sets": edge_sets, **definition}
        return answer(self.post("/jobs", job))

    def attempt(self, job):
        """The ended run, whatever its status."""
        return answer(self.post(f"/jobs/{job}/runs", wait=START_SECONDS), 200)

    def run(self, job):
        return _succeeded(self.post(f"/jobs/{job}/runs", wait=START_SECONDS))

    def runs(self, job):
        return answer(self.get(f"/jobs/{job}/runs"))["data"]

    def row(self, table, id, **params):
        return answer(self.get(f"/tables/{table}/rows/{quote(id, safe='')}", **params))

    def rows(self, table, **params):
        return answer(self.get(f"/tables/{table}/rows", **{"limit": 10_000, **params}))["data"]

    def column(self, table, name, **params):
        return {row["id"]: row[name] for row in self.rows(table, **params)}

    def pairs(self, table, **params):
        return sorted((row["src"], row["dst"]) for row in self.rows(table, **params))

    def query(self, steps, **body):
        query = f'g("{self.name}").{steps}'
        return answer(self.api.post("/query", json={"query": query, **body}))["data"]


def _succeeded(response):
    run = answer(response, 200)
    assert run["status"] == "succeeded", run["error"]
    return run
