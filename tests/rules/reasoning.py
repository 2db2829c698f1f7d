"""Runs a program in this process, on tables that are given as Python values."""

import tempfile
from datetime import datetime, timezone
from pathlib import Path

import pyarrow as pa
import pytest

from graphmill.algorithms.declaration import Context
from graphmill.errors import Invalid
from graphmill.formats.options import InputFile
from graphmill.formats.scratch import Scratch
from graphmill.rules.limits import Bounds
from graphmill.rules.program import read_program
from graphmill.rules.running import check_program, run_program
from graphmill.tables.layout import Column, End, Layout
from graphmill.tables.segments import segment_from_rows
from graphmill.tables.snapshot import Snapshot, Version

NOW = datetime(2022, 6, 30, 12, tzinfo=timezone.utc)


def table(labels, rows, **types):
    """A vertex table for one label, an edge table for two. The keys come first in each row."""
    key_types = ["string" if rows and isinstance(rows[0][at], str) else "int64" for at in (0, 1)]
    layout = Layout(
        shape="vertices" if len(labels) == 1 else "edges",
        ends=[End(label=label, key_type=type) for label, type in zip(labels, key_types)],
        columns=[Column(name=name, type=type) for name, type in types.items()],
    )
    kinds = [*key_types[: len(labels)], *types.values()]
    columns = {
        name: pa.chunked_array([[row[at] for row in rows]], Column(name=name, type=kind).arrow_type)
        for at, (name, kind) in enumerate(zip(layout.fields, kinds))
    }
    return Snapshot("table", layout, Version(1, NOW, 1), [segment_from_rows(layout, columns)])


def run(text, tables=None, files=None, **bounds):
    """The frame of each output, and the summary."""
    program, tables = read_program(text), tables or {}
    checked = check_program(program, {name: each.layout for name, each in tables.items()})
    with tempfile.TemporaryDirectory() as folder:

        def fetch(name):
            (path := Path(folder, name)).write_bytes(files[name])
            return InputFile(path, name)

        context = Context(NOW, Path(folder), lambda *_: None)
        used = {name: tables[name] for name in checked.uses}
        scratch = Scratch(Path(folder), 1 << 30)
        return run_program(program, used, fetch, scratch, Bounds(**bounds), context)


def rows_of(frame):
    columns = [frame.column(name) for name in frame.layout.fields]
    spelled = [frame.keys.ids(c.to_numpy()) if c.type == pa.uint32() else c for c in columns]
    return list(zip(*(column.to_pylist() for column in spelled)))


def derive(text, tables=None, **options):
    """The rows of the predicate `out`, in their stored order."""
    return rows_of(run(f'{text}\n@output("out").', tables, **options)[0]["out"])


def facts(name, rows):
    def spell(value):
        return f'"{value}"' if isinstance(value, str) else "null" if value is None else repr(value)

    return " ".join(f"{name}({', '.join(map(spell, row))})." for row in rows) + "\n"


def refused(text, tables=None):
    """The message with which a program is refused before it reads anything."""
    with pytest.raises(Invalid) as caught:
        program = read_program(text if "@output" in text else f'{text}\n@output("out").')
        check_program(program, {name: each.layout for name, each in (tables or {}).items()})
    return caught.value.message


def failure(text, tables=None, **options):
    with pytest.raises(Invalid) as caught:
        derive(text, tables, **options)
    return caught.value.message
