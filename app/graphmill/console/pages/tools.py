"""The query editor and the explorer."""

from fastapi import APIRouter, Response

from graphmill.console.examples import examples_for, first_row
from graphmill.console.inventory import Inventory
from graphmill.console.rendering import VISIT, Visit

router = APIRouter(prefix="/graphs/{graph}")


@router.get("/query")
def query(graph: str, visit: Visit = VISIT) -> Response:
    examples = examples_for(visit.store, Inventory.of(visit.store, graph))
    return visit.page("query.html", graph, examples=examples)


@router.get("/explore")
def explore(graph: str, visit: Visit = VISIT) -> Response:
    """Unless the address names a vertex, the drawing starts at the first edge."""
    inventory = Inventory.of(visit.store, graph)
    filled = [table.name for table in inventory.of_kind("edge") if table.row_count]
    start = first_row(visit.store, graph, filled[0])["src"] if filled else None
    return visit.page("explore.html", graph, inventory=inventory, start=start)
