"""A signed-in visit, and the pages that it is shown."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import jinja2
from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse

from graphmill.access.keys import Principal
from graphmill.access.sessions import csrf_token
from graphmill.api.routing import cookie_name, session_holder
from graphmill.catalog.paging import Page, Paging
from graphmill.console import addresses, wording
from graphmill.datatypes import INT64_MAX
from graphmill.graphs.graphs import list_graphs
from graphmill.tables.store import Store

_Item = TypeVar("_Item")

_GRAPHS_IN_MENU = 12
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("graphmill.console"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(to=addresses.to, api=addresses.api, INT64_MAX=INT64_MAX)
_templates.tests["identifier"] = str.isidentifier
# Key order is column order.
_templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
for _filter in "figure literal brief counted size duration relative heading".split():
    _templates.filters[_filter] = getattr(wording, _filter)


def render(template: str, **context: Any) -> Response:
    return HTMLResponse(_templates.get_template(template).render(context), headers=_HEADERS)


@dataclass(frozen=True)
class Visit:
    store: Store
    principal: Principal
    csrf_token: str

    def page(self, template: str, graph: str | None = None, **context: Any) -> Response:
        """`may(role)` tells a template which actions the API would allow."""
        menu = list_graphs(self.store, Paging(limit=_GRAPHS_IN_MENU), self.principal.graphs)
        may = partial(self.principal.allows, graph=graph)
        return render(template, visit=self, menu=menu, may=may, graph=graph, **context)


def _visit(request: Request) -> Visit:
    principal, token = session_holder(request), request.cookies[cookie_name(request)]
    visit = request.scope["visit"] = Visit(request.app.state.store, principal, csrf_token(token))
    principal.require("reader", request.path_params.get("graph"))
    return visit


VISIT = Depends(_visit)


def every(read: Callable[[Paging], Page[_Item]]) -> list[_Item]:
    """All the pages of one of the catalog's lists."""
    page = read(Paging(limit=1000))
    items = page.data
    while page.next_cursor is not None:
        page = read(Paging(limit=1000, cursor=page.next_cursor))
        items += page.data
    return items
