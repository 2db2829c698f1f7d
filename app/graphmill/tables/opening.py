"""Opens an instance, once its data directory and its catalog are known to belong together.

The sweep deletes whatever the catalog does not list, so a wrong pairing would lose every table.
"""

import json
import os
from pathlib import Path

from sqlmodel import select

from graphmill.catalog.migrate import migrate, pending_migrations
from graphmill.catalog.models import Clock
from graphmill.errors import Conflict, Damaged
from graphmill.settings import CATALOG_FILE, Settings
from graphmill.storage.files import FORMAT_VERSION, flush
from graphmill.tables.store import Store

MARK_FILE = "instance.json"


def open_store(settings: Settings, upgrade: bool = True) -> Store:
    """Without `upgrade`, the instance must exist already, with this release's schema."""
    root = settings.data_dir.resolve()
    marked = read_mark(root)
    if marked is None and not upgrade:
        raise Conflict(f"{root} is not a Graphmill data directory. Name one with --data-dir.")
    if marked and settings.database_url is None and not (root / CATALOG_FILE).exists():
        raise Conflict(
            f"{root} has no {CATALOG_FILE}. If its catalog is in PostgreSQL, set "
            "GRAPHMILL_DATABASE_URL. If the file is lost, restore a backup."
        )
    store = Store(settings)
    try:
        _join(store, upgrade)
    except BaseException:
        store.catalog.close()
        raise
    return store


def _join(store: Store, upgrade: bool) -> None:
    root = store.folders.root
    if upgrade:
        migrate(store.catalog)
    with store.catalog.write() as transaction:
        if not upgrade and pending_migrations(transaction):
            raise Conflict("The catalog is not of this release. Start `graphmill serve` once.")
        clock, marked = transaction.exec(select(Clock)).one(), read_mark(root)
        if marked is None and clock.seq == 0 and not any(store.folders.segments.iterdir()):
            write_mark(root, clock.instance)
        elif marked != clock.instance:
            raise _strangers(root)
        if clock.seq == 0:
            # From now on, no other folder can join this catalog.
            transaction.tick()


def read_mark(root: Path) -> str | None:
    """The instance that a folder belongs to, if any. A newer format is refused."""
    path = root / MARK_FILE
    try:
        mark = json.loads(path.read_bytes())
        refuse_newer(root, mark["format"])
        return str(mark["instance"])
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, KeyError, TypeError):
        raise Damaged(f"{path} is damaged. Copy it from a backup.") from None


def refuse_newer(folder: Path, format: int) -> None:
    if format > FORMAT_VERSION:
        raise Conflict(
            f"{folder} was written by a newer Graphmill: its format is {format}, and this release "
            f"reads up to {FORMAT_VERSION}. Nothing was changed. Upgrade Graphmill."
        )


def write_mark(root: Path, instance: str) -> None:
    draft = root / f"{MARK_FILE}.draft"
    draft.write_text(json.dumps({"format": FORMAT_VERSION, "instance": instance}) + "\n")
    flush(draft)
    os.replace(draft, root / MARK_FILE)
    flush(root)


def _strangers(root: Path) -> Conflict:
    return Conflict(
        f"The data directory {root} and the catalog do not belong together. Give every process "
        "of an instance the same GRAPHMILL_DATA_DIR and GRAPHMILL_DATABASE_URL. To move an "
        "instance to another database, use `graphmill backup` and `graphmill restore`."
    )
