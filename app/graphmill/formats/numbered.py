"""Matrix Market and DIMACS: edges between vertices that are numbered from 1 to a stated count."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from graphmill.errors import Invalid, TooLarge, quoted
from graphmill.formats.columnar import Batch, Columnar
from graphmill.formats.decoding import LINE_END
from graphmill.formats.headings import Heading
from graphmill.formats.options import InputFile
from graphmill.formats.sources import Layout

MATRIX_MARK = b"%%matrixmarket"
# Comments, the problem line, and the source and sink of a flow problem.
DIMACS_TOP = re.compile(
    rb"(?:c(?:[ \t][^\r\n]*)?[\r\n]|\s)*p[ \t]+(?P<problem>[a-z]+)[ \t]+(?P<vertices>\d{1,18})"
    rb"[ \t]+(?P<edges>\d{1,18})[ \t]*(?:[\r\n]+|\Z)(?:(?:c|n[ \t]+\d+[ \t]+[st])\b[^\r\n]*|\s)*"
)
_MATRIX_TOP = re.compile(
    rb"(?P<banner>%%[^\r\n]*)(?:%[^\r\n]*[\r\n]|\s)*"
    rb"(?P<rows>\d{1,18})[ \t]+(?P<columns>\d{1,18})[ \t]+(?P<edges>\d{1,18})[ \t]*(?:\r\n?|\n|\Z)"
)
_ENDS = [Heading("src", "src"), Heading("dst", "dst")]
_VALUES: dict[str, list[Heading]] = {
    "pattern": [],
    "integer": [Heading("weight", type="int64")],
    "real": [Heading("weight", type="double")],
    "double": [Heading("weight", type="double")],
}
_ARC_VALUES = {b"max": ["capacity"], b"min": ["low", "capacity", "cost"]}


def matrix_layout(head: bytes, file: InputFile) -> tuple[Layout, int]:
    """The layout of a Matrix Market file, and the offset of its first entry."""
    top = _MATRIX_TOP.match(head)
    words = head[:200].splitlines()[0].decode(errors="replace").lower().split() if head else []
    if not top or words[1:3] != ["matrix", "coordinate"] or len(words) != 5:
        raise Invalid(
            f"{file.title} does not begin with '%%MatrixMarket matrix coordinate', a field, a "
            "symmetry and a line of three sizes. Save it as a sparse matrix, or set format=csv."
        )
    if words[3] not in _VALUES or words[4] not in ("general", "symmetric"):
        raise Invalid(
            f"{file.title} is a {quoted(' '.join(words[3:]))} matrix. Save it as a general or "
            "symmetric one, of real, integer or pattern entries."
        )
    square = top["rows"] == top["columns"]
    ends = _ENDS if square else [Heading(n, e.role, space=n) for n, e in zip(("row", "col"), _ENDS)]
    layout = Layout(
        "mtx",
        [heading.name for heading in ends + _VALUES[words[3]]],
        header=False,
        separator=" ",
        skipped_lines=len(LINE_END.findall(top[0])),
        headings=ends + _VALUES[words[3]],
        undirected=words[4] == "symmetric",
        commented=True,
        stated_rows=int(top["edges"]),
        stated_vertices=int(top["rows"]) if square else None,
    )
    return layout, top.end()


def dimacs_layout(head: bytes, file: InputFile) -> tuple[Layout, int]:
    """The layout of a DIMACS file, and the offset of its first arc (`a`) or edge (`e`)."""
    if not (top := DIMACS_TOP.match(head)):
        raise Invalid(
            f"{file.title} has no DIMACS problem line, such as 'p sp 4 5', after its comments. "
            "Add one, or set format=csv."
        )
    first = (head[top.end() :].splitlines() or [b""])[0].split()
    undirected = first[:1] == [b"e"]
    values = _ARC_VALUES.get(top["problem"], ["weight"] if len(first) > 3 else [])
    headings = [Heading("tag", "absent"), *_ENDS, *map(Heading, values)]
    layout = Layout(
        "dimacs",
        [heading.name for heading in headings],
        header=False,
        separator=" ",
        skipped_lines=len(LINE_END.findall(top[0])),
        headings=headings,
        undirected=undirected,
        tag="e" if undirected else "a",
        stated_rows=int(top["edges"]),
        stated_vertices=int(top["vertices"]),
    )
    return layout, top.end()


class NumberedVertices(Columnar):
    """Every vertex that a file counts, whether or not an edge names it."""

    def __init__(self, file: InputFile, edges: Layout, max_bytes: int) -> None:
        super().__init__(file, Layout(edges.format, ["id"], header=False))
        if edges.stated_vertices is None:
            raise Invalid(
                f"{file.title} is not a square matrix, so its rows and columns are two kinds of "
                "vertex. Import its edges into a table, with source= and target=."
            )
        self._count = edges.stated_vertices
        if 8 * self._count > max_bytes:
            raise TooLarge(
                f"{file.title} counts {self._count:,} vertices, which take the import past "
                f"{max_bytes:,} bytes. Import its edges alone, into a table."
            )

    def batches(self, columns: Sequence[int], rows: int) -> Iterator[Batch]:
        for start in range(1, self._count + 1, rows):
            keys = np.arange(start, min(start + rows, self._count + 1))
            yield Batch({0: pa.array(keys)}, keys, int(keys[-1]) / self._count)
