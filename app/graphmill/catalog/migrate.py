"""Brings the catalog's schema up to date."""

from contextlib import closing
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlmodel import Session

from graphmill.catalog.database import Catalog
from graphmill.errors import Conflict

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the migrations inside the package; a checkout has them at its top.
SCRIPTS = next(
    folder
    for folder in (_PACKAGE / "migrations", _PACKAGE.parents[1] / "migrations")
    if folder.is_dir()
)


def migrate(catalog: Catalog, scripts: Path = SCRIPTS) -> None:
    """Apply every pending migration in one write transaction, so that processes take turns."""
    config = Config()
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    with closing(Catalog(catalog.url, migrating=True)) as own, own.write() as transaction:
        if pending_migrations(transaction, scripts):
            config.attributes["connection"] = transaction.connection()
            command.upgrade(config, "head")


def pending_migrations(session: Session, scripts: Path = SCRIPTS) -> int:
    revisions = [script.revision for script in ScriptDirectory(str(scripts)).walk_revisions()]
    current = MigrationContext.configure(session.connection()).get_current_revision()
    if current is None:
        return len(revisions)
    if current not in revisions:
        raise Conflict(
            f"The catalog was written by a newer Graphmill: its schema is {current}, and this "
            f"release knows up to {revisions[0]}. Nothing was changed. Upgrade Graphmill."
        )
    return revisions.index(current)
