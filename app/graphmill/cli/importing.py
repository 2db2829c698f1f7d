"""`graphmill import` and `graphmill write`."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional

from typer import Argument, Option

from graphmill.cli import progress, shell
from graphmill.cli.display import counted, say
from graphmill.cli.runs import duration, show_started
from graphmill.errors import GraphmillError, Invalid, choices, quoted

if TYPE_CHECKING:
    from graphmill.client.records import RunInfo, TableInfo

_STDIN = Path("-")
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "pipes", " ": "spaces"}
_WRITES = ("vertices", "edges", "delete_vertices", "delete_edges")
# Text in quotes is the user's own, and is passed over.
_API_OPTION = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*")|\b([a-z_]+)=(\w+|[.,](?= or )|,$)?""")
_NEGATIONS = {"header": "--no-header", "directed": "--undirected", "unique": "--no-unique"}
_IDEMPOTENCY_KEY = Option(None, help="A repeat with the same key changes nothing.")


def import_files(
    files: list[Path] = Argument(
        ..., help="CSV, TSV or Parquet files, or folders; - is standard input."
    ),
    table: Optional[str] = Option(None, "--table", "-t", help="By default, the file's name."),
    mode: Optional[str] = Option(
        None, metavar="append|replace", help="Needed if an edge table has rows."
    ),
    kind: Optional[str] = Option(
        None, metavar="edges|vertices", help="What a new table holds.  [default: edges]"
    ),
    src: Optional[str] = Option(None, metavar="COLUMN", help="Edges' sources: a name or place."),
    dst: Optional[str] = Option(None, metavar="COLUMN", help="Edges' targets: a name or place."),
    key: Optional[str] = Option(None, metavar="COLUMN", help="Vertices' keys: a name or place."),
    source: Optional[str] = Option(None, metavar="LABEL", help="A new table's source label."),
    target: Optional[str] = Option(None, metavar="LABEL", help="A new table's target label."),
    directed: Optional[bool] = Option(None, "--directed/--undirected", help="For a new table."),
    unique: Optional[bool] = Option(None, help="Whether a new table has one edge for each pair."),
    key_type: Optional[str] = Option(None, metavar="int64|string", help="For new labels."),
    columns: Optional[list[str]] = Option(None, metavar="A,B", help="Load only these properties."),
    format: Optional[str] = Option(None, metavar="csv|tsv|parquet", help="If the name is no help."),
    filename: Optional[str] = Option(None, help="A name that tells format and compression."),
    separator: Optional[str] = Option(None, help="A character, or tab or space."),
    header: Optional[bool] = Option(None, help="Whether column names come first."),
    decimal: Optional[str] = Option(None, metavar=".|,", help="The decimal mark."),
    date_order: Optional[str] = Option(None, metavar="dmy|mdy", help="How to read 01/02/2022."),
    on_error: Optional[str] = Option(
        None, metavar="fail|skip", help="What a bad row does.  [default: fail]"
    ),
    allow_empty: bool = Option(False, "--allow-empty", help="Let a replace empty the table."),
    idempotency_key: Optional[str] = _IDEMPOTENCY_KEY,
    wait: bool = Option(True, help="Wait until the rows are served."),
) -> None:
    """Load files into a table, as one version.

    The graph and the table are created if they are absent.
    """
    options: dict[str, Any] = {
        "mode": mode,
        "kind": kind,
        "src": src,
        "dst": dst,
        "key": key,
        "source": source,
        "target": target,
        "directed": directed,
        "unique": unique,
        "key_type": key_type,
        "columns": shell.listed(columns) or None,
        "format": format,
        "filename": filename,
        "separator": separator,
        "header": header,
        "decimal": decimal,
        "date_order": date_order,
        "on_error": on_error,
        "allow_empty": allow_empty or None,
    }
    piped = list(files) == [_STDIN]
    for file in () if piped else files:
        file.stat()
    name = table or _table_for(files)
    into = shell.graph(create=True).table(name)
    try:
        with progress.transfer("Uploading") as on_bytes:
            body = sys.stdin.buffer if piped else files
            run = into.start_load(
                body, on_bytes=on_bytes, idempotency_key=idempotency_key, **options
            )
        if not wait:
            return shell.answer(run.info(), show_started)
        ended = progress.follow(run, f"Importing {name}")
    except GraphmillError as error:
        reworded = GraphmillError(_with_flags(error.message, options))
        reworded.code = error.code
        raise reworded from error
    shell.answer(ended, lambda _: _show_report(ended, into.info()))


def write(
    file: Path = Argument(..., help="A JSON batch; - is standard input."),
    idempotency_key: Optional[str] = _IDEMPOTENCY_KEY,
) -> None:
    """Write and delete a few vertices and edges, all or none."""
    batch = shell.read_object(file)
    for name, items in batch.items():
        if name not in _WRITES:
            raise Invalid(f"A batch has no {quoted(name)}. {choices(name, _WRITES)}")
        if not isinstance(items, list):
            raise Invalid(f"'{name}' must be a JSON list.")
    written = shell.graph().write(**batch, idempotency_key=idempotency_key)
    shell.answer(written, lambda _: say(f"Changed: {', '.join(written['tables']) or 'nothing'}."))


def _table_for(files: list[Path]) -> str:
    if len(files) > 1 or files[0] == _STDIN:
        raise Invalid("Name the table to load with --table.")
    stem = files[0].absolute().name.lstrip(".").partition(".")[0]
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", stem)
    if not name.strip("_"):
        raise Invalid(f"{quoted(stem)} makes no table name. Give one with --table.")
    return name if re.match("[A-Za-z_]", name) else f"_{name}"


def _with_flags(message: str, options: dict[str, Any]) -> str:
    """The server names options as a URL has them: `mode=append` becomes `--mode append`."""

    def flag(found: re.Match[str]) -> str:
        name, value = found.groups()
        if name not in options:
            return found[0]
        spelled = f"--{name.replace('_', '-')}"
        if value == "false":
            return _NEGATIONS.get(name, found[0])
        return spelled if value in (None, "true") else f"{spelled} {value}"

    return _API_OPTION.sub(flag, message)


def _show_report(run: "RunInfo", table: "TableInfo") -> None:
    report = run["summary"]
    say(
        f"Loaded {counted(report['rows_loaded'], 'row')} into table {run['table']} of graph "
        f"{run['graph']} in {duration(run)} (version {run['version']})."
    )
    for reading in dict.fromkeys(map(_reading, report["files"])):
        say(reading)
    renamed = [f"{old} to {new}" for old, new in report["renamed_columns"].items()]
    for title, names in {
        "Properties": [f"{column['name']} ({column['type']})" for column in table["columns"]],
        "Columns not loaded": report["ignored_columns"],
        "Columns missing from the file": report["missing_columns"],
        "Columns renamed": renamed,
    }.items():
        if names:
            say(f"{title}: {', '.join(names)}.")
    empty, bad = report["rows_with_empty_end"], report["bad_rows_skipped"]
    if empty:
        say(f"Set aside {counted(empty, 'row')} with an empty key.")
    if bad:
        say(f"Set aside {counted(bad, 'bad row')}.")
    if empty or bad:
        say(f"To see them: graphmill runs rejected {run['id']} rejected.csv")


def _reading(file: dict[str, Any]) -> str:
    form = "Parquet"
    if (separator := file["separator"]) is not None:
        header = "a header" if file["header"] else "no header"
        form = f"text with {_SEPARATORS.get(separator, repr(separator))} and {header}"
    roles = ", ".join(f"{role} from '{column}'" for role, column in file["roles"].items())
    return f"Read as {form}: {roles}."
