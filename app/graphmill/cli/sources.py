"""`graphmill source`: tables that refresh themselves from files, buckets and queries."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional

import typer
from typer import Option

from graphmill.cli import progress, shell
from graphmill.cli.definitions import changed
from graphmill.cli.display import in_bytes, note, say, show_fields, show_table, when
from graphmill.cli.importing import errors_with_flags, show_report
from graphmill.cli.jobs import rescheduled
from graphmill.cli.runs import show_ended, show_started
from graphmill.errors import Invalid

if TYPE_CHECKING:
    from graphmill.client import Table

app = shell.new_group("Have tables refresh themselves from files, buckets and queries.")

_LISTED = ("table", "reads", "mode", "refreshes", "next run", "last run")


def save(
    context: typer.Context,
    table: str = shell.TABLE,
    mode: Optional[str] = Option(None, metavar="append|replace", help="What a refresh does."),
    files: Optional[str] = Option(
        None, metavar="PATTERN", help="A path in the allowed folder, or s3://…, with * and {date}."
    ),
    marker: Optional[str] = Option(None, metavar="NAME", help="Such as _SUCCESS."),
    connection: Optional[str] = Option(None, metavar="NAME", help="A database for --query."),
    query: Optional[str] = Option(None, metavar="SQL", help="One SELECT."),
    options: Optional[list[str]] = Option(
        None, "--option", "-o", metavar="NAME=VALUE", help="An import option, such as src=payer."
    ),
    daily_at: Optional[str] = Option(None, metavar="HH:MM", help="Refresh every day."),
    cron: Optional[str] = Option(None, help="Refresh as this crontab line says."),
    timezone: Optional[str] = Option(None, help="The schedule's zone.  [default: UTC]"),
    before_jobs: Optional[bool] = Option(
        None, help="Refresh before each job that reads the table.  [default: if no schedule]"
    ),
    wait_minutes: Optional[float] = Option(None, help="How long a schedule waits for input."),
    max_loss: Optional[float] = Option(
        None, metavar="SHARE", help="Of the rows, in a replace.  [default: 0.25]"
    ),
    paused: Optional[bool] = Option(None, "--pause/--resume", help="Refresh only by hand."),
    file: Optional[Path] = Option(None, help="A JSON definition, which options then add to."),
) -> None:
    is_update = context.info_name == "update"
    into = shell.graph(create=not is_update).table(table)
    definition = shell.read_object(file) if file else into.source.info() if is_update else {}
    if not all(isinstance(definition.get(part) or {}, dict) for part in ("options", "schedule")):
        raise Invalid("options and schedule must be JSON objects.")
    definition |= changed(mode=mode, files=files, marker=marker, connection=connection, query=query)
    if not definition.get("mode"):
        raise Invalid(
            "Say --mode append to add what is new, or --mode replace to load it all anew."
        )
    settings = {
        "before_jobs": before_jobs,
        "wait_minutes": wait_minutes,
        "max_loss": max_loss,
        "paused": paused,
    }
    definition |= {name: value for name, value in settings.items() if value is not None}
    merged = (definition.get("options") or {}) | _import_options(options)
    definition["options"] = {name: value for name, value in merged.items() if value != ""}
    if timing := changed(daily_at=daily_at, cron=cron, timezone=timezone):
        definition["schedule"] = rescheduled(definition.get("schedule") or {}, timing)
    shell.answer(into.source.set(**definition), _show_saved)


app.command("set", cls=shell.OnGraph, help="Say where a table's rows come from, and when.")(save)
app.command(
    "update", cls=shell.OnGraph, help="Change parts of a source. An empty value clears its part."
)(save)


@app.command(cls=shell.OnGraph)
def refresh(
    table: str = shell.TABLE,
    date: Optional[str] = Option(None, metavar="YYYY-MM-DD", help="For {date}; by default today."),
    reload: bool = Option(False, "--reload", help="Build the table anew from all the input."),
    max_loss: Optional[float] = Option(None, metavar="SHARE", help="For this refresh alone."),
    wait: bool = Option(True, help="Wait until the rows are served."),
) -> None:
    """Load what is new at a table's source."""
    into = shell.graph().table(table)
    options = {"date": date, "reload": reload, "max_loss": max_loss}
    with errors_with_flags(options):
        run = into.source.start(**options)
        if not wait:
            return shell.answer(run.info(), show_started)
        if (info := run.info())["status"] == "queued" and info["reason"]:
            note(f"Run {run.id} is queued. {info['reason']}")
        ended = progress.follow(run, f"Refreshing {table}")
    shell.answer(ended, lambda _: _show_refreshed(ended, into))


@app.command("list", cls=shell.OnGraph)
def list_sources() -> None:
    """List the sources, with their next and last refreshes."""
    sources = shell.graph().sources()
    shell.answer(sources, lambda _: show_table(map(_line, sources), _LISTED, "No sources."))


@app.command(cls=shell.OnGraph)
def show(table: str = shell.TABLE) -> None:
    """Show a source's definition. With --json, `source set --file` takes it back."""
    source = shell.graph().table(table).source.info()
    last_run = source["last_run"] and "{id}, {status}".format(**source["last_run"])
    shell.answer(source, lambda _: show_fields({"table": table, **source, "last_run": last_run}))


@app.command("files", cls=shell.OnGraph)
def list_files(table: str = shell.TABLE, limit: int = Option(100, min=1)) -> None:
    """List the files that a table holds, newest first."""
    files = list(shell.graph().table(table).source.files(limit))
    lines = [f | {"size": in_bytes(f["size"]), "loaded": when(f["loaded_at"])} for f in files]
    columns = ("name", "size", "version", "loaded")
    shell.answer(files, lambda _: show_table(lines, columns, "Nothing has been loaded yet."))


@app.command(cls=shell.OnGraph)
def delete(table: str = shell.TABLE) -> None:
    """Stop refreshing a table. It keeps its rows."""
    shell.graph().table(table).source.delete()
    shell.answer({"deleted": table}, lambda _: say(f"Deleted the source of table {table}."))


def _import_options(texts: list[str] | None) -> dict[str, Any]:
    """The server reads each from text, except the lists."""
    return {
        name: shell.listed([text]) if text and name in ("columns", "exclude") else text
        for name, text in shell.pairs(texts, "--option").items()
    }


def _show_saved(source: dict[str, Any]) -> None:
    say(f"Saved the source of table {source['table']}. It refreshes {_timing(source)}.")
    if source["last_run"] is None:
        say(f"To load it now: graphmill source refresh {source['table']}")


def _show_refreshed(run: Any, table: "Table") -> None:
    if run["status"] == "skipped":
        show_ended(run)
    else:
        show_report(run, table.info())
    if missing := run["summary"]["days_missing"]:
        note(f"There was no input for {', '.join(missing)}.")


def _timing(source: dict[str, Any]) -> str:
    times = ["before each job that reads it"] if "jobs" in source["triggers"] else []
    if "schedule" in source["triggers"]:
        schedule = source["schedule"]
        times.append(f"at {schedule['cron'] or schedule['daily_at']} {schedule['timezone']}")
    return " and ".join(times) or "by hand"


def _line(source: dict[str, Any]) -> dict[str, Any]:
    return source | {
        "reads": source["files"] or f"a query on {source['connection']}",
        "refreshes": _timing(source),
        "next run": when(source["next_run_at"]),
        "last run": source["last_run"] and source["last_run"]["status"],
    }
