"""The lookup service that Graphmill replaces: async FastAPI routes over the script's database.

It has no authentication, and skips FastAPI's slow response encoding and body validation.
"""

import sqlite3
import sys

import orjson
import uvicorn
from fastapi import FastAPI, HTTPException, Request
from fastapi.responses import ORJSONResponse


def create_app(path: str) -> FastAPI:
    app = FastAPI()
    database = sqlite3.connect(path)
    database.execute("PRAGMA mmap_size = 2000000000")

    @app.get("/rows/{key}")
    async def row(key: int) -> ORJSONResponse:
        found = database.execute("SELECT component_id FROM wcc WHERE id = ?", (key,)).fetchone()
        if found is None:
            raise HTTPException(404)
        return ORJSONResponse({"id": key, "component_id": found[0]})

    @app.post("/lookup")
    async def lookup(request: Request) -> ORJSONResponse:
        keys = orjson.loads(await request.body())["ids"]
        query = f"SELECT id, component_id FROM wcc WHERE id IN ({','.join('?' * len(keys))})"
        found = dict(database.execute(query, keys))
        rows = [{"id": key, "component_id": found[key]} if key in found else None for key in keys]
        return ORJSONResponse({"data": rows})

    @app.get("/healthz")
    async def health() -> None:
        """Answers once the server listens."""

    return app


if __name__ == "__main__":
    uvicorn.run(
        create_app(sys.argv[1]),
        host="127.0.0.1",
        port=int(sys.argv[2]),
        loop="uvloop",
        http="httptools",
        access_log=False,
        log_level="warning",
    )
