"""Jobs, their schedules, and the algorithms that they can run."""

from datetime import datetime

from fastapi import Depends, Request, Response
from fastapi.concurrency import run_in_threadpool

from graphmill.access.keys import Principal
from graphmill.api.routing import Json, from_query, get_store, new_router, reader, writer
from graphmill.api.waiting import STARTED, WAIT, answer_started
from graphmill.catalog.paging import Page, Paging
from graphmill.jobs import jobs
from graphmill.jobs.estimates import JobEstimate, estimate_job
from graphmill.jobs.jobs import Job
from graphmill.jobs.kinds import JobInput
from graphmill.jobs.offers import Offer, list_offers
from graphmill.jobs.schedules import SchedulePreview
from graphmill.jobs.triggers import run_now
from graphmill.operators.catalogue import Operator, list_operators
from graphmill.runs.history import Run
from graphmill.tables.store import Store

router = new_router("Jobs")

_JOB = "/graphs/{graph}/jobs/{job}"
_STORE, _PAGING = Depends(get_store), from_query(Paging)
_AUTHOR = Depends(writer)
_READER, _WRITER = [Depends(reader)], [_AUTHOR]


@router.post("/graphs/{graph}/jobs", status_code=201, response_model=Job)
def create_job(
    graph: str, definition: JobInput, principal: Principal = _AUTHOR, store: Store = _STORE
) -> Response:
    """Check and save a job, and create its result tables."""
    limited = principal.graphs is not None
    return Json(jobs.create_job(store, graph, definition.__root__, limited).dict(), 201)


@router.get("/graphs/{graph}/jobs", response_model=Page[Job], dependencies=_READER)
def list_jobs(graph: str, paging: Paging = _PAGING, store: Store = _STORE) -> Response:
    """The graph's jobs, each with its latest run."""
    return Json(jobs.list_jobs(store, graph, paging).dict())


@router.get(_JOB, response_model=Job, dependencies=_READER)
def get_job(graph: str, job: str, store: Store = _STORE) -> Response:
    """The definition with its defaults filled in, the next scheduled time and the latest run."""
    return Json(jobs.read_job(store, graph, job).dict())


@router.put(_JOB, response_model=Job)
def update_job(
    graph: str,
    job: str,
    definition: JobInput,
    principal: Principal = _AUTHOR,
    store: Store = _STORE,
) -> Response:
    """Replace the definition. The result that is served stays until the next run."""
    limited = principal.graphs is not None
    return Json(jobs.update_job(store, graph, job, definition.__root__, limited).dict())


@router.delete(_JOB, status_code=204, response_class=Response, dependencies=_WRITER)
def delete_job(graph: str, job: str, store: Store = _STORE) -> None:
    """Delete the job and its result tables, unless another job uses one."""
    jobs.delete_job(store, graph, job)


@router.post(f"{_JOB}/pause", response_model=Job, dependencies=_WRITER)
def pause_job(graph: str, job: str, store: Store = _STORE) -> Response:
    """Stop its schedule and `after` from starting runs."""
    return Json(jobs.set_paused(store, graph, job, True).dict())


@router.post(f"{_JOB}/resume", response_model=Job, dependencies=_WRITER)
def resume_job(graph: str, job: str, store: Store = _STORE) -> Response:
    """Start its triggers again, from now on. Slots that passed meanwhile are not made up."""
    return Json(jobs.set_paused(store, graph, job, False).dict())


@router.get(f"{_JOB}/estimate", response_model=JobEstimate, dependencies=_READER)
def estimate(graph: str, job: str, store: Store = _STORE) -> Response:
    """What a run would take on today's data."""
    return Json(estimate_job(store, graph, job))


@router.post(f"{_JOB}/runs", responses=STARTED, dependencies=_WRITER)
async def run_job(
    request: Request, graph: str, job: str, wait: float = WAIT, store: Store = _STORE
) -> Response:
    """Run now. If a run of the job is waiting already, that one is the answer."""
    return await answer_started(request, await run_in_threadpool(run_now, store, graph, job), wait)


@router.get(f"{_JOB}/runs", response_model=Page[Run], dependencies=_READER)
def list_job_runs(
    graph: str, job: str, paging: Paging = _PAGING, store: Store = _STORE
) -> Response:
    """The job's history, newest first."""
    return Json(jobs.list_job_runs(store, graph, job, paging))


@router.post("/schedules/preview", response_model=Page[datetime], dependencies=_READER)
def preview_schedule(preview: SchedulePreview) -> Response:
    """The next times, in UTC, at which a schedule would fire."""
    return Json({"data": preview.times()})


@router.get("/operators", response_model=Page[Operator], dependencies=_READER)
def get_operators() -> Response:
    """Every operator that a transform's step can have, with the JSON Schema of the step."""
    return Json({"data": list_operators(), "next_cursor": None})


@router.get("/algorithms", response_model=Page[Offer], dependencies=_READER)
def list_algorithms() -> Response:
    """Every algorithm, with the JSON Schema of its parameters and of its summary."""
    return Json({"data": list_offers(), "next_cursor": None})
