"""`graphmill import` and `graphmill write`."""

import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional

from typer import Argument, Option

from graphmill.cli import progress, shell
from graphmill.cli.display import counted, say, show_table
from graphmill.cli.runs import duration, show_started
from graphmill.errors import GraphmillError, Invalid, NotFound, choices, quoted

if TYPE_CHECKING:
    from graphmill.client import Graph
    from graphmill.client.records import RunInfo, TableInfo

_STDIN = Path("-")
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "pipes", " ": "spaces"}
_FORMATS = {
    "parquet": "Parquet",
    "arrow": "Arrow",
    "jsonl": "JSON Lines",
    "xlsx": "a workbook",
    "graphml": "GraphML",
    "mtx": "Matrix Market",
    "dimacs": "DIMACS",
}
_WRITES = ("vertices", "edges", "delete_vertices", "delete_edges")
# Text in quotes is the user's own, and is passed over.
_API_OPTION = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*")|\b([a-z_]+)=(\w+|[.,](?= or )|,$)?""")
_FORMAT = Option(None, help=f"If the file does not tell: csv, tsv, {', '.join(_FORMATS)}.")
_IDEMPOTENCY_KEY = Option(None, help="A repeat with the same key changes nothing.")


def import_files(
    files: list[Path] = Argument(..., help="Files, archives or folders; - is standard input."),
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
    exclude: Optional[list[str]] = Option(None, metavar="A,B", help="Load all but these."),
    format: Optional[str] = _FORMAT,
    encoding: Optional[str] = Option(None, help="For text that is not UTF-8, such as cp1252."),
    sheet: Optional[str] = Option(None, help="The sheet, in a workbook that has several."),
    filename: Optional[str] = Option(None, help="A name that tells format and compression."),
    separator: Optional[str] = Option(None, help="A character, or tab or space."),
    header: Optional[bool] = Option(None, help="Whether column names come first."),
    decimal: Optional[str] = Option(None, metavar=".|,", help="The decimal mark."),
    date_order: Optional[str] = Option(None, metavar="dmy|mdy", help="How to read 01/02/2022."),
    serial_dates: Optional[bool] = Option(None, help="Whether a date may be a number like 44592."),
    on_error: Optional[str] = Option(
        None, metavar="fail|skip", help="What a bad row does.  [default: fail]"
    ),
    allow_empty: bool = Option(False, "--allow-empty", help="Let a replace empty the table."),
    dry_run: bool = Option(False, "--dry-run", help="Only show how the files would be read."),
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
        "exclude": shell.listed(exclude) or None,
        "format": format,
        "encoding": encoding,
        "sheet": sheet,
        "filename": filename,
        "separator": separator,
        "header": header,
        "decimal": decimal,
        "date_order": date_order,
        "serial_dates": serial_dates,
        "on_error": on_error,
        "allow_empty": allow_empty or None,
    }
    piped = list(files) == [_STDIN]
    for file in () if piped else files:
        file.stat()
    name = table or _table_for(files)
    body = sys.stdin.buffer if piped else files
    with errors_with_flags(options):
        if dry_run:
            return _answer_preview(
                _graph_to_be().table(name).preview_load(body, **options), options
            )
        into = shell.graph(create=True).table(name)
        with progress.transfer("Uploading") as on_bytes:
            run = into.start_load(
                body, on_bytes=on_bytes, idempotency_key=idempotency_key, **options
            )
        if not wait:
            return shell.answer(run.info(), show_started)
        ended = progress.follow(run, f"Importing {name}")
    shell.answer(ended, lambda _: show_report(ended, into.info()))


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


@contextmanager
def errors_with_flags(options: Mapping[str, Any]) -> Iterator[None]:
    """Errors name these options as the command line spells them."""
    try:
        yield
    except GraphmillError as error:
        reworded = GraphmillError(_with_flags(error.message, options))
        reworded.code = error.code
        raise reworded from error


def show_report(run: "RunInfo", table: "TableInfo") -> None:
    report = run["summary"]
    say(
        f"Loaded {counted(report['rows_loaded'], 'row')} into table {run['table']} of graph "
        f"{run['graph']} in {duration(run)} (version {run['version']})."
    )
    show_reading(run, {column["name"]: column["type"] for column in table["columns"]})


def show_reading(run: "RunInfo", properties: Mapping[str, str]) -> None:
    """How an import read its files, and what it set aside."""
    _show_files(report := run["summary"], properties)
    empty, bad = report["rows_with_empty_end"], report["bad_rows_skipped"]
    if empty:
        say(f"Set aside {counted(empty, 'row')} with an empty key.")
    if bad:
        say(f"Set aside {counted(bad, 'bad row')}.")
    if empty or bad:
        say(f"To see them: graphmill runs rejected {run['id']} rejected.csv")


def _graph_to_be() -> "Graph":
    """The graph that an import would fill, without creating it."""
    try:
        return shell.graph()
    except NotFound:
        return shell.client().graph(shell.DEFAULT_GRAPH)


def _table_for(files: list[Path]) -> str:
    if len(files) > 1 or files[0] == _STDIN:
        raise Invalid("Name the table to load with --table.")
    stem = files[0].absolute().name.lstrip(".").partition(".")[0]
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", stem)
    if not name.strip("_"):
        raise Invalid(f"{quoted(stem)} makes no table name. Give one with --table.")
    return name if re.match("[A-Za-z_]", name) else f"_{name}"


def _with_flags(message: str, options: Mapping[str, Any]) -> str:
    """The server names options as a URL has them: `mode=append` becomes `--mode append`."""

    def flag(found: re.Match[str]) -> str:
        name, value = found.groups()
        if name not in options:
            return found[0]
        spelled = name.replace("_", "-")
        if value == "false":
            return "--undirected" if name == "directed" else f"--no-{spelled}"
        return f"--{spelled}" if value in (None, "true") else f"--{spelled} {value}"

    return _API_OPTION.sub(flag, message)


def _answer_preview(preview: dict[str, Any], options: Mapping[str, Any]) -> None:
    """It fails where the import would."""
    if preview["problem"]:
        raise Invalid(preview["problem"])
    shell.answer(preview, _show_preview)
    if (bad := preview["report"]["bad_rows_skipped"]) and options["on_error"] != "skip":
        raise Invalid(f"The import would fail on {counted(bad, 'bad row')}, unless on_error=skip.")


def _show_preview(preview: dict[str, Any]) -> None:
    report, which = preview["report"], "the first " if preview["partial"] else ""
    say(f"Tried {which}{counted(report['rows_read'], 'row')}, and stored nothing.")
    _show_files(report, preview["properties"])
    say(f"Keys: {', '.join(map(_typed, preview['key_types'].items()))}.")
    say()
    show_table(preview["rows"])
    if rejected := report["rows_with_empty_end"] + report["bad_rows_skipped"]:
        say()
        say(f"{counted(rejected, 'row')} cannot be loaded:")
        show_table(preview["rejected"])


def _show_files(report: dict[str, Any], properties: Mapping[str, str]) -> None:
    for reading in dict.fromkeys(map(_reading, report["files"])):
        say(reading)
    for title, names in {
        "Properties": list(map(_typed, properties.items())),
        "Columns not loaded": report["ignored_columns"],
        "Columns missing from the file": report["missing_columns"],
        "Columns renamed": [f"{old} to {new}" for old, new in report["renamed_columns"].items()],
    }.items():
        if names:
            say(f"{title}: {', '.join(names)}.")
    for text in report["notes"]:
        say(text)


def _typed(item: tuple[str, str]) -> str:
    return "{} ({})".format(*item)


def _reading(file: dict[str, Any]) -> str:
    form = _FORMATS.get(file["format"])
    if (separator := file["separator"]) is not None:
        header = "a header" if file["header"] else "no header"
        form = f"text with {_SEPARATORS.get(separator, repr(separator))} and {header}"
    if (separator or file["format"] == "xlsx") and file["skipped_lines"]:
        form = f"{form}, from line {file['skipped_lines'] + 1}"
    roles = ", ".join(f"{role} from '{column}'" for role, column in file["roles"].items())
    return f"Read as {form}: {roles}."
