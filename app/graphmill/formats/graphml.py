"""GraphML, which holds a graph's vertices and its edges.

The parser opens nothing but the file, and a file that declares an entity is refused.
"""

import re
from dataclasses import dataclass, field
from typing import NoReturn
from xml.parsers import expat

import numpy as np
import pyarrow as pa

from graphmill.datatypes import ValueType
from graphmill.errors import Invalid, quoted
from graphmill.formats.headings import Heading, type_named
from graphmill.formats.options import MAX_COLUMNS, MAX_ROW_BYTES, InputFile
from graphmill.formats.scratch import Scratch, chunks_of
from graphmill.formats.sources import Layout
from graphmill.formats.spool import Spool, Spooled
from graphmill.formats.values import TEXT

_PIECE_ROWS = 1 << 15
_PIECE_BYTES = 16 << 20
_MAX_DEPTH = 1000
_NAMESPACE = re.compile(r"^http://graphml\.graphdrawing\.org/xmlns\S* ")
_OWN_COLUMNS = {
    "node": [Heading("id", "key")],
    "edge": [
        Heading("source", "src"),
        Heading("target", "dst"),
        Heading("directed", "direction"),
        Heading("id", "key"),
    ],
}
# TinkerPop's names for the label.
_LABELS = {"node": "labelV", "edge": "labelE"}
_WAYS = {"true": "directed", "1": "directed", "false": "undirected", "0": "undirected"}

_Row = dict[int, str | None]


@dataclass
class _Table:
    """`places` has the column of each key's id."""

    headings: list[Heading]
    places: dict[str, int] = field(default_factory=dict)
    defaults: _Row = field(default_factory=dict)
    rows: list[_Row] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)


def open_graphml(file: InputFile, scratch: Scratch, encoding: str | None) -> list[Spooled]:
    """The vertices and the edges. `encoding` overrides the one that the file declares."""
    return _Reader(file, scratch, encoding).read()


class _Reader:
    def __init__(self, file: InputFile, scratch: Scratch, encoding: str | None) -> None:
        self._file, self._scratch, self._spool = file, scratch, Spool(scratch.new_path())
        self._tables = {kind: _Table(list(own)) for kind, own in _OWN_COLUMNS.items()}
        self._names: dict[str, str] = {}
        self._path: list[str] = []
        # The nodes and edges that are open, and the direction in each open graph.
        self._open: list[tuple[_Table, _Row, int]] = []
        self._ways: list[str] = []
        self._key, self._graphs, self._held, self._counted = "", 0, 0, 0
        self._text: list[str] | None = None
        self._parser = parser = expat.ParserCreate(encoding, " ")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._characters
        for event in ("EntityDecl", "SkippedEntity", "AttlistDecl"):
            setattr(parser, f"{event}Handler", self._refuse_declaration)

    def read(self) -> list[Spooled]:
        try:
            with self._file.path.open("rb") as stream:
                for chunk in chunks_of(stream):
                    self._parser.Parse(chunk)
                    if stream.tell() - self._parser.CurrentByteIndex > 2 * MAX_ROW_BYTES:
                        self._refuse(f"a tag is longer than {MAX_ROW_BYTES:,} bytes. Close it.")
            self._parser.Parse(b"", True)
        except (expat.ExpatError, ValueError, LookupError) as error:
            raise Invalid(
                f"{self._file.title} is not whole XML ({error}). Send it again, or set encoding=."
            ) from error
        self._flush()
        return [self._source(kind, table.headings) for kind, table in self._tables.items()]

    def _source(self, kind: str, headings: list[Heading]) -> Spooled:
        used = self._spool.filled[kind].union(range(1 if kind == "node" else 2))
        shown = [h if at in used else Heading(h.name, "absent") for at, h in enumerate(headings)]
        layout = Layout("graphml", [heading.name for heading in shown], headings=shown)
        return Spooled(self._file, layout, self._spool, kind)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        name = self._names.get(tag) or _NAMESPACE.sub("", tag)
        if len(self._names) < 100:
            self._names[tag] = name
        parent = self._path[-1] if self._path else None
        self._path.append(name)
        if parent is None and name != "graphml":
            self._refuse(f"this is XML of {quoted(name.split()[-1])}. Save the graph as GraphML.")
        elif len(self._path) > _MAX_DEPTH:
            self._refuse(f"elements nest over {_MAX_DEPTH:,} deep. Flatten them.")
        elif (parent, name) in (("node", "data"), ("edge", "data")) and self._open:
            self._key, self._text = attributes.get("key", ""), []
        elif parent == "graph" and name in _OWN_COLUMNS:
            self._open_row(name, attributes)
        elif name == "graph":
            self._graphs += parent == "graphml"
            if self._graphs > 1:
                self._refuse("a second graph begins. Save each graph in a file of its own.")
            self._ways.append(attributes.get("edgedefault", "directed"))
        elif (parent, name) == ("graphml", "key"):
            self._declare(attributes)
        elif (parent, name) == ("key", "default"):
            self._text = []
        elif name == "hyperedge":
            self._refuse("a hyperedge has no two ends. Write it as a vertex with edges.")
        else:
            # Markup within a value is an editor's drawing, such as yEd's.
            self._text = None

    def _open_row(self, kind: str, attributes: dict[str, str]) -> None:
        get, table = attributes.get, self._tables[kind]
        if kind == "node":
            row = {0: get("id")}
        else:
            way = _WAYS.get(get("directed", ""), self._ways[-1])
            row = {0: get("source"), 1: get("target"), 2: way, 3: get("id")}
        self._open.append((table, table.defaults | row, self._parser.CurrentLineNumber))

    def _end(self, tag: str) -> None:
        name = self._path.pop()
        if self._text is not None:
            self._keep("".join(self._text), name == "default")
            self._text = None
        elif name == "graph":
            self._ways.pop()
        elif name in _OWN_COLUMNS and self._path[-1] == "graph":
            table, row, line = self._open.pop()
            table.rows.append(row)
            table.lines.append(line)
            self._held += sum(map(len, filter(None, row.values())))
            if len(table.rows) >= _PIECE_ROWS or self._held >= _PIECE_BYTES:
                self._flush()

    def _characters(self, text: str) -> None:
        if self._text is not None:
            self._text.append(text)
            if len(self._text) > 1 and sum(map(len, self._text)) > MAX_ROW_BYTES:
                self._refuse(f"a value is longer than {MAX_ROW_BYTES:,} bytes. Shorten it.")

    def _keep(self, text: str, is_default: bool) -> None:
        if is_default:
            for table in self._tables.values():
                if self._key in table.places:
                    table.defaults[table.places[self._key]] = text
            return
        table, row, _ = self._open[-1]
        if self._key not in table.places:
            self._add_column(table, Heading(self._key))
        row[table.places[self._key]] = text

    def _declare(self, attributes: dict[str, str]) -> None:
        self._key = attributes.get("id", "")
        name = attributes.get("attr.name", self._key)
        for kind, table in self._tables.items():
            if attributes.get("for", "all") in (kind, "all"):
                type = type_named(attributes.get("attr.type", ""))
                label = Heading("label", "label")
                self._add_column(
                    table, label if name == _LABELS[kind] else Heading(name, None, type)
                )

    def _add_column(self, table: _Table, heading: Heading) -> None:
        """NetworkX declares a name once for each type that its values have."""
        for at, other in enumerate(table.headings):
            if (other.name, other.role) == (heading.name, heading.role):
                table.headings[at] = Heading(
                    other.name, other.role, _both(other.type, heading.type)
                )
                table.places[self._key] = at
                return
        if len(table.headings) == MAX_COLUMNS:
            self._refuse(f"there are over {MAX_COLUMNS:,} keys. Save it with fewer.")
        table.places[self._key] = len(table.headings)
        table.headings.append(heading)

    def _flush(self) -> None:
        for kind, table in self._tables.items():
            if table.rows:
                places = set().union(*table.rows)
                columns = {at: pa.array([r.get(at) for r in table.rows], TEXT) for at in places}
                self._spool.add(kind, columns, np.array(table.lines))
                table.rows, table.lines = [], []
        # A long default is copied into every row.
        self._counted, before = self._spool.size - self._parser.CurrentByteIndex, self._counted
        self._scratch.spend(self._file, max(self._counted, 0) - max(before, 0))
        self._held = 0

    def _refuse_declaration(self, *_: object) -> NoReturn:
        self._refuse("entities and DTD defaults are not expanded. Write their text out.")

    def _refuse(self, problem: str) -> NoReturn:
        raise Invalid(f"{self._file.title}, line {self._parser.CurrentLineNumber}: {problem}")


def _both(one: ValueType | None, other: ValueType | None) -> ValueType | None:
    return one if one == other else "double" if {one, other} == {"int64", "double"} else "string"
