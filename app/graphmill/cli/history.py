"""`graphmill versions`, `rollback`, `release`, `diff`, `entity` and `explain`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional

from typer import Argument, Option

from graphmill.cli import reading, shell
from graphmill.cli.display import counted, say, show_table, when
from graphmill.errors import Invalid, NotFound

if TYPE_CHECKING:
    from graphmill.client import Table
    from graphmill.client.records import Entity, Explanation, VersionInfo


def versions(table: str = shell.TABLE) -> None:
    """List a table's kept versions, newest first."""
    kept = shell.graph().table(table).versions()
    shell.answer(kept, lambda _: show_table(map(_line, kept), (), "Nothing is published yet."))


def rollback(
    table: str = shell.TABLE,
    version: Optional[int] = Argument(None, min=1, help="By default, one step back."),
) -> None:
    """Serve an earlier version of a table again."""
    source = shell.graph().table(table)
    _restore(source, version or _step_back(source))


def release(
    table: str = shell.TABLE, version: int = Argument(..., min=1, help="A blocked version.")
) -> None:
    """Serve a version that publish_if held back."""
    _restore(shell.graph().table(table), version)


def diff(
    table: str = shell.TABLE,
    start: Optional[int] = Option(None, "--from", help="By default, the version before --to."),
    end: Optional[int] = Option(None, "--to", help="By default, the served version."),
    tolerance: Optional[float] = Option(None, help="Ignore moves within this share of a number."),
    columns: Optional[list[str]] = Option(None, metavar="A,B", help="Compare only these."),
    examples: int = Option(5, help="How many merges, splits and movers to list."),
    output: Optional[Path] = Option(
        None, "--output", "-o", help="Write every change to this file; - is standard output."
    ),
    format: Optional[str] = reading.FORMAT,
    only: Optional[list[str]] = Option(
        None, metavar="added,removed,changed", help="Write only these kinds of change."
    ),
) -> None:
    """Show or export what changed between two versions."""
    source = shell.graph().table(table)
    changes = source.diff(start, end, tolerance=tolerance, columns=shell.listed(columns))
    if output:
        return reading.save(changes.export, output, format, kinds=shell.listed(only))
    if format or only:
        raise Invalid("--format and --only apply to a file. Name one with --output.")
    shell.answer(changes.summary(examples), _show_diff)


def entity(
    table: str = shell.TABLE,
    entity_id: int = Argument(..., help="An id from a job with stableIds."),
    version: Optional[int] = reading.VERSION,
) -> None:
    """Tell what has become of a stable id."""
    shell.answer(shell.graph().table(table).at(version).entity(entity_id), _show_entity)


def explain(
    table: str = shell.TABLE,
    source: str = Argument(..., help="An id, or a bare key."),
    target: str = Argument(..., help="Another."),
    version: Optional[int] = reading.VERSION,
) -> None:
    """Show a path that links two vertices in a job's result."""
    shell.answer(shell.graph().table(table).at(version).explain(source, target), _show_path)


def _restore(table: "Table", version: int) -> None:
    now = table.restore(version)
    message = f"Table {table.name} now serves the rows of version {version}, as {now['version']}."
    shell.answer(now, lambda _: say(message))


def _step_back(table: "Table") -> int:
    """A rollback of a rollback goes further back, and not forward to the version that was left."""
    published = {kept["version"]: kept for kept in table.versions() if not kept["blocked"]}
    place = max(published, default=0)
    while (origin := place and published[place]["restored_from"]) in published:
        place = origin
    earlier = [version for version in published if version < place]
    if not earlier or (origin and origin < min(published)):
        raise NotFound(
            f"Table '{table.name}' keeps no earlier version. `graphmill versions {table.name}` "
            "lists those that you can name."
        )
    return max(earlier)


def _line(kept: "VersionInfo") -> dict[str, Any]:
    origin = f" of {kept['restored_from']}" if kept["restored_from"] else ""
    state = ["served"] if kept["served"] else []
    faults = {"blocked": kept["blocked"], "damaged": kept["damaged"]}
    state += [f"{fault}: {reason}" for fault, reason in faults.items() if reason]
    return {
        "version": kept["version"],
        "time": when(kept["published_at"]),
        "cause": kept["cause"] + origin,
        "rows": kept["row_count"],
        "state": state,
    }


def _show_diff(summary: dict[str, Any]) -> None:
    kinds = ("added", "removed", "changed", "unchanged")
    counts = ", ".join(f"{summary[kind]:,} {kind}" for kind in kinds)
    say(f"Version {summary['from']['version']} to {summary['to']['version']}: {counts}.")
    for column, changes in summary["groups"].items():
        for event, side in (("merge", "from"), ("split", "into")):
            if (found := changes[f"{event}s"])["count"]:
                say()
                say(f"{counted(found['count'], event)} in {column}")
                _show_some([_regrouping(group, side) for group in found["largest"]])
    for column, movers in summary["movers"].items():
        if movers["rose"] or movers["fell"]:
            say()
            say(
                f"{column} rose in {counted(movers['rose'], 'row')}, and fell in {movers['fell']:,}"
            )
            _show_some(movers["largest"])


def _show_some(examples: list[dict[str, Any]]) -> None:
    if examples:
        show_table(examples)


def _regrouping(group: dict[str, Any], side: str) -> dict[str, Any]:
    parts = [f"{part['id']} ({part['members']:,})" for part in group["parts"]]
    if more := group["part_count"] - len(parts):
        parts.append(f"and {more:,} more")
    return {"id": group["id"], "size": group["size"], side: parts}


def _show_entity(found: "Entity") -> None:
    id, members = found["entity_id"], counted(found["size"], "member")
    if found["status"] == "live":
        say(f"Entity {id} is live, with {members}.")
    elif found["successor"] is None:
        say(f"Entity {id} is retired. None of its members is left.")
    else:
        say(f"Entity {id} is retired. Its successor is {found['successor']}, with {members}.")


def _show_path(found: "Explanation") -> None:
    say(found["message"])
    if edges := found["edges"]:
        # Each edge is listed as it is stored, which may be against the way that the path goes.
        say(" - ".join(found["vertices"]))
        say()
        weighted = any(edge["weight"] is not None for edge in edges)
        show_table(edges, ("src", "label", "dst", *(["weight"] if weighted else [])))
