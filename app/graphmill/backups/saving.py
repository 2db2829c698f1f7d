"""Backs an instance up as of one moment, without holding up its writes or its sweep.

Stored files never change. So the catalog is copied, and then the files that it lists; if one has
been swept meanwhile, the catalog is copied again, and only the files that are new since then.
"""

import os
from contextlib import closing, suppress
from pathlib import Path

from sqlmodel import select

from graphmill.backups.contents import CONTENTS_FILE, Contents, Copier, filling
from graphmill.catalog.copying import copy_rows
from graphmill.catalog.database import Catalog
from graphmill.catalog.migrate import migrate
from graphmill.catalog.models import RunRecord, utc_now
from graphmill.catalog.sqlite import SQLITE_PREFIX
from graphmill.errors import Damaged, Invalid
from graphmill.locations import ADMIN_KEY_FILE
from graphmill.runs.queue import active_runs
from graphmill.settings import CATALOG_FILE
from graphmill.storage.files import FORMAT_VERSION, flush
from graphmill.tables.checksums import checksum, locate_damage, verify
from graphmill.tables.folders import Folders
from graphmill.tables.sizes import segments_in_use
from graphmill.tables.store import Store


def back_up(store: Store, target: Path) -> Contents:
    root, target = store.folders.root, target.resolve()
    if target.is_relative_to(root):
        raise Invalid(f"{target} is inside the data directory. Keep the backup elsewhere.")
    with filling(target, "the backup"):
        copier, tried = Copier(root, target), set[str]()
        with closing(Catalog(f"{SQLITE_PREFIX}{target / CATALOG_FILE}")) as copy:
            migrate(copy)
            while True:
                moment, (needed, reports) = utc_now(), _copy_catalog(store, copy)
                fresh, tried = needed - tried, tried | needed
                # What is listed again after it was found missing was not swept, but is lost.
                if all([copier.copy_folder(name) for name in sorted(fresh)]):
                    break
            copy.purge()
        for name in tried - needed:
            copier.drop_folder(name)
        for name in reports:
            copier.copy_folder(name)
        with suppress(FileNotFoundError):
            copier.copy(ADMIN_KEY_FILE)
        os.chmod(target / CATALOG_FILE, 0o600)
        files = copier.checksums | {CATALOG_FILE: checksum(target / CATALOG_FILE)}
        sizes = {facts.st_ino: facts.st_size for facts in map(os.stat, map(target.joinpath, files))}
        contents = Contents(
            format=FORMAT_VERSION,
            created_at=moment,
            files=dict(sorted(files.items())),
            bytes=sum(sizes.values()),
            damage=locate_damage(store, _damaged(Folders(target), needed)),
        )
        copier.flush_folders()
        (target / CONTENTS_FILE).write_text(contents.json(indent=1) + "\n")
        for path in (target / CONTENTS_FILE, target, target.parent):
            flush(path)
    return contents


def _copy_catalog(store: Store, copy: Catalog) -> tuple[set[str], list[str]]:
    """The folders that the copy needs, and those of reports, which it can do without."""
    with store.catalog.read() as session, copy.write() as transaction:
        copy_rows(session, transaction)
        needed = {f"uploads/{run.id}" for run in active_runs(session, RunRecord.kind == "import")}
        for names in segments_in_use(session).values():
            needed.update(f"segments/{name}" for name in names)
        runs = set(session.exec(select(RunRecord.id)))
    return needed, [f"reports/{id}" for id in os.listdir(store.folders.reports) if id in runs]


def _damaged(folders: Folders, needed: set[str]) -> set[str]:
    found = set()
    for kind, _, name in (folder.partition("/") for folder in needed):
        try:
            if kind == "segments":
                verify(folders, name)
        except Damaged:
            found.add(name)
    return found
