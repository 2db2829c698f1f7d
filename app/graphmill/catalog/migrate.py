"""Brings the catalog's schema up to date."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util.exc import CommandError

from graphmill.catalog.database import Catalog
from graphmill.errors import Conflict


def migrate(catalog: Catalog) -> None:
    """Apply every pending migration in one write transaction, so that processes take turns."""
    package = Path(__file__).parents[1]
    # A wheel carries the migrations inside the package; a checkout has them at its top.
    scripts = next(
        folder
        for folder in (package / "migrations", package.parents[1] / "migrations")
        if folder.is_dir()
    )
    config = Config()
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    with catalog.write() as transaction:
        config.attributes["connection"] = transaction.connection()
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise Conflict(
                f"The catalog was written by a newer Graphmill ({error}). Upgrade this one."
            ) from error
