"""A graph's data: its schema, its tables, and putting files into them."""

from fastapi import APIRouter, Response

from graphmill.console.diagram import draw_schema
from graphmill.console.inventory import Inventory
from graphmill.console.rendering import VISIT, Visit
from graphmill.graphs.graphs import read_graph
from graphmill.imports.previews import MAX_PREVIEW_BYTES

router = APIRouter(prefix="/graphs/{graph}")


@router.get("")
def data(graph: str, visit: Visit = VISIT) -> Response:
    inventory = Inventory.of(visit.store, graph)
    diagram = draw_schema(inventory.of_kind("vertex"), inventory.of_kind("edge"))
    return visit.page("graph.html", graph, inventory=inventory, diagram=diagram)


@router.get("/schema")
def schema(graph: str, visit: Visit = VISIT) -> Response:
    visit.principal.require("admin")
    return visit.page("schema.html", graph, config=read_graph(visit.store, graph))


@router.get("/import")
def import_file(graph: str, table: str = "", visit: Visit = VISIT) -> Response:
    visit.principal.require("writer")
    inventory = Inventory.of(visit.store, graph)
    return visit.page(
        "import.html", graph, inventory=inventory, chosen=table, preview_bytes=MAX_PREVIEW_BYTES
    )
