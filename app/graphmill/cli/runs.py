"""`graphmill runs`: imports and job runs, past and present."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional

import typer
from typer import Argument, Option

from graphmill.cli import progress, shell
from graphmill.cli.display import counted, note, say, show_fields, show_table, when

if TYPE_CHECKING:
    from graphmill.client import Run
    from graphmill.client.records import RunInfo

app = shell.new_group("List, inspect, follow and cancel runs.")

_ID = Argument(..., help="The run's id.")
_LISTED = ("id", "graph", "kind", "table", "trigger", "status", "created", "took")


def duration(run: "RunInfo") -> str | None:
    if not run["started_at"] or not run["finished_at"]:
        return None
    start, end = (datetime.fromisoformat(t[:-1]) for t in (run["started_at"], run["finished_at"]))
    return f"{(end - start).total_seconds():.2f} s"


def status_of(run: "RunInfo") -> str:
    return "blocked" if run["blocked"] else run["status"]


def show_started(run: "RunInfo") -> None:
    say(f"Run {run['id']} is {run['status']}. To follow it: graphmill runs wait {run['id']}")


def await_run(run: "Run", title: str) -> "RunInfo":
    """The run, once its result is served. A blocked one ends the command, so that cron notices."""
    ended = progress.follow(run, title)
    if ended["blocked"]:
        shell.answer(ended, _show_blocked)
        raise typer.Exit(shell.BLOCKED)
    return ended


def show_ended(run: "RunInfo") -> None:
    if run["status"] == "skipped":
        return say(f"Run {run['id']} was skipped. {run['reason']}")
    figures = (
        f"{name.replace('_', ' ')} {value:,}"
        for name, value in run["summary"].items()
        if type(value) is int and value
    )
    if run["version"] is None:
        say(f"Run {run['id']} succeeded in {duration(run)}.")
    elif isinstance(counts := run["summary"].get("rows"), dict):
        tables = ", ".join(f"{name} ({counted(rows, 'row')})" for name, rows in counts.items())
        say(f"Published {tables} in {duration(run)} (version {run['version']}).")
    else:
        say(f"Published table {run['table']} in {duration(run)} (version {run['version']}).")
    if line := ", ".join(figures):
        say(f"{line.capitalize()}.")
    parts = run["summary"], *run["summary"].get("steps", {}).values()
    if any(part.get("converged") is False for part in parts):
        note("It ran out of rounds before it converged.")


@app.command("list", cls=shell.OnGraph)
def list_runs(
    job: Optional[str] = Option(None, help="Only this job's runs."),
    kind: Optional[str] = Option(None, help="Only this kind, such as import."),
    status: Optional[str] = Option(None, help="Only those with this status, such as failed."),
    limit: int = Option(20, "--limit", "-n", min=1, help="How many."),
) -> None:
    """List runs, newest first."""
    search: dict[str, Any] = {"job": job, "kind": kind, "status": status, "limit": limit}
    runs = list(shell.client().runs(graph=shell.named_graph(), **search))
    lines = (
        dict(run, status=status_of(run), created=when(run["created_at"]), took=duration(run))
        for run in runs
    )
    shell.answer(runs, lambda _: show_table(lines, _LISTED, "No runs."))


@app.command(cls=shell.Remote)
def show(id: str = _ID) -> None:
    """Show a run's status, timings and summary."""
    shell.answer(shell.client().run(id).info(), show_fields)


@app.command(cls=shell.Remote)
def log(id: str = _ID) -> None:
    """Show what a run has logged."""
    lines = shell.client().run(id).log()
    shown = (dict(line, time=when(line["time"])) for line in lines)
    shell.answer(lines, lambda _: show_table(shown, empty="Nothing is logged."))


@app.command(cls=shell.Remote)
def wait(id: str = _ID) -> None:
    """Follow a run until it ends."""
    shell.answer(await_run(shell.client().run(id), f"Run {id}"), show_ended)


@app.command(cls=shell.Remote)
def cancel(id: str = _ID) -> None:
    """End a run. It publishes nothing."""
    shell.answer(shell.client().run(id).cancel(), lambda _: say(f"Cancelled run {id}."))


@app.command(cls=shell.Remote)
def rejected(id: str = _ID, file: Path = Argument(..., help="The CSV file to write.")) -> None:
    """Save the rows that an import set aside."""
    shell.client().run(id).save_rejected(file)
    shell.answer({"file": file}, lambda _: say(f"Wrote {file}."))


def _show_blocked(run: "RunInfo") -> None:
    table, version = f"{run['table']} -g {run['graph']}", run["version"]
    say(f"Version {version} is kept but not served: {run['blocked']}")
    say(f"To see what it would change: graphmill diff {table} --to {version}")
    say(f"To serve it all the same:    graphmill release {table} {version}")
