"""JSON Lines: one object a line, whose fields are the columns.

Arrow parses a block of flat objects. It would round an integer past 64 bits, refuses a field of
mixed types and names no line, so any other block is parsed line by line.
"""

import codecs
import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from graphmill.datatypes import INT64_MAX, INT64_MIN
from graphmill.errors import Invalid
from graphmill.formats.decoding import undecodable
from graphmill.formats.options import MAX_COLUMNS, MAX_ROW_BYTES, InputFile
from graphmill.formats.scratch import Scratch
from graphmill.formats.sources import Faults, Layout
from graphmill.formats.spool import Spool, Spooled
from graphmill.formats.values import EXACT, TEXT
from graphmill.parallel import Array, parallel_map, thread_count

BLOCK_BYTES = 4 << 20
_NO_OBJECT = "the line is not one JSON object. Write one object on each line."


@dataclass(frozen=True)
class _Parsed:
    columns: dict[str, pa.Array]
    lines: Array
    malformed: Faults | None = None


def open_json_lines(file: InputFile, scratch: Scratch) -> Spooled:
    spool, blocks = Spool(scratch.new_path()), _blocks(file)
    places: dict[str, int] = {}
    while wave := list(islice(blocks, thread_count())):
        for parsed in parallel_map(lambda block: _parse(file, *block), wave):
            for name in parsed.columns:
                places.setdefault(name, len(places))
            _check_width(file, len(places))
            spool.add(None, {places[n]: v for n, v in parsed.columns.items()}, parsed.lines)
            if parsed.malformed:
                spool.add_malformed(None, parsed.malformed)
    if not places:
        raise Invalid(f"{file.title} has no line that is a JSON object. Write one on each line.")
    return Spooled(file, Layout("jsonl", list(places)), spool)


def _blocks(file: InputFile) -> Iterator[tuple[bytes, int]]:
    """Whole lines that end in LF, with the number of the first."""
    line = 1
    with file.path.open("rb") as stream:
        while data := stream.read(BLOCK_BYTES):
            data += (rest := stream.readline(MAX_ROW_BYTES))
            if len(rest) == MAX_ROW_BYTES:
                line += data.count(b"\n")
                raise Invalid(
                    f"{file.title}, line {line}: the row is longer than {MAX_ROW_BYTES:,} bytes. "
                    "Write one object on each line."
                )
            if not data.isascii() and (fault := undecodable(np.frombuffer(data, np.uint8))):
                raise Invalid(f"{file.title}, line {line + fault[0]}: {fault[1]}")
            data = data.removeprefix(codecs.BOM_UTF8) if line == 1 else data
            yield data if data.endswith(b"\n") else data + b"\n", line
            line += data.count(b"\n")


def _parse(file: InputFile, data: bytes, first_line: int) -> _Parsed:
    count = data.count(b"\n")
    flat = data.count(b"{") == data.count(b"\n{") + 1 == count and b"[" not in data
    # Arrow would make a column of each name before any could be counted.
    table = _read_flat(data) if flat and _has_few_names(data) else None
    if table is None or table.num_rows != count:
        return _parse_each(file, data, first_line)
    columns = {name: table[name].combine_chunks() for name in table.column_names}
    return _Parsed(columns, np.arange(first_line, first_line + count))


def _has_few_names(data: bytes) -> bool:
    """Whether the fields of the first line account for most fields of the others."""
    names = data[: data.index(b"\n")].split(b'":')[:-1][:MAX_COLUMNS]
    rest = data.count(b'":')
    for name in names:
        rest -= data.count(name[name.rfind(b'"') :] + b'":')
    return rest * data.count(b"\n") <= 1 << 26


def _read_flat(data: bytes) -> pa.Table | None:
    reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1)
    try:
        table = pyarrow.json.read_json(pa.BufferReader(data), reading)
        names = table.column_names
        # Arrow takes text that looks like a time for one.
        if times := [(f.name, pa.string()) for f in table.schema if pa.types.is_temporal(f.type)]:
            parsing = pyarrow.json.ParseOptions(explicit_schema=pa.schema(times))
            table = pyarrow.json.read_json(pa.BufferReader(data), reading, parsing).select(names)
        table.validate(full=True)
    except (pa.ArrowInvalid, UnicodeError):
        return None
    doubles = [column for column in table.columns if column.type == pa.float64()]
    rounded = any(pc.any(pc.greater_equal(pc.abs(each), float(EXACT))).as_py() for each in doubles)
    return None if rounded else table


def _parse_each(file: InputFile, data: bytes, first_line: int) -> _Parsed:
    objects: dict[int, dict[str, Any]] = {}
    others: dict[int, str] = {}
    for line, text in enumerate(data.decode().split("\n"), first_line):
        if (found := _object_in(text)) is not None:
            objects[line] = found
        elif text.strip():
            others[line] = text.strip()
    names = dict.fromkeys(name for row in objects.values() for name in row)
    _check_width(file, len(names))
    columns = {name: _column([row.get(name) for row in objects.values()]) for name in names}
    rows = pa.array(list(others.values()), TEXT)
    faults = Faults(np.array(list(others)), pa.repeat(_NO_OBJECT, len(others)), rows)
    return _Parsed(columns, np.array(list(objects), np.int64), faults if others else None)


def _object_in(text: str) -> dict[str, Any] | None:
    try:
        found = json.loads(text)
        if "\\u" in text:
            # Half of a surrogate pair is no text.
            json.dumps(found, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def _column(values: list[Any]) -> pa.Array:
    """Numbers or booleans where that loses nothing; else text, with lists and objects as JSON."""
    kinds = set(map(type, values)) - {type(None)}
    whole = [value for value in values if type(value) is int] or [0]
    if kinds == {bool} or kinds == {int} and INT64_MIN <= min(whole) <= max(whole) <= INT64_MAX:
        return pa.array(values)
    if float in kinds <= {int, float} and -EXACT <= min(whole) <= max(whole) <= EXACT:
        return pa.array(values, pa.float64())
    spell = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    return pa.array([v if v is None or type(v) is str else spell(v) for v in values], TEXT)


def _check_width(file: InputFile, names: int) -> None:
    if names > MAX_COLUMNS:
        raise Invalid(f"{file.title} has over {MAX_COLUMNS:,} field names. Save it with fewer.")
