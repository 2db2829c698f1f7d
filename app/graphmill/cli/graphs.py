"""`graphmill graph` and `graphmill table`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional

from typer import Argument, Option

from graphmill.cli import shell
from graphmill.cli.display import say, show_fields, show_table, when

if TYPE_CHECKING:
    from graphmill.client.records import TableInfo

graph_app = shell.new_group("Create, configure and delete graphs.")
table_app = shell.new_group("List, inspect and delete tables.")

_GRAPH = Argument(..., help="The graph's name.")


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
