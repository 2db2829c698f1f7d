"""Schemathesis draws requests for every route from the OpenAPI schema.

Those alone would name no graph that exists, so most are crossed with a request that works, or
give way to one that is mangled.
"""

import json
from urllib.parse import quote

import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings

from tests.driving import START_SECONDS, answer
from tests.fuzz.mangling import mangled_json, mangled_text
from tests.fuzz.target import CONFIG, JOB, WRITES
from tests.receiving import Receiver

_FILE = "src,dst,w\n1,2,0.5\n2,7,1\n,3,1\n"
_LABELLED = "src,dst,label,id\n1,2,likes,a\n2,7,pays,b\n"
_SOURCE = {"files": "*.csv", "mode": "replace", "max_loss": 1}
_SCHEDULE = {"cron": "30 2 * * 1-5", "timezone": "Europe/Berlin"}
_ROWS = {"match": "src:user#1", "filter": "w > 0", "order": "-w"}

# By the last part of a route's path.
BODIES = {
    "graphs": {"name": "other", **CONFIG},
    "{graph}": {"name": "g", **CONFIG},
    "{graph}/imports": _LABELLED,
    "imports": _FILE,
    "imports/preview": _FILE,
    "writes": WRITES | {"delete_vertices": [{"label": "user", "key": 5}]},
    "source": _SOURCE | {"schedule": _SCHEDULE, "options": {"separator": ","}},
    "deletions": {"filter": "w > 1"},
    "erasures": {"ids": ["user#6"]},
    "jobs": JOB | {"name": "second", "schedule": _SCHEDULE, "limits": {"seconds": 10}},
    "{job}": JOB | {"vertex_filter": {"user": "age > 0"}, "after": ["knows"]},
    "schedules/preview": {"schedule": _SCHEDULE, "after": "2022-03-26T00:00:00Z", "count": 3},
    "lookup": {"ids": ["user#1", "2"], "limit": 1},
    "query": {"query": 'g("g").V($1).out()', "bindings": {"$1": "user#1"}, "limit": 1},
    "neighbourhood": {"around": ["user#1"], "hops": 2, "limit": 5, "edge_sets": ["knows"]},
    "keys": {"name": "k", "role": "writer", "graphs": ["g"]},
    "webhooks": {"events": ["run.failed"], "graphs": ["g"]},
}
QUERIES = {
    "{graph}/imports": {"mode": "append", "default_vertex_label": "user"},
    "imports": {"mode": "append", "on_error": "skip"},
    "check": {"mode": "append", "size": 10},
    "rows": {"limit": 1},
    "{table}/export": {"format": "csv", **_ROWS},
    "diff/export": {"format": "csv"},
    "explanation": {"source": "user#1", "target": "user#3"},
    "distribution": {"column": "component_size"},
    "usage": {"graph": "g", "since": "2022-01-01"},
}
# These two have no parameters in the schema. Their protocol is mangled with the other parsers.
_SDK = {"/app", "/update"}


def test_no_request_to_any_route_meets_an_unforeseen_error_or_hangs(target, examples, draws):
    schema = schemathesis.from_dict(answer(target.api.get(f"{target.server.url}/openapi.json")))
    operations = [result.ok() for result in schema.get_all_operations()]
    with Receiver() as receiver:
        requests = Requests(target, draws, receiver.url)
        for operation in sorted(operations, key=lambda each: each.method != "get"):
            requests.start_on(operation)
            for case in cases_of(operation, examples, draws):
                requests.send(case, draws.random() < 0.8)
            if operation.method != "get":
                target.rebuild()
        assert not (faults := target.faults()), "\n\n".join(faults)
    reached = {topic for topic, succeeded in target.statuses if succeeded}
    assert {each.verbose_name for each in operations if each.path not in _SDK} - reached == set()


def cases_of(operation, examples, draws):
    """All fit the schema. Schemathesis 3.15 takes minutes to draw ones that do not."""
    cases = []
    unjudged = {"deadline": None, "suppress_health_check": HealthCheck.all(), "database": None}

    @seed(draws.random())
    @settings(max_examples=examples, phases=[Phase.generate], **unjudged)
    @given(operation.as_strategy())
    def keep(case):
        cases.append(case)

    keep()
    return cases


class Requests:
    def __init__(self, target, draws, hook):
        self._target, self._draws, self._hook = target, draws, hook
        self._ids, self._known = [], {}

    def start_on(self, operation):
        """The sample goes as it stands to each table, which shows that the route can be reached."""
        self._furnish(operation.path)
        query, body = (_sample(samples, operation.path) for samples in (QUERIES, BODIES))
        for names in self._names(operation.path):
            self._request(operation, names, query or {}, {}, body)

    def send(self, case, crossed):
        draws, operation = self._draws, case.operation
        names, query, body = case.path_parameters or {}, case.query or {}, case.body
        if crossed:
            names = draws.choice(self._names(operation.path))
            if names and draws.random() < 0.15:
                names = mangled_json(draws, names) if draws.random() < 0.5 else case.path_parameters
            query = self._crossed(_sample(QUERIES, operation.path) or {}, query)
            body = self._crossed(_sample(BODIES, operation.path), body)
        self._request(operation, names, query, case.headers or {}, body)

    def _crossed(self, sample, drawn):
        """The sample with one field that was drawn, or else mangled."""
        draws = self._draws
        if isinstance(sample, str):
            return mangled_text(draws, [sample])
        if isinstance(sample, dict) and isinstance(drawn, dict) and drawn and draws.random() < 0.5:
            return sample | dict([draws.choice(list(drawn.items()))])
        return sample and mangled_json(draws, sample)

    def _request(self, operation, names, query, headers, body):
        names, query = (each if isinstance(each, dict) else {} for each in (names, query))
        path = operation.path
        for name in operation.path_parameters:
            text = quote(str(names.get(name.name, "")), safe="%", errors="replace")
            path = path.replace(f"{{{name.name}}}", text.replace(".", "%2E") or "%20")
        # Waiting for as long as was asked is no hang.
        query = {name: _plain(value) for name, value in query.items()} | _waiting(operation)
        if operation.path.endswith("/webhooks") and operation.body:
            body = (body if isinstance(body, dict) else {}) | {"url": self._hook}
        is_file = isinstance(_sample(BODIES, operation.path), str) and isinstance(
            body, (str, bytes)
        )
        content = None if not operation.body else body if is_file else json.dumps(body, default=str)
        if isinstance(content, str):
            # Neither a webhook nor a source may lead the server to another host.
            content = content.replace("s3://", "").encode(errors="replace")
        # The admin's key stays, and HTTP itself bars some characters from a header.
        headers = {name: quote(text) for name, text in headers.items() if name != "Authorization"}
        request = {"params": query, "headers": headers, "content": content}
        url = self._target.server.url + path
        response = self._target.send(operation.verbose_name, operation.method, url, **request)
        if response and response.is_success and operation.body and "/jobs" in operation.path:
            self._target.send("run", "POST", f"/graphs/g/jobs/{response.json()['name']}/runs")

    def _furnish(self, path):
        """What the route needs to be there."""
        graph = self._target.graph
        if "/source" in path:
            answer(graph.put("/tables/knows/source", _SOURCE | {"before_jobs": False}))
        if path.endswith("/{table}"):
            # The job uses the others, so only this one can be deleted.
            graph.load("more", _FILE, mode="replace")
        self._ids = self._new_ids(path) if "{id}" in path else [None]
        self._known = {
            "graph": "g",
            "job": "parts",
            "name": "age",
            "version": self._target.run["version"],
            "entity_id": graph.row("parts_result", "user#1")["entity_id"],
        }

    def _new_ids(self, path):
        api, graph = self._target.api, self._target.graph
        if path.endswith("/cancel"):
            endless = {"maxIteration": 10**9, "tolerance": 0}
            graph.define("endless", "pagerank", ["knows"], parameters=endless)
            return [answer(graph.post("/jobs/endless/runs"))["id"]]
        if "/runs/" in path:
            return [self._target.run["id"], graph.load("more", _FILE, mode="replace")["id"]]
        if "/keys/" in path:
            return [answer(api.post("/keys", json=BODIES["keys"]))["id"]]
        if "/webhooks/" in path:
            return [_webhook(api, self._hook)]
        if "/edges/" in path:
            options = QUERIES["{graph}/imports"] | {"retain_edge_ids": True, "wait": START_SECONDS}
            answer(api.post("/graphs/g/imports", content=_LABELLED, params=options))
        return ["user#1", "likes#a"]

    def _names(self, path):
        """Sets of path parameters that name what exists."""
        tables = ("knows", "user", "parts_result", "more") if "{table}" in path else [None]
        every = (self._known | {"id": id, "table": table} for id in self._ids for table in tables)
        return [{k: v for k, v in names.items() if f"{{{k}}}" in path} for names in every]


def _webhook(api, url):
    there = answer(api.get("/webhooks", params={"limit": 1000}))["data"]
    for hook in there:
        answer(api.delete(f"/webhooks/{hook['id']}"))
    return answer(api.post("/webhooks", json=BODIES["webhooks"] | {"url": url}))["id"]


def _sample(samples, path):
    return next((sample for end, sample in samples.items() if path.endswith(f"/{end}")), None)


def _waiting(operation):
    return {"wait": 2} if any(parameter.name == "wait" for parameter in operation.query) else {}


def _plain(value):
    items = value if isinstance(value, list) else [value]
    return [str(item).encode(errors="replace").decode() for item in items]
