"""The options that say what a job computes, and the definition that they make."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from typer import Option

from graphmill.cli import shell
from graphmill.cli.algorithms import find_algorithm, read_parameters
from graphmill.errors import Invalid, choices

if TYPE_CHECKING:
    from graphmill.client import Graph

EDGES = Option(
    None, "--edges", "-e", metavar="A,B", help="Needed if there are several edge tables."
)
WEIGHT = Option(None, "--weight", "-w", metavar="PROPERTY", help="The edges' weight.")
DEFAULT_WEIGHT = Option(None, metavar="NUMBER", help="Stands in for a null weight.")
FILTER = Option(None, metavar="EXPRESSION", help="Use only the edges that pass.")
DIRECTION = Option(None, metavar="natural|reverse|undirected", help="How edges are followed.")
PARAMETERS = Option(
    None, "--param", "-p", metavar="NAME=VALUE", help="See `graphmill algorithms NAME`."
)
SOURCE = Option(None, metavar="ID", help="Short for sourceIdLabel and sourceIdValue.")
INCLUDE = Option(None, metavar="A,B", help="Vertex properties for the result to carry.")
ENGINE = Option(None, help="By default, the algorithm's first.")


@dataclass(frozen=True)
class TaskOptions:
    """None leaves a part as it was, and an empty text clears it."""

    edges: list[str] | None
    weight: str | None
    default_weight: str | None
    filter: str | None
    direction: str | None
    parameters: list[str] | None
    source: str | None
    include: list[str] | None
    engine: str | None

    def apply(self, graph: "Graph", definition: dict[str, Any]) -> dict[str, Any]:
        if "algorithm" not in definition:
            return definition
        edge_sets = self._edge_sets(graph, definition.get("edge_sets") or [])
        texts = dict(shell.pairs(self.parameters, "--param"))
        if self.source is not None:
            label, mark, key = self.source.partition("#")
            if not mark:
                label, key = _label_of(graph, edge_sets[0]["label"], label), label
            texts |= {"sourceIdLabel": label, "sourceIdValue": key}
        changes: dict[str, Any] = {"edge_sets": edge_sets, **changed(engine=self.engine)}
        if texts:
            read = read_parameters(find_algorithm(definition["algorithm"]), texts)
            merged = (definition.get("parameters", {}) | read).items()
            changes["parameters"] = {name: value for name, value in merged if value is not None}
        if self.include:
            changes["include"] = shell.listed(self.include)
        return definition | changes

    def _edge_sets(self, graph: "Graph", before: list[Any]) -> list[dict[str, Any]]:
        sets = [entry if isinstance(entry, dict) else {"label": entry} for entry in before]
        if labels := shell.listed(self.edges):
            kept = {entry.get("label"): entry for entry in sets}
            sets = [kept.get(label, {"label": label}) for label in labels]
        changes = changed(weight=self.weight, filter=self.filter, direction=self.direction)
        if (text := self.default_weight) is not None:
            changes["default_weight"] = shell.parse_json(text, "--default-weight") if text else None
        return [entry | changes for entry in sets or [{"label": _only_edge_table(graph)}]]


def changed(**options: str | None) -> dict[str, Any]:
    """The options that were given, with None for those given empty."""
    return {name: text or None for name, text in options.items() if text is not None}


def _label_of(graph: "Graph", edges: str, key: str) -> str:
    """The label at which those edges start or, if there are several, the one that has the key."""
    labels = {t["source"] for t in graph.tables() if edges in (t["name"], t["label"])} - {None}
    return str(labels.pop() if len(labels) == 1 else graph.vertex(key)["id"].partition("#")[0])


def _only_edge_table(graph: "Graph") -> str:
    names = sorted({table["label"] for table in graph.tables() if table["kind"] == "edge"})
    if len(names) != 1:
        raise Invalid(f"Name the edge tables to use with --edges. {choices('', names)}")
    return names[0]
