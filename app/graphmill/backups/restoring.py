"""Makes a new instance from a backup, on either kind of catalog."""

from contextlib import closing
from pathlib import Path, PurePosixPath

from sqlmodel import select

from graphmill.backups.contents import CONTENTS_FILE, Contents, Copier, filling
from graphmill.catalog.copying import copy_rows
from graphmill.catalog.database import Catalog
from graphmill.catalog.migrate import migrate
from graphmill.catalog.models import Clock, GraphRecord
from graphmill.catalog.sqlite import SQLITE_PREFIX
from graphmill.errors import Conflict, Damaged, Invalid
from graphmill.settings import CATALOG_FILE, Settings
from graphmill.tables.opening import refuse_newer, write_mark
from graphmill.tables.store import Store


def restore_backup(source: Path, settings: Settings) -> Contents:
    """Every file is checked as it is copied. The backup itself is only read."""
    contents, root = _read_contents(source), settings.data_dir.resolve()
    with filling(root, "the data directory"):
        store = Store(settings)
        files, saved = Copier(source, root), Copier(source, store.folders.scratch)
        with closing(store.catalog):
            migrate(store.catalog)
            with store.catalog.read() as session:
                if (
                    session.exec(select(Clock.seq)).one()
                    or session.exec(select(GraphRecord)).first()
                ):
                    raise Conflict("The database holds an instance already. Name an empty one.")
            for name, expected in contents.files.items():
                _copy_checked(saved if name == CATALOG_FILE else files, name, expected)
            files.flush_folders()
            path = store.folders.scratch / CATALOG_FILE
            with closing(Catalog(f"{SQLITE_PREFIX}{path}")) as copy:
                migrate(copy)
                with copy.read() as session, store.catalog.write() as transaction:
                    copy_rows(session, transaction)
                    instance = transaction.exec(select(Clock.instance)).one()
            path.unlink()
        write_mark(root, instance)
    return contents


def _read_contents(source: Path) -> Contents:
    try:
        contents = Contents.parse_file(source / CONTENTS_FILE)
    except (FileNotFoundError, NotADirectoryError):
        raise Invalid(f"{source} has no {CONTENTS_FILE}, so it is not a whole backup.") from None
    except ValueError:
        raise _damaged(CONTENTS_FILE) from None
    refuse_newer(source, contents.format)
    paths = map(PurePosixPath, contents.files)
    if CATALOG_FILE not in contents.files or any(p.is_absolute() or ".." in p.parts for p in paths):
        raise _damaged(CONTENTS_FILE)
    return contents


def _copy_checked(copier: Copier, name: str, expected: int) -> None:
    try:
        copier.copy(name)
    except FileNotFoundError:
        raise _damaged(name) from None
    if copier.checksums[name] != expected:
        raise _damaged(name)


def _damaged(name: str) -> Damaged:
    return Damaged(f"The backup's {name} is missing or damaged. Restore another backup.")
