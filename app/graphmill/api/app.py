"""Assembles the web application."""

from importlib.metadata import version

from fastapi import FastAPI, Response
from fastapi_offline import FastAPIOffline

from graphmill.access.keys import Keys
from graphmill.api import metrics
from graphmill.api.problems import handle_errors
from graphmill.api.routes import (
    diffs,
    entities,
    explanations,
    graphs,
    instance,
    jobs,
    keys,
    loading,
    previews,
    query,
    removals,
    rows,
    runs,
    sdk,
    sources,
    views,
    webhooks,
)
from graphmill.api.routing import Json
from graphmill.tables.store import Store

_ROUTERS = [
    graphs.router,
    loading.router,
    previews.router,
    sources.router,
    removals.router,
    jobs.router,
    runs.router,
    rows.router,
    query.router,
    diffs.router,
    entities.router,
    explanations.router,
    views.router,
    keys.router,
    webhooks.router,
    instance.router,
]
_DESCRIPTION = """Load a graph, run algorithms on it by hand or on a schedule, and query each
vertex's result. Every route under `/api/v1` needs an access key: press **Authorize**."""


def create_app(store: Store) -> FastAPI:
    app: FastAPI = FastAPIOffline(
        title="Graphmill", version=version("graphmill"), description=_DESCRIPTION, redoc_url=None
    )
    app.state.store, app.state.keys, app.state.stopping = store, Keys(store), False
    handle_errors(app)
    app.add_middleware(metrics.RequestTimer)
    for router in _ROUTERS:
        app.include_router(router, prefix="/api/v1")
    app.include_router(sdk.router)
    app.include_router(metrics.router)

    @app.get("/healthz", tags=["Instance"], operation_id="health", response_model=dict[str, str])
    def health() -> Response:
        """Answers once the service is ready and can read its catalog. It needs no key."""
        store.catalog.clock()
        return Json({"status": "ok"})

    return app
