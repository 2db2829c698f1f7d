"""Accepts an import: checks what it can before the file arrives, spools it, and queues a run."""

import shutil
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sqlmodel import Session

from graphmill.catalog.lookup import get_graph
from graphmill.catalog.models import Receipt, RunRecord
from graphmill.catalog.receipts import answer_once
from graphmill.errors import TooLarge
from graphmill.imports.options import UploadOptions, check_upload
from graphmill.runs import queue
from graphmill.storage.files import flush
from graphmill.tables.folders import Folders
from graphmill.tables.store import Store


def spooled_file(folders: Folders, run_id: str) -> Path:
    return folders.uploads / run_id / "body"


class Upload:
    """A file on its way in. Until `finish` has queued it, `close` leaves nothing behind."""

    def __init__(
        self,
        store: Store,
        graph: str,
        table: str,
        options: UploadOptions,
        promised_bytes: int,
        idempotency_key: str | None,
    ) -> None:
        self._store, self._table, self._options = store, table, options
        self._graph, self._key = graph, idempotency_key
        self._run_id, self._size, self._checksum, self._queued = queue.new_run_id(), 0, 0, False
        self._check_size(promised_bytes)
        store.folders.require_room(promised_bytes)
        with store.catalog.read() as session:
            graph_id = get_graph(session, graph).id
            if self._key is None or session.get(Receipt, (graph_id, self._key)) is None:
                self._check(session, graph_id)
        self._path = spooled_file(store.folders, self._run_id)
        self._path.parent.mkdir()
        self._file = self._path.open("wb")

    def write(self, chunks: Iterable[bytes]) -> None:
        for chunk in chunks:
            self._size += len(chunk)
            self._check_size(self._size)
            self._file.write(chunk)
            if self._key is not None:
                self._checksum = zlib.crc32(chunk, self._checksum)
        self._store.folders.require_room()

    def finish(self) -> str:
        """The id of the run. The file is on disk first, so a crash cannot lose a queued import."""
        self._file.close()
        for path in (self._path, *self._path.parents[:2]):
            flush(path)
        with self._store.catalog.write() as transaction:
            graph_id = get_graph(transaction, self._graph).id

            def enqueue() -> dict[str, Any]:
                self._check(transaction, graph_id)
                place = {"graph_id": graph_id, "table": self._table, "lane": self._lane(graph_id)}
                what = {"id": self._run_id, "definition": self._options.dict(exclude_defaults=True)}
                return {
                    "id": queue.enqueue(transaction, "manual", kind="import", **place, **what).id
                }

            request = repr((self._table, self._options, self._size, self._checksum))
            id: str = answer_once(transaction, graph_id, self._key, lambda: request, enqueue)["id"]
        self._queued = id == self._run_id
        return id

    def close(self) -> None:
        try:
            self._file.close()
        finally:
            if not self._queued:
                shutil.rmtree(self._path.parent, ignore_errors=True)

    def _lane(self, graph_id: int) -> str:
        return f"import:{graph_id}:{self._table}"

    def _check(self, session: Session, graph_id: int) -> None:
        queue.require_place(session)
        busy = bool(queue.active_runs(session, RunRecord.lane == self._lane(graph_id)))
        check_upload(self._store, session, graph_id, self._table, self._options, busy)

    def _check_size(self, size: int) -> None:
        if size > self._store.settings.max_upload_bytes:
            raise TooLarge(
                f"The file is over {self._store.settings.max_upload_gb:g} GB. Split it into "
                "several imports, or raise GRAPHMILL_MAX_UPLOAD_GB."
            )
