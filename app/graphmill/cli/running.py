"""`graphmill run`: a saved job, or an algorithm with no job to write first."""

from dataclasses import astuple
from typing import TYPE_CHECKING, Optional

from typer import Argument, Option

from graphmill.cli import definitions, shell
from graphmill.cli.definitions import TaskOptions
from graphmill.cli.display import say, show_rows
from graphmill.cli.runs import await_run, show_ended, show_started
from graphmill.errors import Conflict, Invalid, NotFound, choices, quoted

if TYPE_CHECKING:
    from graphmill.client import Graph, Job
    from graphmill.client.records import RunInfo

_PREVIEW_ROWS = 10


def run(
    name: str = Argument(..., help="A saved job, or an algorithm."),
    edges: Optional[list[str]] = definitions.EDGES,
    weight: Optional[str] = definitions.WEIGHT,
    default_weight: Optional[str] = definitions.DEFAULT_WEIGHT,
    filter: Optional[str] = definitions.FILTER,
    direction: Optional[str] = definitions.DIRECTION,
    parameters: Optional[list[str]] = definitions.PARAMETERS,
    source: Optional[str] = definitions.SOURCE,
    include: Optional[list[str]] = definitions.INCLUDE,
    engine: Optional[str] = definitions.ENGINE,
    wait: bool = Option(True, help="Wait for the result."),
) -> None:
    """Run a job or an algorithm, and show the top of its result.

    An algorithm runs as the job quick_NAME, which each such command defines afresh, and its
    result is the table NAME.
    """
    graph = shell.graph()
    options = TaskOptions(
        edges, weight, default_weight, filter, direction, parameters, source, include, engine
    )
    started = _job_for(graph, name, options).start()
    if not wait:
        return shell.answer(started.info(), show_started)
    shell.answer(await_run(started, f"Running {name}"), lambda ended: show_result(graph, ended))


def show_result(graph: "Graph", run: "RunInfo") -> None:
    """The highest scores, or else the first rows."""
    show_ended(run)
    if run["version"] is not None:
        table = graph.table(run["table"]).at(run["version"])
        scored = any(column["name"] == "score" for column in table.info()["columns"])
        say()
        show_rows(list(table.rows(order="-score" if scored else None, limit=_PREVIEW_ROWS)))


def _job_for(graph: "Graph", name: str, options: TaskOptions) -> "Job":
    jobs = {job["name"]: job for job in graph.jobs()}
    if name in jobs:
        if any(astuple(options)):
            raise Invalid(
                f"'{name}' is a saved job, which runs as it is defined. To change it, use "
                f"`graphmill job update {name}`."
            )
        return graph.job(name)
    algorithms = [algorithm["name"] for algorithm in shell.client().algorithms()]
    if name not in algorithms:
        raise NotFound(
            f"There is no job or algorithm {quoted(name)}. {choices(name, [*jobs, *algorithms])}"
        )
    quick = f"quick_{name}"
    if any(jobs.get(quick, {}).get(part) for part in ("schedule", "after", "publish_if")):
        raise Conflict(
            f"Job '{quick}' has been given a schedule, trigger or condition, which defining it "
            f"afresh would drop. Use `graphmill run {quick}`, or save another job."
        )
    definition = options.apply(graph, {"algorithm": name, "result": name})
    return graph.create_job(quick, **definition, replace=True)
