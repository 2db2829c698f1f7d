"""A table's source: its refreshes, and its editor."""

from fastapi import APIRouter, Response

from graphmill.catalog.paging import Paging
from graphmill.console.inventory import Inventory
from graphmill.console.pages.runs import CURSOR, RUNS_IN_PAGE
from graphmill.console.rendering import VISIT, Visit
from graphmill.sources.definition import SourceDefinition
from graphmill.sources.sources import list_loaded_files, list_refreshes, read_source

router = APIRouter(prefix="/graphs/{graph}")

_FILES = 8


@router.get("/new-source")
@router.get("/sources/{table}/edit")
def edit_source(graph: str, table: str = "", visit: Visit = VISIT) -> Response:
    visit.principal.require("writer")
    inventory = Inventory.of(visit.store, graph)
    is_saved = any(each.table == table for each in inventory.sources)
    return visit.page(
        "source_editor.html", graph, inventory=inventory, table=table, is_saved=is_saved
    )


@router.get("/sources/{table}")
def source(graph: str, table: str, cursor: str | None = CURSOR, visit: Visit = VISIT) -> Response:
    store = visit.store
    found = read_source(store, graph, table)
    definition = found.dict(include=set(SourceDefinition.__fields__))
    return visit.page(
        "source.html",
        graph,
        source=found,
        toggled=definition | {"paused": not found.paused},
        table=Inventory.of(store, graph).tables.get(table),
        runs=list_refreshes(store, graph, table, Paging(limit=RUNS_IN_PAGE, cursor=cursor)),
        files=list_loaded_files(store, graph, table, Paging(limit=_FILES)),
    )
