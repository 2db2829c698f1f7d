"""Clients that write, import, run, delete and read without pause, and check all that they see.

Rows come in batches of a fixed size, each row marked with its batch. So a batch with any other
number of rows is torn or doubled, and one that was acknowledged and is absent is lost.
"""

import itertools
import random
import threading
import time
from collections import Counter
from datetime import datetime, timedelta, timezone

import httpx
import pyarrow as pa

from tests.driving import answer, connect

WRITTEN, IMPORTED = 150, 3000
_PATIENCE_SECONDS = 120
_EDGES = {"source": "node", "target": "node", "properties": {"batch": "int64"}}


class Workload:
    def __init__(self, urls, seed):
        self._urls, self._seed, self._local = urls, seed, threading.local()
        self.stop, self.done = threading.Event(), Counter()
        self._numbers, self._ring_sizes = itertools.count(1), set()
        # A batch is `fading` from when its removal is asked for, and `absent` once that is done.
        self.written, self.imported, self.fading, self.absent = set(), set(), set(), set()
        self.saved_in_time = {}
        edges = [{"label": label, **_EDGES} for label in ("left", "right", "imported", "ring")]
        config = {"name": "g", "vertices": [{"label": "node", "key_type": "int64"}], "edges": edges}
        answer(self.send("POST", "/graphs", json=config))
        job = {"name": "parts", "algorithm": "wcc", "edge_sets": ["ring"], "after": "ring"}
        answer(self.send("POST", "/graphs/g/jobs", json=job))

    @property
    def clients(self):
        steps = self.write, self.append, self.replace, self.remove, self.schedule, self.read
        return [lambda step=step: self._repeat(step) for step in steps]

    def send(self, method, path, **request):
        """Sent again, to either server, until one answers."""
        if not hasattr(self._local, "apis"):
            self._local.apis = [connect(url) for url in self._urls]
            self._local.random = random.Random(f"{self._seed} {threading.current_thread().name}")
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                response = self._local.random.choice(self._local.apis).request(
                    method, path, timeout=_PATIENCE_SECONDS, **request
                )
                assert response.status_code != 500, response.text
                if response.status_code != 503:
                    return response
            except httpx.TransportError:
                pass
            self.done["requests cut off"] += 1
            time.sleep(0.02)
        raise AssertionError(f"No answer to {method} {path}")

    def finish(self, path, **request):
        """Start a run, and give it once it has ended. It may fail only from being cut off."""
        run = answer(self.send("POST", f"/graphs/g{path}", **request))
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while run["status"] in ("queued", "running"):
            assert time.monotonic() < deadline, run
            run = answer(self.send("GET", f"/runs/{run['id']}", params={"wait": 5}))
        assert run["error"] is None or "the last." in run["error"] or "its place." in run["error"]
        return run

    def write(self):
        batch = next(self._numbers)
        edges = [
            {"label": label, "src": -batch, "dst": -row - 10**9, "properties": {"batch": batch}}
            for label in ("left", "right")
            for row in range(WRITTEN)
        ]
        headers = {"Idempotency-Key": str(batch)}
        answer(self.send("POST", "/graphs/g/writes", json={"edges": edges}, headers=headers))
        self.written.add(batch)

    def append(self):
        batch = next(self._numbers)
        run = self._import("imported", "append", batch, ((batch, 0) for _ in range(IMPORTED)))
        (self.imported if run["status"] == "succeeded" else self.absent).add(batch)

    def replace(self):
        batch = next(self._numbers)
        self._ring_sizes.add(size := 20_000 + batch)
        first = 10**9
        self._import(
            "ring", "replace", batch, ((first + i, first + (i + 1) % size) for i in range(size))
        )
        run = self.finish("/jobs/parts/runs")
        if run["status"] == "succeeded" and run["summary"]["edges"]:
            assert run["summary"]["edges"] == run["summary"]["vertices"] in self._ring_sizes

    def remove(self):
        if self.stop.wait(1) or len(left := self.imported - self.fading) < 2:
            return
        self.fading.add(batch := min(left))
        path, body = "/tables/imported/deletions", {"filter": f"batch = {batch}"}
        if len(self.fading) % 3 == 0:
            path, body = "/erasures", {"ids": [f"node#{batch}"]}
        while self.finish(path, json=body)["status"] != "succeeded":
            pass
        self.absent.add(batch)

    def schedule(self):
        # The other clients wait for their runs. This one must not flood a slow machine either.
        if self.stop.wait(3) or answer(self.send("GET", "/instance"))["queued_runs"] > 5:
            return
        slot = datetime.now(timezone.utc).replace(microsecond=0) + timedelta(seconds=2)
        name, schedule = f"daily_{len(self.saved_in_time)}", {"daily_at": slot.strftime("%H:%M:%S")}
        job = {"name": name, "algorithm": "wcc", "edge_sets": ["left"], "schedule": schedule}
        answer(self.send("POST", "/graphs/g/jobs", json=job), 201, 409)
        self.saved_in_time[name] = datetime.now(timezone.utc) < slot

    def read(self):
        for table in ("left", "right"):
            before = set(self.written)
            batches = self.batches(table)
            assert set(batches.values()) <= {WRITTEN}, f"torn or doubled in {table}"
            assert before <= batches.keys(), f"lost from {table}"
        present, absent = set(self.imported), set(self.absent)
        batches = self.batches("imported")
        assert set(batches.values()) <= {IMPORTED}, "an import is torn or doubled"
        assert present - self.fading <= batches.keys(), "an import is lost"
        assert absent.isdisjoint(batches), "a failed import or a removed batch is there"
        ring = self.batches("ring")
        assert all(size == 20_000 + batch for batch, size in ring.items()) and len(ring) <= 1
        parts = self._export("parts_result")
        if parts is not None and len(parts):
            assert parts["component_size"].unique().to_pylist() == [len(parts)]
            assert len(parts) in self._ring_sizes

    def batches(self, table):
        counts = self._export(table)["batch"].value_counts()
        return dict(zip(*(counts.field(part).to_pylist() for part in ("values", "counts"))))

    def _export(self, table):
        response = self.send("GET", f"/graphs/g/tables/{table}/export", params={"format": "arrow"})
        if response.status_code != 409:
            assert response.is_success, response.text
            return pa.ipc.open_stream(response.content).read_all()

    def _import(self, table, mode, batch, pairs):
        rows = "src,dst,batch\n" + "".join(f"{src},{dst},{batch}\n" for src, dst in pairs)
        request = {"params": {"mode": mode}, "headers": {"Idempotency-Key": str(batch)}}
        return self.finish(f"/tables/{table}/imports", content=rows, **request)

    def _repeat(self, step):
        try:
            while not self.stop.wait(0.05):
                step()
                self.done[step.__name__] += 1
        finally:
            self.stop.set()
