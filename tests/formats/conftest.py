from dataclasses import dataclass

import pyarrow as pa
import pytest

from graphmill.formats.opening import open_documents
from graphmill.formats.options import End, InputFile, ReadOptions, Target
from graphmill.formats.rows import RowReader, TypesChanged
from graphmill.formats.scratch import Scratch


@dataclass
class Import:
    reader: RowReader
    rows: list
    passes: int

    @property
    def report(self):
        return self.reader.report()


@pytest.fixture
def load(tmp_path):
    """Read files, given as text or bytes, the way an import does. Rows come back as tuples."""

    def run(
        *contents,
        name="data.csv",
        labels=("user", "user"),
        key_type=None,
        properties=None,
        defaults=None,
        guessed=False,
        directed=None,
        max_bytes=1 << 30,
        **options,
    ):
        files = []
        for number, content in enumerate(contents):
            files.append(InputFile(tmp_path / f"upload-{number}", name))
            files[-1].path.write_bytes(content.encode() if isinstance(content, str) else content)
        ends = tuple(End(label, key_type) for label in labels)
        target = Target(ends, properties, defaults or {}, guessed, directed)
        reading, scratch = ReadOptions(**options), Scratch(tmp_path, max_bytes)
        sources = [each.read_for(target) for each in open_documents(files, reading, scratch)]
        reader = RowReader(sources, target, reading, tmp_path / "rejected.csv")
        try:
            batches, passes = list(reader.batches(lambda share: None)), 1
        except TypesChanged:
            batches, passes = list(reader.batches(lambda share: None)), 2
        table = pa.Table.from_batches(batches) if batches else pa.table({})
        table.validate(full=True)
        return Import(reader, list(zip(*table.to_pydict().values())), passes)

    return run


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a file of a few lines span the sample and many blocks."""
    monkeypatch.setattr("graphmill.formats.delimited.BLOCK_BYTES", 16)
    monkeypatch.setattr("graphmill.formats.delimited.SAMPLE_BYTES", 32)
