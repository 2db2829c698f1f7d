"""A small graph with a bit of everything, and the judge of what the server makes of a request."""

from collections import Counter

import httpx

from tests.driving import Graph, answer, eventually

# No request here has a right to take this long, so one that does counts as a hang.
_PATIENCE_SECONDS = 60

PROPERTIES = {
    "city": {"type": "string", "indexed": True},
    "age": "int64",
    "score": "double",
    "vip": "bool",
    "born": "date",
    "seen": "timestamp",
}
CONFIG = {
    "vertices": [{"label": "user", "key_type": "int64", "properties": PROPERTIES}],
    "edges": [
        {"label": "knows", "source": "user", "target": "user", "properties": {"w": "double"}}
    ],
}
_VALUES = [
    ("Oslo", 30, 0.5, True, "1990-02-28", "2022-06-30T12:00:00Z"),
    ("", -(2**63), -1e308, False, "0001-01-01", "9999-12-31T23:59:59Z"),
    ("Ålesund 😀", 2**63 - 1, 0, None, "9999-12-31", "0001-01-01T00:00:00Z"),
    (),
]
WRITES = {
    "vertices": [
        {"label": "user", "key": key, "properties": dict(zip(PROPERTIES, values))}
        for key, values in enumerate(_VALUES, 1)
    ],
    "edges": [
        {"label": "knows", "src": src, "dst": dst, "properties": {"w": src / dst}}
        for src, dst in ((1, 2), (2, 3), (3, 1), (3, 3), (1, 2), (5, 6))
    ],
}
JOB = {
    "name": "parts",
    "algorithm": "wcc",
    "edge_sets": [{"label": "knows", "filter": "w > 0"}],
    "parameters": {"stableIds": True},
    "publish_if": "vertices > 0",
}


class Target:
    """Faults are gathered, so that one pass tells of them all."""

    def __init__(self, server):
        self.server, self.api = server, server.api
        self.statuses, self._faults = Counter(), {}
        self._logged = len(server.log.read_bytes())
        self.rebuild()

    def rebuild(self):
        """Graph `g` as it was at first."""
        self._check_runs()
        self.api.delete("/graphs/g")
        self.graph = Graph(self.api, "g", **CONFIG)
        self.graph.write(**WRITES)
        answer(self.graph.post("/jobs", JOB))
        self.graph.run("parts")
        self.graph.write(edges=[{"label": "knows", "src": 4, "dst": 1, "properties": {"w": 1}}])
        self.run = self.graph.run("parts")

    def send(self, topic, method, path, **request):
        """The response, if one came. A refusal must be a 4xx, in the shape that is promised."""
        sent = f"{method} {path} {request!r}"
        sent = sent if len(sent) < 1000 else f"{sent[:700]} ... {sent[-200:]}"
        try:
            response = self.api.request(method, path, timeout=_PATIENCE_SECONDS, **request)
        except httpx.TransportError as error:
            self._faults.setdefault(topic, f"{error!r} for {sent}")
            return None
        self.statuses[topic, response.is_success] += 1
        if not (response.is_success or response.is_client_error and _explains(response)):
            self._faults.setdefault(topic, f"{response.status_code} {response.text} for {sent}")
        return response

    def faults(self):
        """The first of each topic, and whatever the server has logged as unforeseen."""
        self._check_runs()
        log = self.server.log.read_bytes()[self._logged :].decode()
        return [*self._faults.values(), *log.split("Traceback")[1:]]

    def _check_runs(self):
        eventually(lambda: not answer(self.api.get("/instance"))["running_runs"])
        for run in answer(self.api.get("/runs", params={"status": "failed", "limit": 1000}))[
            "data"
        ]:
            if "Graphmill failed" in run["error"] or "process" in run["error"]:
                self._faults.setdefault(run["kind"], f"{run['error']} for {run['definition']}")


def _explains(response):
    if response.headers["content-type"] != "application/json":
        return False
    body = response.json()
    return bool(body["error_info"] if "error_info" in body else body["error"]["message"])
