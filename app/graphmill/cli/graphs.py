"""`graphmill graph` and `graphmill table`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional

from typer import Argument, Context, Option

from graphmill.cli import progress, shell
from graphmill.cli.display import counted, say, show_fields, show_table, when
from graphmill.cli.importing import errors_with_flags, show_reading
from graphmill.cli.runs import duration, show_started

if TYPE_CHECKING:
    from graphmill.client.records import RunInfo, TableInfo

graph_app = shell.new_group("Create, fill, configure and delete graphs.")
table_app = shell.new_group("List, inspect and delete tables.")

_GRAPH = Argument(..., help="The graph's name.")
_GENERATION = "USER_IDS|AUTO_GENERATED"


@graph_app.command("list", cls=shell.Remote)
def list_graphs() -> None:
    """List the graphs."""
    configs = shell.client().graphs()
    lines = (
        {"name": config["name"]}
        | {kind: [table["label"] for table in config[kind]] for kind in ("vertices", "edges")}
        for config in configs
    )
    shell.answer(configs, lambda _: show_table(lines, empty="No graphs."))


@graph_app.command(cls=shell.Remote)
def create(
    name: str = _GRAPH,
    file: Optional[Path] = Option(None, help="A JSON config. Imports can declare tables too."),
) -> None:
    """Create a graph."""
    graph = shell.client().create_graph(name, **(_config_in(file) if file else {}))
    shell.answer(graph.config(), lambda _: say(f"Created graph {name}."))


@graph_app.command("show", cls=shell.Remote)
def show_graph(name: str = _GRAPH) -> None:
    """Show a graph's config. With --json, `graph update` takes it back."""
    shell.answer(shell.client().graph(name).config(), show_fields)


@graph_app.command(cls=shell.Remote)
def update(name: str = _GRAPH, file: Path = Option(..., help="The whole JSON config.")) -> None:
    """Replace a graph's config. What would lose data is refused."""
    config = shell.client().graph(name).configure(**_config_in(file))
    shell.answer(config, lambda _: say(f"Updated graph {name}."))


@graph_app.command("delete", cls=shell.Remote)
def delete_graph(name: str = _GRAPH, yes: bool = shell.YES) -> None:
    """Delete a graph with all its tables, jobs and runs."""
    shell.confirm(f"Delete graph {name}, with all its tables, jobs and runs?", yes)
    shell.client().graph(name).delete()
    shell.answer({"deleted": name}, lambda _: say(f"Deleted graph {name}."))


@graph_app.command("import", cls=shell.OnGraph)
def import_graph(
    context: Context,
    files: list[Path] = Argument(..., help="Files of vertices and of edges, archives or folders."),
    mode: Optional[str] = Option(None, metavar="append|replace", help="Needed if it has edges."),
    vertex_label: Optional[str] = Option(None, metavar="COLUMN", help="Holds vertices' labels."),
    edge_label: Optional[str] = Option(None, metavar="COLUMN", help="Holds edges' labels."),
    default_vertex_label: Optional[str] = Option(None, metavar="LABEL", help="[default: vertex]"),
    default_edge_label: Optional[str] = Option(None, metavar="LABEL", help="[default: edge]"),
    type_defaults: Optional[bool] = Option(None, help="Give 0, '' or false in place of null."),
    vertex_ids: Optional[str] = Option(None, metavar=_GENERATION, help="[default: USER_IDS]"),
    edge_ids: Optional[str] = Option(None, metavar=_GENERATION, help="By default, a column's."),
    retain_vertex_ids: Optional[bool] = Option(None, help="If not, keys are numbered anew."),
    retain_edge_ids: Optional[bool] = Option(None, help="Whether edges keep an edge_id."),
    partition_vertex_ids: Optional[bool] = Option(None, help="Find vertices only by label#id."),
    partition_edge_ids: Optional[bool] = Option(None, help="Find edges only by label#id."),
    directed: Optional[bool] = Option(None, "--directed/--undirected", help="For new edge labels."),
    read: Optional[list[str]] = Option(
        None, metavar="NAME=VALUE", help="An option for reading files, such as encoding=cp1252."
    ),
    dry_run: Optional[bool] = Option(None, "--dry-run", help="Check it all, but store no rows."),
    wait: bool = Option(True, help="Wait until the tables are served."),
) -> None:
    """Load files whose rows have labels: a table for each label, all together or none.

    The graph is created if it is absent.
    """
    own = ("files", "read", "wait")
    options = {name: value for name, value in context.params.items() if name not in own}
    reading: dict[str, Any] = dict(shell.pairs(read, "--read"))
    reading |= {name: shell.listed([reading[name]]) for name in {"columns", "exclude"} & {*reading}}
    for file in files:
        file.stat()
    with errors_with_flags(options):
        graph = shell.graph(create=True)
        with progress.transfer("Uploading") as on_bytes:
            run = graph.start_load(files, on_bytes=on_bytes, **options | reading)
        if wait:
            shell.answer(progress.follow(run, f"Importing {graph.name}"), _show_import)
        else:
            shell.answer(run.info(), show_started)


@graph_app.command("vertex", cls=shell.OnGraph)
def show_vertex(id: str = Argument(..., help="label#key, or with KEYS_AS_IDS a key.")) -> None:
    """Show a vertex of any label."""
    shell.answer(shell.graph().vertex(id), show_fields)


@graph_app.command("edge", cls=shell.OnGraph)
def show_edge(id: str = Argument(..., help="label#id, or with KEYS_AS_IDS an id.")) -> None:
    """Show an edge by its id."""
    shell.answer(shell.graph().edge(id), show_fields)


@table_app.command("list", cls=shell.OnGraph)
def list_tables() -> None:
    """List a graph's vertex, edge and result tables."""
    shell.answer(shell.graph().tables(), lambda all: show_table(map(_line, all), (), "No tables."))


@table_app.command("show", cls=shell.OnGraph)
def show_one_table(table: str = shell.TABLE) -> None:
    """Show a table's columns, size and version."""
    shell.answer(shell.graph().table(table).info(), show_fields)


@table_app.command("delete", cls=shell.OnGraph)
def delete_table(
    table: str = shell.TABLE,
    property: Optional[str] = Option(None, help="Delete only this property."),
    yes: bool = shell.YES,
) -> None:
    """Delete a vertex or edge table, or one of its properties."""
    graph = shell.graph()
    what = f"table {table}" if property is None else f"property {property} of table {table}"
    shell.confirm(f"Delete {what} of graph {graph.name}, from every version?", yes)
    if property is None:
        graph.table(table).delete()
    else:
        graph.table(table).delete_property(property)
    shell.answer({"deleted": property or table}, lambda _: say(f"Deleted {what}."))


def _show_import(run: "RunInfo") -> None:
    report = run["summary"]
    tables = report.get("planned_tables", report["tables"])
    place = f"{counted(len(tables), 'table')} of graph {run['graph']}"
    if "planned_tables" in report:
        say(f"An import would load {place}.")
    else:
        say(f"Loaded {counted(report['rows_loaded'], 'row')} into {place} in {duration(run)}.")
    show_table(
        {"table": name, "rows": rows, "ids": report["id_strategies"].get(name)}
        for name, rows in tables.items()
    )
    show_reading(run, {})


def _config_in(file: Path) -> dict[str, Any]:
    return {part: value for part, value in shell.read_object(file).items() if part != "name"}


def _line(table: "TableInfo") -> dict[str, Any]:
    return {
        "name": table["name"],
        "kind": table["kind"],
        "rows": table["row_count"],
        "version": table["version"],
        "published": when(table["published_at"]),
        "columns": [*table["id_fields"], *(column["name"] for column in table["columns"])],
    }
