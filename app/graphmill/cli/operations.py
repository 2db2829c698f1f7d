"""Commands that work on a data directory itself: `worker`, `backup`, `restore` and `check`."""

import signal
import socket
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional

import typer
from typer import Argument, Option

from graphmill.cli import shell
from graphmill.cli.display import counted, in_bytes, note, say, show_table, when
from graphmill.cli.serving import settings_from
from graphmill.errors import Unavailable

if TYPE_CHECKING:
    from graphmill.backups.contents import Contents
    from graphmill.tables.checksums import Damage

_DATA_DIR = Option(None, metavar="DIR", help="The instance's folder.  [default: graphmill-data]")


def worker(
    data_dir: Optional[Path] = _DATA_DIR,
    slots: Optional[int] = Option(None, min=1, help="How many runs at once.  [default: 2]"),
    health: bool = Option(False, "--health", help="Only say whether one is working on this host."),
) -> None:
    """Execute runs and fire schedules, beside a server with the same catalog and data."""
    from graphmill.logs import start_logging
    from graphmill.runs.workers import live_workers
    from graphmill.tables.opening import open_store

    settings = settings_from(data_dir=data_dir, run_slots=slots)
    if not (settings.run_slots or health):
        raise typer.BadParameter("GRAPHMILL_RUN_SLOTS is 0, so a worker would do nothing.")
    start_logging(settings)
    store = open_store(settings, upgrade=not health)
    if health:
        with store.catalog.read() as session:
            here = [w.name for w in live_workers(session) if w.host == socket.gethostname()]
        if not here:
            raise Unavailable("No worker on this host has been heard from lately.")
        return shell.answer({"workers": here}, lambda _: say(f"Working: {', '.join(here)}"))

    from graphmill.worker.worker import working

    # Not an `Event`: a handler may interrupt this thread while it holds that very event's lock.
    caught: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: caught.append(number))
    with working(store):
        note(f"Graphmill is working on {store.folders.root}")
        while not caught:
            time.sleep(0.2)


def backup(
    folder: Path = Argument(..., help="A new or empty folder."),
    data_dir: Optional[Path] = _DATA_DIR,
) -> None:
    """Copy the catalog and all data as of one moment, while the service runs or not."""
    from graphmill.backups.saving import back_up
    from graphmill.tables.opening import open_store

    contents = back_up(open_store(settings_from(data_dir=data_dir), upgrade=False), folder)
    _finish(contents, f"Backed up {in_bytes(contents.bytes)} to {folder}.")
    _fail_if(contents.damage)


def restore(
    folder: Path = Argument(..., help="A backup."), data_dir: Optional[Path] = _DATA_DIR
) -> None:
    """Make a new data directory, and fill a new catalog, from a backup."""
    from graphmill.backups.restoring import restore_backup

    settings = settings_from(data_dir=data_dir)
    contents = restore_backup(folder, settings)
    moment = when(contents.created_at.isoformat())
    _finish(contents, f"Restored the backup of {moment} to {settings.data_dir}.")
    _fail_if(contents.damage)


def check(data_dir: Optional[Path] = _DATA_DIR) -> None:
    """Read every stored file, and list the table versions that are damaged."""
    from graphmill.tables.checksums import find_damage
    from graphmill.tables.opening import open_store

    damage = find_damage(open_store(settings_from(data_dir=data_dir), upgrade=False))
    listed = [each.dict() for each in damage]
    shell.answer({"damage": listed}, lambda _: show_table(listed, empty="Nothing is damaged."))
    _fail_if(damage)


def _finish(contents: "Contents", sentence: str) -> None:
    def for_people(facts: dict[str, Any]) -> None:
        say(sentence)
        if facts["damage"]:
            show_table(facts["damage"])

    shell.answer(contents.dict(exclude={"files"}), for_people)


def _fail_if(damage: "list[Damage]") -> None:
    if damage:
        note(
            f"Found damage in {counted(len(damage), 'segment')}. Roll those tables back, import or "
            "compute them again, or restore an earlier backup."
        )
        raise typer.Exit(shell.FAILED)
