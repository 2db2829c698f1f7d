"""Graphs, their configs and their tables."""

from functools import partial

from fastapi import Depends, Path, Response

from graphmill.access.keys import Principal
from graphmill.api.routes.rows import Row
from graphmill.api.routing import Json, admin, from_query, get_store, new_router, reader, writer
from graphmill.catalog.paging import Page, Paging
from graphmill.datatypes import INT64_MAX
from graphmill.graphs import graphs, tables
from graphmill.graphs.config import GraphConfig
from graphmill.graphs.tables import Table, TableVersion
from graphmill.jobs.jobs import recheck_jobs
from graphmill.jobs.pipelines import restore_version
from graphmill.query.elements import find_edge, find_vertex
from graphmill.tables.store import Store

router = new_router("Graphs")

_TABLE = "/graphs/{graph}/tables/{table}"
_STORE, _PAGING = Depends(get_store), from_query(Paging)
_READER, _WRITER, _ADMIN = [Depends(reader)], [Depends(writer)], [Depends(admin)]


@router.post("/graphs", status_code=201, response_model=GraphConfig)
def create_graph(
    config: GraphConfig, principal: Principal = Depends(admin), store: Store = _STORE
) -> Response:
    """Only `name` is needed, since imports can declare the tables."""
    principal.require("admin", config.name)
    return Json(graphs.create_graph(store, config), 201)


@router.get("/graphs", response_model=Page[GraphConfig])
def list_graphs(
    paging: Paging = _PAGING, principal: Principal = Depends(reader), store: Store = _STORE
) -> Response:
    """The graphs that the key reaches."""
    return Json(graphs.list_graphs(store, paging, principal.graphs))


@router.get("/graphs/{graph}", response_model=GraphConfig, dependencies=_READER)
def get_graph(graph: str, store: Store = _STORE) -> Response:
    """The config, with the tables that imports have declared."""
    return Json(graphs.read_graph(store, graph))


@router.put("/graphs/{graph}", response_model=GraphConfig, dependencies=_ADMIN)
def update_graph(graph: str, config: GraphConfig, store: Store = _STORE) -> Response:
    """Add tables and properties, or widen types. What would lose data or break a job is a 409."""
    check_jobs = partial(recheck_jobs, settings=store.settings)
    return Json(graphs.update_graph(store, graph, config, check_jobs))


@router.delete("/graphs/{graph}", status_code=204, response_class=Response, dependencies=_ADMIN)
def delete_graph(graph: str, store: Store = _STORE) -> None:
    """Delete the graph with all its tables, jobs and runs."""
    graphs.delete_graph(store, graph)


@router.get("/graphs/{graph}/vertices/{id:text}", response_model=Row, dependencies=_READER)
def get_vertex(graph: str, id: str, store: Store = _STORE) -> Response:
    """A vertex of any label, by `label#key` or, with `KEYS_AS_IDS`, by its bare key."""
    return Json(find_vertex(store, graph, id))


@router.get("/graphs/{graph}/edges/{id:text}", response_model=Row, dependencies=_READER)
def get_edge(graph: str, id: str, store: Store = _STORE) -> Response:
    """An edge that has kept its id, by `label#id` or, with `KEYS_AS_IDS`, by its bare id."""
    return Json(find_edge(store, graph, id))


@router.get("/graphs/{graph}/tables", response_model=Page[Table], dependencies=_READER)
def list_tables(graph: str, paging: Paging = _PAGING, store: Store = _STORE) -> Response:
    """Vertex, edge and result tables."""
    return Json(tables.list_tables(store, graph, paging))


@router.get(_TABLE, response_model=Table, dependencies=_READER)
def get_table(graph: str, table: str, store: Store = _STORE) -> Response:
    """A table's columns, size and served version."""
    return Json(tables.read_table(store, graph, table))


@router.delete(_TABLE, status_code=204, response_class=Response, dependencies=_ADMIN)
def delete_table(graph: str, table: str, store: Store = _STORE) -> None:
    """Delete a vertex or edge table with all its versions, unless a job or edge table uses it."""
    tables.delete_table(store, graph, table)


@router.delete(
    f"{_TABLE}/properties/{{name:path}}",
    status_code=204,
    response_class=Response,
    dependencies=_ADMIN,
)
def delete_property(graph: str, table: str, name: str, store: Store = _STORE) -> None:
    """Delete a property from the config and from every kept version."""
    tables.delete_property(store, graph, table, name)


@router.get(f"{_TABLE}/versions", response_model=Page[TableVersion], dependencies=_READER)
def list_versions(
    graph: str, table: str, paging: Paging = _PAGING, store: Store = _STORE
) -> Response:
    """The kept versions, newest first."""
    return Json(tables.list_versions(store, graph, table, paging))


@router.post(f"{_TABLE}/versions/{{version}}/restore", response_model=Table, dependencies=_WRITER)
def restore(
    graph: str, table: str, version: int = Path(..., ge=1, le=INT64_MAX), store: Store = _STORE
) -> Response:
    """Serve a kept version again, or release a blocked one. It becomes a new version."""
    restore_version(store, graph, table, version)
    return Json(tables.read_table(store, graph, table))
