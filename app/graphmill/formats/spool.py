"""Rows kept on disk as Arrow, for files that are parsed once and then read as several sources."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from graphmill.formats.columnar import Batch, Columnar
from graphmill.formats.options import InputFile
from graphmill.formats.sources import Faults, Layout
from graphmill.formats.values import TEXT
from graphmill.parallel import Array


class Spool:
    """Pieces of columns, filed under keys. A piece leaves out its empty columns."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._pieces: dict[Hashable, list[tuple[int, bool]]] = defaultdict(list)
        self.filled: dict[Hashable, set[int]] = defaultdict(set)

    @property
    def size(self) -> int:
        return self._path.stat().st_size

    def add(self, key: Hashable, columns: Mapping[int, pa.Array], lines: Array) -> None:
        filled = {at: values for at, values in columns.items() if values.null_count < len(values)}
        self.filled[key].update(filled)
        self._write(key, {"line": lines, **{str(at): v for at, v in filled.items()}}, False)

    def add_malformed(self, key: Hashable, faults: Faults) -> None:
        self._write(key, {"line": faults.lines, "why": faults.reasons, "row": faults.rows}, True)

    def batches(self, key: Hashable, columns: Sequence[int], rows: int) -> Iterator[Batch]:
        pieces = self._pieces.get(key, [])
        for number, (offset, malformed) in enumerate(pieces, 1):
            data = pa.memory_map(str(self._path))
            data.seek(offset)
            piece, share = pa.ipc.open_stream(data).read_next_batch(), number / len(pieces)
            if malformed:
                lines, reasons, text = piece.columns
                none = dict.fromkeys(columns, pa.nulls(0, TEXT))
                faults = Faults(lines.to_numpy(), reasons, text)
                yield Batch(none, faults.lines[:0], share, [faults])
                continue
            for start in range(0, piece.num_rows, rows):
                part = piece.slice(start, rows)
                stored, none = dict(zip(part.schema.names, part.columns)), pa.nulls(len(part), TEXT)
                arrays = {at: stored.get(str(at), none) for at in columns}
                yield Batch(arrays, stored["line"].to_numpy(), share)

    def _write(self, key: Hashable, columns: dict[str, object], malformed: bool) -> None:
        self._pieces[key].append((self.size, malformed))
        batch = pa.RecordBatch.from_pydict(columns)
        with self._path.open("ab") as output, pa.ipc.new_stream(output, batch.schema) as writer:
            writer.write_batch(batch)


@dataclass
class Spooled(Columnar):
    """The rows that a spool has under one key."""

    file: InputFile
    layout: Layout
    spool: Spool
    key: Hashable = None

    def __post_init__(self) -> None:
        super().__init__(self.file, self.layout)

    def batches(self, columns: Sequence[int], rows: int) -> Iterator[Batch]:
        return self.spool.batches(self.key, columns, rows)
