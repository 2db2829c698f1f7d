"""Turns every error into the one JSON shape that the API promises."""

import logging
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from graphmill.errors import (
    Damaged,
    DiskFull,
    GraphmillError,
    Invalid,
    Unauthorized,
    explained,
    quoted,
)
from graphmill.inputs import explain_invalid

_log = logging.getLogger(__name__)


class Fault(BaseModel):
    code: str = Field(..., example="not_found")
    message: str = Field(..., example="The graph has no table 'usr'. Did you mean 'user'?")


class Problem(BaseModel):
    error: Fault


def handle_errors(app: FastAPI) -> None:
    for kind in (
        GraphmillError,
        RequestValidationError,
        HTTPException,
        ClientDisconnect,
        OSError,
        Exception,
    ):
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        # The first step of a location only says "body" or "query".
        faults = [dict(fault, loc=fault["loc"][1:] or fault["loc"]) for fault in error.errors()]
        error = Invalid(explain_invalid(faults))
    if isinstance(error, ClientDisconnect):
        error = GraphmillError("The request was cut off.")
    error = explained(error) or error
    if isinstance(error, (OSError, Damaged, DiskFull)):
        _log.error("A request failed: %s", error, exc_info=isinstance(error, OSError) and error)
    headers = {"WWW-Authenticate": "Bearer"} if isinstance(error, Unauthorized) else {}
    if isinstance(error, GraphmillError):
        status, code, message = error.status, error.code, str(error)
    elif isinstance(error, HTTPException):
        status, code = error.status_code, HTTPStatus(error.status_code).name.lower()
        message = f"{error.detail}: {request.method} {quoted(request.scope['path'])}. See /docs."
    else:
        status, code, message = 500, "internal", "Graphmill failed. The server's log has the cause."
    message = message.encode(errors="backslashreplace").decode()
    return JSONResponse(Problem(error=Fault(code=code, message=message)).dict(), status, headers)
