"""What every format provides: named columns, in blocks of rows that threads can work on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np
import pyarrow as pa

from graphmill.formats.headings import Heading
from graphmill.formats.options import Format, InputFile
from graphmill.parallel import Array

Result = TypeVar("Result")
# Blocks that each thread has in flight.
BLOCKS_PER_THREAD = 4


@dataclass(frozen=True)
class Layout:
    """How a file is laid out. A column with no name has "" in `names`.

    A format may fix the `headings`, begin each row with a `tag`, and state how many rows and
    vertices there are. In a file that is `commented`, comments may also stand between rows.
    """

    format: Format
    names: list[str]
    header: bool = True
    separator: str | None = None
    skipped_lines: int = 0
    headings: Sequence[Heading] = ()
    undirected: bool = False
    commented: bool = False
    tag: str | None = None
    stated_rows: int | None = None
    stated_vertices: int | None = None
    continued_lines: Sequence[int] = ()

    @property
    def titles(self) -> list[str]:
        """The names, with `column_3` for a column that has none."""
        return [name.strip() or f"column_{at + 1}" for at, name in enumerate(self.names)]

    @property
    def typed(self) -> bool:
        """Whether the format has types of its own, so that its text is only ever text."""
        return self.format in ("parquet", "arrow", "jsonl")

    @property
    def unit(self) -> str:
        return "row" if self.format in ("parquet", "arrow", "xlsx") else "line"

    def places(self, lines: Array) -> Array:
        """Lines as the user counts them: in a sheet, a cell with line breaks is on one row."""
        return np.asarray(lines - np.searchsorted(self.continued_lines, lines, "right"))


@dataclass(frozen=True)
class Faults:
    """Rows that cannot be loaded: their `lines` within a block, why, and their text."""

    lines: Array
    reasons: pa.Array
    rows: pa.Array


class Block(Protocol):
    """Consecutive rows. Those that do not fit the layout are in `malformed`, and in no column."""

    malformed: list[Faults]
    # Whether text may still have spaces around it.
    padded: bool

    @property
    def lines(self) -> Array:
        """The line of each row, within the block."""

    def column(self, index: int, integers: bool) -> pa.Array:
        """The column as the file has it; with `integers`, text may come as int64 if it is plain."""

    def faults(self, rows: Array, reasons: pa.Array) -> Faults:
        """Describe the given rows."""


class Source(Protocol):
    """One file."""

    file: InputFile
    layout: Layout

    def sample(self, columns: Sequence[int]) -> Block:
        """The first rows."""

    def scan(
        self, columns: Sequence[int], work: Callable[[Block], Result]
    ) -> Iterator[tuple[Result, int, float]]:
        """`work` of each block in order, with the block's first line and the share now read.

        `work` runs on several threads, and may also be given blocks whose result is dropped.
        """
