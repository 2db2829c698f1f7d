"""Finds the server and a key for it: from arguments, the environment, or a data directory."""

import os
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from graphmill.client.failures import Unreachable
from graphmill.errors import Invalid, Unauthorized, quoted
from graphmill.locations import ADMIN_KEY_FILE, DEFAULT_DATA_DIR, URL_FILE


@dataclass(frozen=True)
class Address:
    url: str
    key: str = field(repr=False)


def find_server(url: str | None, key: str | None, data_dir: str | Path | None) -> Address:
    """A data directory's key goes only to the URL that the same directory names.

    A `data_dir` argument also outranks `GRAPHMILL_URL`, and the `GRAPHMILL_KEY` meant for that.
    """
    if url or data_dir is None or not os.getenv("GRAPHMILL_URL"):
        url, key = url or os.getenv("GRAPHMILL_URL"), key or os.getenv("GRAPHMILL_KEY")
    if url and key:
        return Address(_checked_url(url), _checked_key(key))
    folder = data_folder(data_dir)
    own_url = _read(folder / URL_FILE)
    if not (url := url or own_url):
        raise Unreachable(
            f"No server is running on the data directory {quoted(str(folder))}. Start one with "
            "`graphmill serve`, or name one with GRAPHMILL_DATA_DIR, or with GRAPHMILL_URL and "
            "GRAPHMILL_KEY."
        )
    url = _checked_url(url)
    if url == own_url:
        key = key or os.getenv("GRAPHMILL_ADMIN_KEY") or _read(folder / ADMIN_KEY_FILE)
    if not key:
        raise Unauthorized(f"There is no key for {url}. Set GRAPHMILL_KEY to one.")
    return Address(url, _checked_key(key))


def data_folder(data_dir: str | Path | None) -> Path:
    return Path(data_dir or os.getenv("GRAPHMILL_DATA_DIR") or DEFAULT_DATA_DIR)


def _read(path: Path) -> str | None:
    try:
        return path.read_text().strip()
    except (FileNotFoundError, NotADirectoryError):
        return None


def _checked_url(url: str) -> str:
    try:
        parts = httpx.URL(url)
        usable = parts.scheme in ("http", "https") and parts.host and not parts.query
    except (httpx.InvalidURL, ValueError):
        usable = False
    if not usable:
        raise Invalid(f"{quoted(url)} is not a server's URL. Write it like http://127.0.0.1:8000.")
    if parts.userinfo:
        raise Invalid("The URL has a user or password in it. Give the key as GRAPHMILL_KEY.")
    return url.rstrip("/").removesuffix("/api/v1")


def _checked_key(key: str) -> str:
    if not (key := key.strip()).isprintable() or not key:
        raise Invalid("The key is blank, or has a control character in it. Copy it again.")
    return key
