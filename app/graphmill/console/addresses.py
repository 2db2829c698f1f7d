"""The addresses of the console's pages, and of the API routes that they call."""

from typing import Any
from urllib.parse import quote, urlencode

ROOT = "/console"


def to(*steps: object, **query: Any) -> str:
    """A page's address. Parameters that are None are left out."""
    return _address(ROOT, steps, query)


def api(*steps: object, **query: Any) -> str:
    return _address("/api/v1", steps, query)


def _address(root: str, steps: tuple[object, ...], query: dict[str, Any]) -> str:
    path = "/".join(quote(str(step), safe="") for step in steps)
    given = urlencode({name: value for name, value in query.items() if value is not None})
    return f"{root}/{path}?{given}" if given else f"{root}/{path}"
