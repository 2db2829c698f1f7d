"""Signing in and out."""

from fastapi import APIRouter, Depends, Header, Request, Response
from pydantic import Field

from graphmill.access.sessions import LIFETIMES
from graphmill.api.routing import cookie_name, parse_json, read_body, session_holder, sessions_of
from graphmill.console.rendering import render
from graphmill.errors import Forbidden, Invalid, TooLarge
from graphmill.inputs import Input

router, session_router = APIRouter(), APIRouter()

_LONGEST_BODY = 4096


class _Proof(Input):
    key: str = Field("", description="An access key.")
    link: str | None = Field(None, description="The token of a one-time link.")


async def _proof(request: Request, content_type: str = Header("")) -> _Proof:
    """No form on another site can send JSON's type, and so sign a visitor in as someone else."""
    if content_type != "application/json":
        raise Forbidden("Sign in on the console's own page.")
    body = await read_body(request, _LONGEST_BODY, TooLarge("That is too long to be a key."))
    try:
        return _Proof.parse_obj(parse_json(body))
    except ValueError:
        raise Invalid('Send {"key": "..."}.') from None


@router.get("/sign-in")
def sign_in_page() -> Response:
    return render("sign_in.html")


@session_router.post("/session")
def sign_in(request: Request, proof: _Proof = Depends(_proof)) -> Response:
    sessions = sessions_of(request)
    token = sessions.open_with_link(proof.link) if proof.link else sessions.open_with_key(proof.key)
    response = Response(status_code=204)
    response.set_cookie(
        cookie_name(request),
        token,
        max_age=int(LIFETIMES["session"].total_seconds()),
        # Behind a proxy that ends TLS, only the browser knows the scheme.
        secure=request.headers.get("origin", "").startswith("https:"),
        httponly=True,
        samesite="lax",
    )
    return response


@session_router.delete("/session", dependencies=[Depends(session_holder)])
def sign_out(request: Request) -> Response:
    sessions_of(request).close(request.cookies[cookie_name(request)])
    response = Response(status_code=204)
    response.delete_cookie(cookie_name(request))
    return response
