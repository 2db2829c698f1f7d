"""What every route shares: authentication, strict reading of requests, and JSON answers."""

import inspect
import json
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, NoReturn, TypeVar

import orjson
from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.dependencies.utils import get_flat_dependant
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ValidationError
from pydantic.fields import SHAPE_LIST

from graphmill.access.keys import Keys, Principal, Role, digest_of
from graphmill.access.sessions import Sessions, check_csrf
from graphmill.api.problems import Problem
from graphmill.catalog import audit
from graphmill.errors import Invalid, TooLarge, choices, quoted
from graphmill.inputs import explain_invalid
from graphmill.tables.store import Store

_Model = TypeVar("_Model", bound=BaseModel)
_BEARER = HTTPBearer(auto_error=False, description="An access key.")
_FILE = {"schema": {"type": "string", "format": "binary"}}

# The `openapi_extra` of a route whose body is a file.
FILE_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": _FILE}}}


class Json(Response):
    """Takes models too. A route that returns one spares FastAPI validating its answer again."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return orjson.dumps(content, default=_fields, option=orjson.OPT_UTC_Z)


class _StrictRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        fields = get_flat_dependant(self.dependant).query_params
        repeatable = {field.alias: field.shape == SHAPE_LIST for field in fields}

        async def handle_strictly(request: Request) -> Response:
            # FastAPI reads the body before it runs dependencies; a stranger's is never read.
            await _authenticate(request)
            _check_parameters(request, repeatable)
            if request.headers.get("content-type", "").lower().startswith("multipart/"):
                raise Invalid(
                    "The body is a form, whose wrapping would be read as data. Send the file "
                    "itself: with curl, --data-binary @FILE."
                )
            return await handle(await _with_json(request) if self.body_field else request)

        return handle_strictly


def new_router(tag: str) -> APIRouter:
    """Its routes need a valid key, and refuse query parameters that they do not declare."""
    return APIRouter(
        tags=[tag],
        route_class=_StrictRoute,
        responses={"4XX": {"model": Problem, "description": "What was wrong, and the remedy."}},
        generate_unique_id_function=lambda route: route.name,
    )


async def get_store(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


def _holder_of(role: Role) -> Callable[..., Awaitable[Principal]]:
    async def check(request: Request, _: object = Depends(_BEARER)) -> Principal:
        principal = await _authenticate(request)
        principal.require(role, request.path_params.get("graph"))
        return principal

    return check


reader, writer, admin = _holder_of("reader"), _holder_of("writer"), _holder_of("admin")


def from_query(model: type[_Model]) -> Any:
    """A dependency that fills a model from the query parameters, and documents each."""

    async def build(**given: Any) -> _Model:
        try:
            return model(**given)
        except ValidationError as error:
            raise Invalid(explain_invalid(error.errors())) from None

    parameters = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=Query(field.default, description=field.field_info.description),
            annotation=field.outer_type_,
        )
        for name, field in model.__fields__.items()
    ]
    build.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return Depends(build)


def parse_json(body: bytes) -> Any:
    """Only what can be stored and sent back: no NaN, lone surrogate or endless nesting."""
    try:
        # orjson 3.7 reads without a limit on nesting, but writes with one.
        value = json.loads(body, parse_constant=_refuse_constant)
        orjson.dumps(value)
    except (ValueError, TypeError, RecursionError) as error:
        raise Invalid(f"The body is not usable JSON: {error}.") from None
    return value


async def read_body(request: Request, limit: float, refusal: TooLarge) -> bytes:
    """A body that promises more than `limit` bytes is refused without waiting for them."""
    body, promised = bytearray(), int(request.headers.get("content-length", 0))
    async for chunk in request.stream():
        body += chunk
        if max(promised, len(body)) > limit:
            raise refusal
    return bytes(body)


def sessions_of(request: Request) -> Sessions:
    return Sessions(request.app.state.store.catalog, request.app.state.keys)


def cookie_name(request: Request) -> str:
    """Browsers share a host's cookies among its ports, each of which may be another instance."""
    return f"graphmill_{digest_of(request.headers.get('host', '').encode())[:8]}"


def session_holder(request: Request) -> Principal:
    """Who the console's cookie stands for. Anything but a read must show the CSRF token too."""
    token = request.cookies.get(cookie_name(request), "")
    principal = sessions_of(request).holder(token)
    if request.method not in ("GET", "HEAD"):
        check_csrf(token, request.headers.get("x-csrf-token", ""))
    return principal


async def _authenticate(request: Request) -> Principal:
    if "principal" not in request.scope:
        keys: Keys = request.app.state.keys
        header = request.headers.get("authorization", "").encode("latin-1")
        # The SDK's routes, outside /api, write on a GET, which any link could make a browser send.
        by_cookie = not header and request.scope["path"].startswith("/api/")
        if by_cookie and cookie_name(request) in request.cookies:
            request.scope["principal"] = await run_in_threadpool(session_holder, request)
        else:
            known = keys.cached(header, request.app.state.store.catalog.clock())
            request.scope["principal"] = known or await run_in_threadpool(keys.authenticate, header)
    principal: Principal = request.scope["principal"]
    audit.actor.set((principal.name, principal.key_id))
    return principal


def _check_parameters(request: Request, repeatable: dict[str, bool]) -> None:
    for name in request.query_params:
        if name not in repeatable:
            remedy = choices(name, repeatable) if repeatable else "This route takes none."
            raise Invalid(f"There is no query parameter {quoted(name)}. {remedy}")
        if not repeatable[name] and len(request.query_params.getlist(name)) > 1:
            raise Invalid(f"Query parameter '{name}' is given more than once. Give one value.")


async def _with_json(request: Request) -> Request:
    """The request with its body read as JSON, whatever type it claims (`curl -d` says a form)."""
    limit = request.app.state.store.settings.max_body_mb
    refusal = TooLarge(f"The body is over {limit:g} MB. Send less at a time, or import a file.")
    body = await read_body(request, limit * 2**20, refusal)
    headers = [header for header in request.scope["headers"] if header[0] != b"content-type"]
    read = Request({**request.scope, "headers": headers}, request.receive)
    read._body = body
    if body:
        read._json = parse_json(read._body)
    return read


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")


def _fields(value: object) -> Any:
    if isinstance(value, BaseModel):
        return {value.__fields__[name].alias: field for name, field in value}
    raise TypeError(type(value))
