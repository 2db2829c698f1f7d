"""Tell a file's compression and format, and open it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import PurePath

import pyarrow as pa

from graphmill.errors import Invalid
from graphmill.formats import arrow
from graphmill.formats.decoding import as_utf8
from graphmill.formats.delimited import DelimitedFile
from graphmill.formats.graphml import open_graphml
from graphmill.formats.jsonlines import open_json_lines
from graphmill.formats.numbered import (
    DIMACS_TOP,
    MATRIX_MARK,
    NumberedVertices,
    dimacs_layout,
    matrix_layout,
)
from graphmill.formats.options import Format, InputFile, ReadOptions, Target
from graphmill.formats.parquet import ParquetFile
from graphmill.formats.samples import needs_all_of, whole_rows
from graphmill.formats.scratch import Scratch, chunks_of
from graphmill.formats.sniffing import sniff
from graphmill.formats.sources import Layout, Source
from graphmill.formats.workbooks import sheet_as_csv

_CODECS = {".gz": "gzip", ".gzip": "gzip", ".bz2": "bz2", ".zst": "zstd", ".zstd": "zstd"}
_SUFFIXES: dict[str, Format] = {
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".arrow", ".arrows", ".feather"), "arrow"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".xlsx", ".xlsm"), "xlsx"),
    ".graphml": "graphml",
}
# Thrift's first field follows Parquet's mark, which tells it from a key such as PAR1.
_BINARY: dict[bytes, Format] = {
    b"PAR1\x15": "parquet",
    arrow.FILE_MARK: "arrow",
    arrow.STREAM_MARK: "arrow",
}
_TEXT: dict[Format, re.Pattern[bytes]] = {
    "mtx": re.compile(MATRIX_MARK, re.IGNORECASE),
    "dimacs": DIMACS_TOP,
    "graphml": re.compile(rb"\s*<(\?xml|!DOCTYPE|!--|graphml)"),
    "jsonl": re.compile(rb'\s*\{\s*"'),
}
_UNREADABLE = {
    rb"\x1f\x8b": "is gzip data. Give it a filename= that ends in .gz.",
    rb"BZh\d1AY": "is bzip2 data. Give it a filename= that ends in .bz2.",
    rb"\x28\xb5\x2f\xfd": "is zstd data. Give it a filename= that ends in .zst.",
    rb"\xfd7zXZ": "is xz data. Unpack it first.",
    rb"PK\x03\x04": "is a zip archive or a workbook. Give it a filename= with .zip or .xlsx.",
    rb"\xd0\xcf\x11\xe0": "is an old or encrypted workbook. Save it as plain xlsx, or as CSV.",
    rb"\s*\[\s*[{\[]": "is a JSON list. Write one object on each line.",
    rb'\s*\{(\s*\n|("directed"[^\n]*)?"nodes": ?\[\{)': "is one JSON document. Save it as GraphML.",
    rb"\S+ \S+ \{'": "has NetworkX's dictionaries. Name the attributes: data=['weight'].",
    rb"\*(?i:vertices|network) ": "is a Pajek file. Save it as GraphML or CSV.",
    rb"(Creator[^\n]*\s+)?graph\s*\[": "is a GML file. Save it as GraphML or CSV.",
    rb"(strict )?(di)?graph [^\n,;]*\{": "is a DOT file. Save it as GraphML or CSV.",
}
_NEO4J_HEADER = re.compile(rb"[^\r\n]*:(START_)?ID\b[^\r\n]*")
_HEAD_BYTES = 64 << 10
_SAMPLE_CHUNKS = 32


@dataclass(frozen=True)
class Document:
    """A file that is ready to be read for a table. A `whole_graph` has vertices and edges."""

    file: InputFile
    read_for: Callable[[Target], Source]
    whole_graph: bool = False


def open_documents(
    files: Sequence[InputFile], options: ReadOptions, scratch: Scratch
) -> Iterator[Document]:
    """A file that holds only a neo4j-admin header names the columns of those that follow it."""
    header = None
    for number, given in enumerate(files, 1):
        file, name = _unpacked(given, scratch)
        format = options.format or _binary_format(file) or _SUFFIXES.get(name.suffix)
        if options.sheet is not None and format != "xlsx" and len(files) == 1:
            raise Invalid(f"{file.title} is no workbook, so sheet= does not apply. Leave it out.")
        if options.encoding and format not in ("parquet", "arrow", "xlsx"):
            file = scratch.rewrite(file, as_utf8(file, options.encoding))
        head = _head(file)
        if not options.format and not options.separator and format in (None, "tsv"):
            format = _text_format(file, head) or format
        if file.partial:
            if format in ("parquet", "arrow", "xlsx", "graphml"):
                raise needs_all_of(file)
            file = scratch.rewrite(file, [whole_rows(file.path.read_bytes())])
        if format not in (None, "csv", "tsv"):
            yield _document(file, format, options, scratch)
            continue
        if _NEO4J_HEADER.match(head):
            header = head if len(files) > 1 and _NEO4J_HEADER.fullmatch(head.strip()) else None
            if header and number == len(files):
                raise Invalid(f"{file.title} holds only a header. List it before its rows' files.")
            if header:
                continue
        yield Document(file, partial(_delimited, file, options, header))


def _document(file: InputFile, format: str | None, options: ReadOptions, room: Scratch) -> Document:
    if format == "xlsx":
        copy, continued = sheet_as_csv(file, options, room)
        commas = options.copy(update={"separator": ",", "format": "xlsx"})
        return Document(file, partial(_sheet, copy, commas, continued))
    if format == "graphml":
        parts = open_graphml(file, room, "utf-8" if options.encoding else None)
        return Document(file, lambda target: parts[len(target.ends) - 1], True)
    if format in ("mtx", "dimacs"):
        find = matrix_layout if format == "mtx" else dimacs_layout
        edges = DelimitedFile(file, lambda head, _: find(head, file))
        vertices: Callable[[], Source] = partial(
            NumberedVertices, file, edges.layout, room.max_bytes
        )
        return Document(file, lambda target: edges if target.ends[1:] else vertices(), True)
    if format == "jsonl":
        source: Source = open_json_lines(file, room)
    else:
        source = ParquetFile(file) if format == "parquet" else arrow.ArrowFile(file)
    return Document(file, lambda _: source)


def _delimited(file: InputFile, options: ReadOptions, header: bytes | None, to: Target) -> Source:
    def find(head: bytes, whole: bool) -> tuple[Layout, int]:
        if header is None:
            return sniff(head, whole, file, to, options)
        return sniff(header, True, file, to, options)[0], 0

    return DelimitedFile(file, find, trusting=bool(options.header))


def _sheet(file: InputFile, options: ReadOptions, continued: list[int], to: Target) -> Source:
    source = _delimited(file, options, None, to)
    source.layout = replace(source.layout, format="xlsx", continued_lines=continued)
    return source


def _head(file: InputFile) -> bytes:
    with file.path.open("rb") as stream:
        return stream.read(_HEAD_BYTES).removeprefix(b"\xef\xbb\xbf")


def _binary_format(file: InputFile) -> Format | None:
    head = _head(file)
    return next((format for mark, format in _BINARY.items() if head.startswith(mark)), None)


def _text_format(file: InputFile, head: bytes) -> Format | None:
    for mark, problem in _UNREADABLE.items():
        if re.match(mark, head):
            raise Invalid(f"{file.title} {problem}")
    return next((format for format, start in _TEXT.items() if start.match(head)), None)


def _unpacked(file: InputFile, scratch: Scratch) -> tuple[InputFile, PurePath]:
    """The file with no compression, and the name that it then has."""
    name = PurePath(file.name.lower())
    if codec := _CODECS.get(name.suffix):
        return scratch.rewrite(file, _unpack(file, codec)), PurePath(name.stem)
    return file, name


def _unpack(file: InputFile, codec: str) -> Iterator[bytes]:
    chunk = None
    with pa.input_stream(str(file.path), compression=codec) as stream:
        try:
            for chunk in islice(chunks_of(stream), _SAMPLE_CHUNKS if file.partial else None):
                yield chunk
        except (OSError, pa.ArrowException) as error:
            if file.partial and chunk:
                return
            raise Invalid(
                f"{file.title} is not whole {codec} data ({error}). Send it again, or correct "
                "filename=."
            ) from error
