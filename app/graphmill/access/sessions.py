"""Console sessions, and the one-time links that open them. Each stands for an access key.

They are kept in the catalog, as digests, so that every process knows them. The key is looked up
on each request, so revoking it ends its sessions.
"""

import hmac
import secrets
from datetime import timedelta
from typing import Literal

from sqlmodel import Session, col

from graphmill.access.keys import Keys, Principal, digest_of
from graphmill.catalog.database import Catalog, Transaction, delete_where
from graphmill.catalog.models import SignInRecord, utc_now
from graphmill.errors import Forbidden, Unauthorized

_Purpose = Literal["link", "session"]

LIFETIMES: dict[_Purpose, timedelta] = {"link": timedelta(minutes=30), "session": timedelta(days=7)}


class Sessions:
    def __init__(self, catalog: Catalog, keys: Keys) -> None:
        self._catalog, self._keys = catalog, keys

    def new_link(self) -> str:
        """A token that opens one session as the first admin key."""
        with self._catalog.write() as transaction:
            return _issue(transaction, "link", self._keys.first_digest)

    def open_with_link(self, link: str) -> str:
        """The new session's token. Writers take turns, so only one of them finds the link."""
        with self._catalog.write() as transaction:
            record = _find(transaction, "link", link)
            if record is None:
                raise Unauthorized(
                    "This sign-in link has been used or has expired. Sign in with an access key."
                )
            transaction.delete(record)
            return _issue(transaction, "session", record.key_digest)

    def open_with_key(self, key: str) -> str:
        """The new session's token."""
        secret = key.strip().encode()
        self._keys.authenticate(b"Bearer " + secret)
        with self._catalog.write() as transaction:
            return _issue(transaction, "session", digest_of(secret))

    def holder(self, token: str) -> Principal:
        with self._catalog.read() as session:
            record = _find(session, "session", token)
        principal = None if record is None else self._keys.holder(record.key_digest)
        if principal is None:
            raise Unauthorized("Your session has ended. Sign in again.")
        return principal

    def close(self, token: str) -> None:
        with self._catalog.write() as transaction:
            digest = _digest("session", token)
            delete_where(transaction, SignInRecord, SignInRecord.digest == digest)


def csrf_token(token: str) -> str:
    """What a session's own pages know, and other sites cannot work out."""
    return hmac.new(token.encode(), b"csrf", "sha256").hexdigest()


def check_csrf(token: str, given: str) -> None:
    if not hmac.compare_digest(csrf_token(token).encode(), given.encode()):
        raise Forbidden(
            "The request lacks the session's CSRF token. Reload the page, or send a key."
        )


def _digest(purpose: _Purpose, token: str) -> str:
    """The purpose is hashed in, so that a link is no use as a cookie, nor a cookie as a link."""
    return digest_of(f"{purpose}:{token}".encode())


def _find(session: Session, purpose: _Purpose, token: str) -> SignInRecord | None:
    record = session.get(SignInRecord, _digest(purpose, token))
    return record if record is not None and record.expires_at > utc_now() else None


def _issue(transaction: Transaction, purpose: _Purpose, key_digest: str) -> str:
    token, now = secrets.token_urlsafe(32), utc_now()
    delete_where(transaction, SignInRecord, col(SignInRecord.expires_at) < now)
    digest, end = _digest(purpose, token), now + LIFETIMES[purpose]
    transaction.add(SignInRecord(digest=digest, key_digest=key_digest, expires_at=end))
    return token
