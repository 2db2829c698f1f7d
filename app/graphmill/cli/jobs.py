"""`graphmill job`: saved jobs and their schedules."""

from dataclasses import astuple
from pathlib import Path
from typing import Any, Optional

import typer
from typer import Argument, Option

from graphmill.cli import definitions, shell
from graphmill.cli.definitions import TaskOptions, changed
from graphmill.cli.display import in_bytes, say, show_fields, show_table, when
from graphmill.cli.runs import status_of
from graphmill.errors import Invalid, quoted

app = shell.new_group("Save, schedule and inspect jobs.")

_NAME = Argument(..., help="The job's name.")
_SHAPES = {"edge_sets": list, "parameters": dict, "vertex_filter": dict, "schedule": dict}
_COMMON = ("schedule", "after", "publish_if", "paused", "limits")
_LISTED = ("name", "algorithm", "result", "schedule", "next run", "last run")


def save(
    context: typer.Context,
    name: str = _NAME,
    algorithm: Optional[str] = Argument(None, help="See `graphmill algorithms`."),
    edges: Optional[list[str]] = definitions.EDGES,
    weight: Optional[str] = definitions.WEIGHT,
    default_weight: Optional[str] = definitions.DEFAULT_WEIGHT,
    filter: Optional[str] = definitions.FILTER,
    direction: Optional[str] = definitions.DIRECTION,
    parameters: Optional[list[str]] = definitions.PARAMETERS,
    source: Optional[str] = definitions.SOURCE,
    include: Optional[list[str]] = definitions.INCLUDE,
    engine: Optional[str] = definitions.ENGINE,
    vertex_filter: Optional[list[str]] = Option(
        None, metavar="LABEL=EXPRESSION", help="Use only the vertices that pass."
    ),
    result: Optional[str] = Option(None, metavar="TABLE", help="By default, NAME_result."),
    daily_at: Optional[str] = Option(None, metavar="HH:MM", help="Run every day."),
    cron: Optional[str] = Option(None, help="Run as this crontab line says."),
    timezone: Optional[str] = Option(None, help="The schedule's zone.  [default: UTC]"),
    after: Optional[list[str]] = Option(
        None, metavar="A,B", help="Run once these tables have been published anew."
    ),
    publish_if: Optional[str] = Option(
        None, metavar="EXPRESSION", help="Serve a result only if its summary passes."
    ),
    file: Optional[Path] = Option(None, help="A JSON definition, which options then add to."),
    steps: Optional[Path] = Option(None, help="A JSON list of steps, for a transform job."),
    program: Optional[Path] = Option(None, help="A file of rules, for a rules job."),
) -> None:
    graph, is_update = shell.graph(), context.info_name == "update"
    definition = graph.job(name).info() if is_update and not file else {}
    definition |= _definition_in(file) if file else {}
    if algorithm not in (None, definition.get("algorithm")):
        definition |= {"algorithm": algorithm, "parameters": {}, "engine": None}
    definition = _with_kind(definition, algorithm, steps, program)
    if not definition:
        raise Invalid("Name an algorithm after the job, or give --steps, --program or --file.")
    options = TaskOptions(
        edges, weight, default_weight, filter, direction, parameters, source, include, engine
    )
    kind = definition.get("kind", "algorithm")
    if kind != "algorithm" and any([*astuple(options), vertex_filter, result]):
        raise Invalid(f"A {kind} job takes no option but its schedule, --after and --publish-if.")
    definition = options.apply(graph, definition) | changed(result=result, publish_if=publish_if)
    if vertex_filter:
        filters = definition.get("vertex_filter", {}) | dict(
            shell.pairs(vertex_filter, "--vertex-filter")
        )
        definition["vertex_filter"] = {label: text for label, text in filters.items() if text}
    if after:
        definition["after"] = shell.listed(after)
    if timing := changed(daily_at=daily_at, cron=cron, timezone=timezone):
        definition["schedule"] = rescheduled(definition.get("schedule") or {}, timing)
    definition.pop("name", None)
    if is_update:
        saved = graph.job(name).replace(**definition)
    else:
        saved = graph.create_job(name, **definition).info()
    shell.answer(saved, _show_saved)


app.command("create", cls=shell.OnGraph, help="Save a job, and create its result table.")(save)
app.command(
    "update",
    cls=shell.OnGraph,
    help="Change parts of a job. An empty value clears its part, and --file replaces all.",
)(save)


@app.command("list", cls=shell.OnGraph)
def list_jobs() -> None:
    """List the jobs, with their next and last runs."""
    jobs = shell.graph().jobs()
    shell.answer(jobs, lambda _: show_table(map(_line, jobs), _LISTED, "No jobs."))


@app.command(cls=shell.OnGraph)
def show(name: str = _NAME) -> None:
    """Show a job's definition. With --json, `job update --file` takes it back."""
    job = shell.graph().job(name).info()
    last_run = job["last_run"] and f"{job['last_run']['id']}, {status_of(job['last_run'])}"
    shell.answer(job, lambda _: show_fields({"name": name, **job, "last_run": last_run}))


@app.command(cls=shell.OnGraph)
def estimate(name: str = _NAME) -> None:
    """Tell what a run would take."""
    figures = shell.graph().job(name).estimate()
    shown = {
        part.removesuffix("_bytes"): in_bytes(value) if value and part.endswith("_bytes") else value
        for part, value in figures.items()
    }
    shell.answer(figures, lambda _: show_fields(shown))


@app.command(cls=shell.OnGraph)
def pause(name: str = _NAME) -> None:
    """Run a job only by hand."""
    shell.answer(shell.graph().job(name).pause(), lambda _: say(f"Paused job {name}."))


@app.command(cls=shell.OnGraph)
def resume(name: str = _NAME) -> None:
    """Start a paused job's schedule again."""
    shell.answer(shell.graph().job(name).resume(), lambda _: say(f"Resumed job {name}."))


@app.command(cls=shell.OnGraph)
def delete(name: str = _NAME, yes: bool = shell.YES) -> None:
    """Delete a job and its result tables."""
    graph = shell.graph()
    job = graph.job(name)
    tables = ", ".join(job.info()["results"])
    shell.confirm(f"Delete job {name} of graph {graph.name}, with {tables}?", yes)
    job.delete()
    shell.answer({"deleted": name}, lambda _: say(f"Deleted job {name}."))


def _with_kind(
    definition: dict[str, Any], algorithm: str | None, steps: Path | None, program: Path | None
) -> dict[str, Any]:
    """A job that changes its kind keeps only the parts that every kind has."""
    given: dict[str, dict[str, Any]] = {}
    if algorithm is not None:
        given["algorithm"] = {
            "algorithm": algorithm,
            "parameters": definition.get("parameters", {}),
        }
    if steps is not None:
        given["transform"] = {"steps": shell.parse_json(steps.read_bytes(), quoted(str(steps)))}
    if program is not None:
        given["rules"] = {"program": _text_of(program)}
    if len(given) > 1:
        raise Invalid("Give just one of an algorithm, --steps and --program.")
    for kind, parts in given.items():
        if kind != definition.get("kind", "algorithm"):
            definition = {part: definition[part] for part in _COMMON if part in definition}
        definition = definition | parts | {"kind": kind}
    return definition


def _text_of(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise Invalid(f"{file} is not UTF-8 text.") from None


def _definition_in(file: Path) -> dict[str, Any]:
    """The parts that options add to are checked here, and all the rest by the server."""
    definition = {k: v for k, v in shell.read_object(file).items() if v is not None}
    for part, kind in _SHAPES.items():
        if not isinstance(definition.get(part, kind()), kind):
            raise Invalid(f"{part}: this must be a JSON {'list' if kind is list else 'object'}.")
    return definition


def rescheduled(schedule: dict[str, Any], timing: dict[str, Any]) -> dict[str, Any] | None:
    """A new time keeps the zone, a new zone keeps the time, and an empty time ends the schedule."""
    times = {name: timing[name] for name in timing.keys() - {"timezone"}}
    if times and not any(times.values()):
        return None
    kept = {"timezone": schedule.get("timezone")} if times else schedule
    return {name: value for name, value in (kept | timing).items() if value is not None}


def _show_saved(job: dict[str, Any]) -> None:
    several = len(job["results"]) > 1
    what = "results are tables" if several else "result is table"
    say(f"Saved job {job['name']}. Its {what} {', '.join(job['results'])}.")
    if job["next_run_at"]:
        say(f"It next runs at {when(job['next_run_at'])}.")


def _line(job: dict[str, Any]) -> dict[str, Any]:
    schedule, last = job["schedule"], job["last_run"]
    triggers = [f"after {', '.join(job['after'])}"] if job["after"] else []
    if schedule:
        triggers.append(f"{schedule['cron'] or schedule['daily_at']} {schedule['timezone']}")
    return job | {
        "algorithm": job.get("algorithm", f"({job['kind']})"),
        "result": ", ".join(job["results"]),
        "schedule": "; ".join(triggers),
        "next run": "paused" if job["paused"] else when(job["next_run_at"]),
        "last run": last and status_of(last),
    }
