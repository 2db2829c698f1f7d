"""Arrow IPC files (Feather 2) and streams as blocks of rows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pyarrow as pa

from graphmill.errors import Invalid
from graphmill.formats.columnar import Batch, Columnar
from graphmill.formats.options import InputFile
from graphmill.formats.sources import Layout

FILE_MARK, STREAM_MARK = b"ARROW1\0\0", b"\xff\xff\xff\xff"
_STREAM_END = STREAM_MARK + bytes(4)


class ArrowFile(Columnar):
    def __init__(self, file: InputFile) -> None:
        self.file = file
        with self._reading() as (schema, _):
            super().__init__(file, Layout("arrow", schema.names))

    def batches(self, columns: Sequence[int], rows: int) -> Iterator[Batch]:
        done = 0
        with self._reading() as (schema, stored):
            for whole, share in stored:
                for index in columns:
                    # Offsets and lengths are the file's own word, and kernels trust them.
                    whole.column(index).validate(full=True)
                for start in range(0, whole.num_rows, rows):
                    part = whole.slice(start, rows)
                    lines = np.arange(done + 1, (done := done + part.num_rows) + 1)
                    yield Batch({at: _rebased(part.column(at)) for at in columns}, lines, share)
            if not done:
                yield Batch({at: pa.nulls(0, schema[at].type) for at in columns}, np.arange(0), 1)

    @contextmanager
    def _reading(self) -> Iterator[tuple[pa.Schema, Iterator[tuple[pa.RecordBatch, float]]]]:
        """The schema, and each batch with the share of the file that ends with it."""
        try:
            data = pa.memory_map(str(self.file.path))
            size = data.size()
            if data.read_at(len(FILE_MARK), 0) == FILE_MARK:
                file = pa.ipc.open_file(data)
                count = file.num_record_batches
                yield file.schema, ((file.get_batch(at), (at + 1) / count) for at in range(count))
            else:
                # A stream that is cut off between two batches would read as a shorter one.
                if data.read_at(len(_STREAM_END), max(size - len(_STREAM_END), 0)) != _STREAM_END:
                    raise ValueError("it has no end mark")
                stream = pa.ipc.open_stream(data)
                yield stream.schema, ((batch, data.tell() / size) for batch in stream)
        except (OSError, ValueError, pa.ArrowException) as error:
            raise Invalid(
                f"{self.file.title} is not a whole Arrow file ({error}). Send it again, or name "
                "its format with format=."
            ) from error


def _rebased(values: pa.Array) -> pa.Array:
    """To cast a slice of text, pyarrow 8 also fills in offsets for all the rows before it."""
    is_text = values.type in (pa.string(), pa.binary())
    return pa.concat_arrays([values]) if is_text and values.offset else values
