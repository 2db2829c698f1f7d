"""`graphmill top`, `get`, `rows`, `query` and `export`."""

import sys
from collections.abc import Callable
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional

from typer import Argument, Option

from graphmill.cli import progress, shell
from graphmill.cli.display import cell, in_bytes, note, say, show_rows
from graphmill.errors import Invalid, NotFound, choices, quoted

if TYPE_CHECKING:
    from graphmill.client import Table
    from graphmill.client.downloads import Download

VERSION = Option(None, min=1, metavar="N", help="A kept version; by default the served one.")
FORMAT = Option(None, metavar="csv|xlsx|jsonl|parquet|arrow", help="By default, the file's ending.")

_MATCH = Option(None, "--match", "-m", metavar="FIELD=VALUE", help="Only rows with this value.")
_FILTER = Option(None, metavar="EXPRESSION", help="Only rows that pass, such as 'score > 0.5'.")
_ORDER = Option(None, metavar="FIELDS", help="Such as -score,id; a minus sorts falling.")
_STDOUT = Path("-")


def top(
    table: str = shell.TABLE,
    by: Optional[str] = Option(
        None, metavar="COLUMN", help="By default, score or the only number."
    ),
    limit: int = Option(10, "--limit", "-n", min=1, help="How many."),
    match: Optional[list[str]] = _MATCH,
    filter: Optional[str] = _FILTER,
    version: Optional[int] = VERSION,
) -> None:
    """Show the rows that are highest in a column."""
    source = shell.graph().table(table).at(version)
    terms = shell.pairs(match, "--match")
    shell.answer(source.top(limit, by or _ranked(source), match=terms, filter=filter), show_rows)


def get(
    table: str = shell.TABLE,
    ids: list[str] = Argument(..., help="label#key, or bare keys. Put -- before a negative one."),
    version: Optional[int] = VERSION,
) -> None:
    """Show vertices' rows; in an edge table, their out-edges."""
    found = shell.graph().table(table).at(version).lookup(ids)
    rows = [row for rows in found if rows for row in (rows if isinstance(rows, list) else [rows])]
    absent = [quoted(id) for id, rows in zip(ids, found) if rows is None]
    shell.answer(found, lambda _: None if absent and not rows else show_rows(rows))
    if absent:
        raise NotFound(f"Table '{table}' has no row for {', '.join(absent)}.")


def rows(
    table: str = shell.TABLE,
    match: Optional[list[str]] = _MATCH,
    filter: Optional[str] = _FILTER,
    order: Optional[str] = _ORDER,
    limit: int = Option(20, "--limit", "-n", min=1, help="How many."),
    version: Optional[int] = VERSION,
) -> None:
    """Show the first rows that match."""
    source, terms = shell.graph().table(table).at(version), shell.pairs(match, "--match")
    found = list(source.rows(terms, filter=filter, order=order, limit=limit + 1))
    shell.answer(found[:limit], show_rows)
    if len(found) > limit:
        note("There are more rows. Raise --limit, or use `graphmill export`.")


def query(
    traversal: str = Argument(..., help="It may leave out g(...) and start at V or E."),
    bind: Optional[list[str]] = Option(None, metavar="NAME=TEXT", help="The text for a $NAME."),
    bind_json: Optional[list[str]] = Option(
        None, metavar="NAME=JSON", help="The number or boolean for a $NAME."
    ),
    limit: Optional[int] = Option(None, "--limit", "-n", min=1, help="By default, all."),
) -> None:
    """Run a traversal, such as 'V("user#7").out("knows")'."""
    bindings: dict[str, Any] = dict(shell.pairs(bind, "--bind"))
    for name, text in shell.pairs(bind_json, "--bind-json").items():
        bindings[name] = shell.parse_json(text, quoted(text))
    if traversal.lstrip().startswith(("V(", "E(")):
        traversal = f'g("{shell.graph().name}").{traversal.lstrip()}'
    wanted = limit and limit + 1
    found = list(islice(shell.client().iter_query(traversal, bindings, page=wanted), wanted))
    shell.answer(found[:limit], _show_items)
    if limit and len(found) > limit:
        note("There is more. Raise --limit, or leave it out.")


def export(
    table: str = shell.TABLE,
    file: Path = Argument(_STDOUT, help="By default, standard output.", show_default=False),
    format: Optional[str] = FORMAT,
    match: Optional[list[str]] = _MATCH,
    filter: Optional[str] = _FILTER,
    order: Optional[str] = _ORDER,
    version: Optional[int] = VERSION,
) -> None:
    """Write a table to a CSV, xlsx, JSON Lines, Parquet or Arrow file."""
    source, terms = shell.graph().table(table).at(version), shell.pairs(match, "--match")
    save(source.export, file, format, match=terms, filter=filter, order=order)


def save(export: Callable[..., "Download"], file: Path, format: str | None, **choice: Any) -> None:
    """Run one of the client's exports into a file or, for `-`, a pipe."""
    if file == _STDOUT:
        if sys.stdout.isatty():
            raise Invalid("Name a file to write, or send the output to a pipe.")
        export(sys.stdout.buffer, format or ("jsonl" if shell.wants_json() else "csv"), **choice)
        return sys.stdout.buffer.flush()
    with progress.transfer(f"Writing {file}") as on_bytes:
        saved = export(file, format, on_bytes=on_bytes, **choice)
    span = f"{saved.from_version} to {saved.version}" if saved.from_version else saved.version
    message = f"Wrote {in_bytes(saved.size)} to {file} (version {span})."
    shell.answer({"file": file, **asdict(saved)}, lambda _: say(message))


def _ranked(table: "Table") -> str:
    columns = table.info()["columns"]
    numbers = [c["name"] for c in columns if c["type"] in ("int64", "double")]
    if "score" not in numbers and len(numbers) != 1:
        names = [column["name"] for column in columns]
        raise Invalid(f"Name the column to rank with --by. {choices('', numbers or names)}")
    return "score" if "score" in numbers else numbers[0]


def _show_items(items: list[Any]) -> None:
    if all(isinstance(item, dict) and "label" in item for item in items):
        return show_rows(items)
    for item in items:
        say(cell(item))
