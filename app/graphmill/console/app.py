"""Assembles the console, and mounts it beside the API."""

import re
from pathlib import Path
from urllib.parse import urlencode

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import Scope

from graphmill.access.sessions import Sessions
from graphmill.console.addresses import ROOT
from graphmill.console.pages import graphs, jobs, overview, runs, signing, sources, tables, tools
from graphmill.console.rendering import Visit, render
from graphmill.errors import GraphmillError, Unauthorized

# Such a remedy is no use to someone in a browser.
_API_ADVICE = re.compile(r" GET [./\w]+ lists [\w ']+\.$")


class _Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        """Browsers ask whether each file has changed, so an upgrade never mixes old and new."""
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"
        return response


def mount_console(app: FastAPI) -> None:
    console = FastAPI(openapi_url=None)
    console.state = app.state
    for pages in (overview, graphs, tables, sources, jobs, runs, tools):
        console.include_router(pages.router)
    console.include_router(signing.router)
    console.mount("/static", _Assets(directory=Path(__file__).parent / "static"))
    for kind in (GraphmillError, RequestValidationError, HTTPException, Exception):
        console.add_exception_handler(kind, _show_problem)
    # The session's routes answer in JSON, as the API does.
    app.include_router(signing.session_router, prefix=ROOT, include_in_schema=False)
    app.mount(ROOT, console)
    app.add_route("/", RedirectResponse(f"{ROOT}/"), ["GET"], include_in_schema=False)


def sign_in_link(app: FastAPI, url: str) -> str:
    """The token is in the fragment, which browsers keep out of requests and so out of logs."""
    token = Sessions(app.state.store.catalog, app.state.keys).new_link()
    return f"{url}{ROOT}/sign-in#{token}"


def _show_problem(request: Request, error: Exception) -> Response:
    if isinstance(error, Unauthorized):
        page = request.scope["raw_path"].decode("latin-1")
        query = request.scope["query_string"].decode("latin-1")
        wanted = urlencode({"next": f"{page}?{query}" if query else page})
        return RedirectResponse(f"{ROOT}/sign-in?{wanted}", 303)
    if isinstance(error, GraphmillError):
        status, message = error.status, _API_ADVICE.sub("", str(error))
    elif isinstance(error, RequestValidationError):
        status, message = 422, f"The address has an unusable '{error.errors()[0]['loc'][-1]}'."
    elif isinstance(error, HTTPException):
        status, message = error.status_code, "There is no such page."
    else:
        status, message = 500, "Graphmill failed. The server's log has the cause."
    visit: Visit | None = request.scope.get("visit")
    if visit is None:
        response = render("problem.html", status=status, message=message)
    else:
        response = visit.page("problem.html", status=status, message=message)
    response.status_code = status
    return response
