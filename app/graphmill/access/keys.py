"""Tells who holds the key in a request, and what they may do."""

import base64
import hashlib
import os
import secrets
import tempfile
from dataclasses import dataclass
from typing import Literal

from sqlmodel import col, select

from graphmill.catalog.models import KeyRecord
from graphmill.errors import Forbidden, Invalid, Unauthorized, quoted
from graphmill.locations import ADMIN_KEY_FILE
from graphmill.settings import Settings
from graphmill.tables.store import Store

Role = Literal["reader", "writer", "admin"]

_RANKS = {"reader": 0, "writer": 1, "admin": 2}
_REMEMBERED_HEADERS = 1000


@dataclass(frozen=True)
class Principal:
    """The holder of a key. With no `graphs`, the key reaches all of them."""

    name: str
    role: str
    graphs: frozenset[str] | None = None
    key_id: int | None = None

    def allows(self, role: Role, graph: str | None = None) -> bool:
        reaches = graph is None or self.graphs is None or graph in self.graphs
        return reaches and _RANKS[self.role] >= _RANKS[role]

    def require(self, role: Role, graph: str | None = None) -> None:
        if not self.allows("reader", graph):
            raise Forbidden(f"This key does not reach graph {quoted(graph)}. Use one that does.")
        if not self.allows(role):
            raise Forbidden(f"This needs a key with the {role} role, and yours is {self.role}.")

    def require_instance(self, role: Role) -> None:
        """For what belongs to no one graph."""
        self.require(role)
        if self.graphs is not None:
            raise Forbidden("This needs a key that is not limited to some graphs.")


class Keys:
    """The valid keys, as they were at one value of the catalog's clock."""

    def __init__(self, store: Store) -> None:
        self._catalog = store.catalog
        self.first_digest = digest_of(_first_admin_key(store.settings))
        self._known: tuple[int, dict[str, Principal], dict[bytes, Principal]] = (-1, {}, {})

    def cached(self, authorization_header: bytes, clock: int) -> Principal | None:
        """The holder, if this header was accepted at this clock value. This never blocks."""
        seen_at, _, by_header = self._known
        return by_header.get(authorization_header) if seen_at == clock else None

    def authenticate(self, authorization_header: bytes) -> Principal:
        digest = digest_of(_key_in(authorization_header))
        by_digest, by_header = self._current()
        principal = by_digest.get(digest)
        if principal is None:
            raise Unauthorized("The access key is unknown or revoked. Ask an admin for a new one.")
        if len(by_header) < _REMEMBERED_HEADERS:
            by_header[authorization_header] = principal
        return principal

    def holder(self, digest: str) -> Principal | None:
        """The holder of the key with this digest, unless it is unknown or revoked."""
        return self._current()[0].get(digest)

    def _current(self) -> tuple[dict[str, Principal], dict[bytes, Principal]]:
        clock, known = self._catalog.clock(), self._known
        if known[0] != clock:
            known = self._known = clock, self._load(), {}
        return known[1:]

    def _load(self) -> dict[str, Principal]:
        with self._catalog.read() as session:
            records = session.exec(select(KeyRecord).where(col(KeyRecord.revoked_at).is_(None)))
            return {self.first_digest: Principal("admin", "admin")} | {
                key.digest: Principal(
                    key.name,
                    key.role,
                    None if key.graphs is None else frozenset(key.graphs),
                    key.id,
                )
                for key in records
            }


def new_key() -> bytes:
    return f"gm_{secrets.token_urlsafe(32)}".encode()


def digest_of(key: bytes) -> str:
    """Keys are long and random, so a fast hash is as safe as a slow one."""
    return hashlib.sha256(key).hexdigest()


def _key_in(header: bytes) -> bytes:
    scheme, _, value = header.strip().partition(b" ")
    if scheme.lower() == b"bearer":
        return value.strip()
    if scheme.lower() == b"basic":
        try:
            return base64.b64decode(value).partition(b":")[2]
        except ValueError:
            raise Unauthorized("The Basic credentials are not valid base64.") from None
    raise Unauthorized(
        "Send an access key as 'Authorization: Bearer KEY'. The first one is GRAPHMILL_ADMIN_KEY, "
        f"or is in the data directory's {ADMIN_KEY_FILE}."
    )


def _first_admin_key(settings: Settings) -> bytes:
    if settings.admin_key is not None and (given := settings.admin_key.get_secret_value().strip()):
        return given.encode()
    path = settings.data_dir / ADMIN_KEY_FILE
    if not path.exists():
        # Linked into place whole, so that processes which start together agree on one key.
        with tempfile.NamedTemporaryFile(dir=settings.data_dir, buffering=0) as draft:
            draft.write(new_key() + b"\n")
            os.fsync(draft.fileno())
            try:
                os.link(draft.name, path)
            except FileExistsError:
                pass
    if key := path.read_bytes().strip():
        return key
    raise Invalid(f"{path} is empty. Delete it to have a new admin key generated.")
