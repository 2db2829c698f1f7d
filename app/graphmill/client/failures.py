"""What the client raises: the server's own family of errors, and two more."""

import httpx

from graphmill import errors
from graphmill.client.records import RunInfo
from graphmill.errors import GraphmillError

_KINDS = [
    kind
    for kind in vars(errors).values()
    if isinstance(kind, type) and issubclass(kind, GraphmillError)
]
_BY_CODE = {kind.code: kind for kind in _KINDS}
# A fault in the server is not a damaged file, though the two share a status.
_BY_STATUS = {kind.status: kind for kind in reversed(_KINDS) if kind is not errors.Damaged}


class Unreachable(GraphmillError):
    """No server was found, or it did not answer in full."""

    status = 503
    code = "unreachable"


class RunFailed(GraphmillError):
    """A run that was waited for failed or was cancelled, so it published nothing."""

    code = "run_failed"

    def __init__(self, run: RunInfo) -> None:
        super().__init__(run)
        self.run = run

    def __str__(self) -> str:
        return self.run["error"] or f"Run {self.run['id']} was cancelled. {self.run['reason']}"


def refusal_in(response: httpx.Response) -> GraphmillError:
    """The exception for a response that is not a success."""
    response.read()
    try:
        fault = response.json()["error"]
        code, message = fault["code"], fault["message"]
    except (ValueError, LookupError, TypeError):
        return not_graphmill(response)
    error = _BY_CODE.get(code, _BY_STATUS.get(response.status_code, GraphmillError))(message)
    error.code, error.status = code, response.status_code
    return error


def not_graphmill(response: httpx.Response) -> Unreachable:
    return Unreachable(
        f"{response.url.copy_with(query=None)} answered {response.status_code} "
        f"{response.reason_phrase}, but not as Graphmill does. Check the URL, and any proxy."
    )
