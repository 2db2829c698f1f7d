"""`wait=SECONDS`: answering as soon as a run ends, without holding a thread meanwhile."""

import asyncio
import time
from contextlib import suppress
from typing import Any

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from graphmill.api.routing import Json
from graphmill.runs.history import Run, get_run
from graphmill.tables.store import Store

WAIT = Query(0, ge=0, le=86_400, description="Answer when the run ends, or after so many seconds.")
STARTED: dict[int | str, dict[str, Any]] = {
    200: {"model": Run, "description": "The run has ended, well or not."},
    202: {"model": Run, "description": "The run is queued or under way."},
}

# How soon the end of a run in another process is noticed.
_POLL_SECONDS = 0.25


async def await_run(request: Request, id: str, seconds: float) -> Run:
    store: Store = request.app.state.store
    graphs = request.scope["principal"].graphs
    loop, changed = asyncio.get_running_loop(), asyncio.Event()
    deadline = time.monotonic() + seconds
    with store.catalog.watching_runs(lambda: loop.call_soon_threadsafe(changed.set)):
        while True:
            changed.clear()
            run = await run_in_threadpool(get_run, store, id, graphs)
            left = deadline - time.monotonic()
            if not run.is_active or left <= 0 or request.app.state.stopping:
                return run
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(changed.wait(), min(left, _POLL_SECONDS))


async def answer_started(request: Request, id: str, seconds: float) -> Response:
    run = await await_run(request, id, seconds)
    return Json(run, 202 if run.is_active else 200)
