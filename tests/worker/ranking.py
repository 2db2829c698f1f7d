"""Drives the job named `ranks`, which can be made to run for ever, and makes its graphs."""

import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tests.driving import answer, eventually

ENDLESS = {"maxIteration": 10**9, "tolerance": 0}


def random_edges(edges, vertices):
    src, dst, w = np.random.default_rng(1).integers(1, vertices, (3, edges))
    pq.write_table(pa.table({"src": src, "dst": dst, "w": w % 255}), file := io.BytesIO())
    return file.getvalue()


def change(graph, parameters, **fields):
    job = answer(graph.get("/jobs/ranks"))
    answer(graph.put("/jobs/ranks", job | {"parameters": parameters, **fields}))


def wait_for(graph, path, **fields):
    """The run, once it has these values."""

    def look():
        run = answer(graph.api.get(path))
        return fields.items() <= run.items() and run

    return eventually(look)


def start_endless(graph):
    change(graph, ENDLESS)
    path = "/runs/" + answer(graph.post("/jobs/ranks/runs"), 202)["id"]
    wait_for(graph, path, stage="compute")
    return path


def log_of(graph, run):
    lines = answer(graph.api.get(f"/runs/{run['id']}/log"))["data"]
    return "\n".join(line["message"] for line in lines)
