"""Parquet files as blocks of rows."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from graphmill.errors import Invalid, quoted
from graphmill.formats.columnar import Batch, Columnar
from graphmill.formats.options import InputFile
from graphmill.formats.sources import Layout


class ParquetFile(Columnar):
    def __init__(self, file: InputFile) -> None:
        try:
            self._schema = pq.ParquetFile(file.path).schema_arrow
            names = self._schema.names
        except (OSError, ValueError, pa.ArrowException) as error:
            raise Invalid(
                f"{file.title} is not a whole Parquet file ({error}). Send it again, or name its "
                "format with format=."
            ) from error
        super().__init__(file, Layout("parquet", names))
        if len(set(names)) < len(names):
            twice = quoted(max(names, key=names.count))
            raise Invalid(f"{file.title} has two columns named {twice}. Rename one.")

    def batches(self, columns: Sequence[int], rows: int) -> Iterator[Batch]:
        names = {index: self.layout.names[index] for index in columns}
        file, done = pq.ParquetFile(self.file.path, buffer_size=1 << 16), 0
        if not file.metadata.num_rows:
            yield Batch({at: pa.nulls(0, self._schema[at].type) for at in names}, np.arange(0), 1)
            return
        try:
            for batch in file.iter_batches(rows, columns=list(names.values())):
                lines = np.arange(done + 1, (done := done + batch.num_rows) + 1)
                arrays = {index: batch.column(name) for index, name in names.items()}
                yield Batch(arrays, lines, done / file.metadata.num_rows)
        except (OSError, pa.ArrowException) as error:
            if len(columns) == 1:
                raise self.unreadable(columns[0], f"It cannot be decoded ({error}).") from error
            # pyarrow 8 cannot decode RLE booleans, and does not say which column it failed on.
            for index in columns:
                for _ in self.batches([index], 1 << 20):
                    pass
            raise Invalid(f"{self.file.title} is damaged ({error}). Send it again.") from error
