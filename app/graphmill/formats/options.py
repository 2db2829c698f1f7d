"""What a caller says about an import: the files, the table that they fill, and how to read them."""

import codecs
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import pyarrow as pa
from pydantic import BaseModel, Extra, Field, validator

from graphmill.datatypes import KeyType, ValueType
from graphmill.errors import quoted

Format = Literal["csv", "tsv", "parquet", "arrow", "jsonl", "xlsx", "graphml", "mtx", "dimacs"]
DateOrder = Literal["dmy", "mdy"]
DecimalMark = Literal[".", ","]

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
MAX_COLUMNS = 1000
MAX_ROW_BYTES = 1 << 20
# Python lists these among the encodings of text, but no file is saved in them.
_NO_FILE_ENCODINGS = ("idna", "punycode", "unicode-escape", "raw-unicode-escape")


class ReadOptions(BaseModel, extra=Extra.forbid):
    """How to read a file. What is left out is worked out from the file."""

    format: Format | None = Field(None, description="The format, if the file name does not tell.")
    key: str | None = Field(None, description="The vertex key's column: a name, or place from 1.")
    src: str | None = Field(None, description="The edge source's column: a name, or place from 1.")
    dst: str | None = Field(None, description="The edge target's column: a name, or place from 1.")
    separator: str | None = Field(
        None, description="One character, or comma, semicolon, tab, pipe or space."
    )
    header: bool | None = Field(None, description="Whether a row of column names comes first.")
    columns: list[str] | None = Field(None, description="Load only these properties.")
    exclude: list[str] | None = Field(None, description="Load all properties but these.")
    encoding: str | None = Field(None, description="For text that is not UTF-8, such as cp1252.")
    sheet: str | None = Field(None, description="The sheet, in a workbook that has several.")
    date_order: DateOrder | None = Field(
        None, description="Whether 01/02/2022 has the day first (dmy) or the month (mdy)."
    )
    serial_dates: bool | None = Field(
        None, description="Whether dates may be a spreadsheet's day numbers, such as 44592."
    )
    decimal: DecimalMark | None = Field(None, description="The decimal mark of numbers.")
    on_error: Literal["fail", "skip"] = Field(
        "fail", description="Whether a bad row fails the import, or is set aside and counted."
    )

    @validator("separator")
    def _one_character(cls, given: str | None) -> str | None:  # noqa: B902
        if given is None:
            return None
        mark = {**SEPARATORS, "\\t": "\t"}.get(given.lower(), given)
        if len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '"\r\n':
            names = ", ".join(SEPARATORS)
            raise ValueError(f"{quoted(given)} is no separator; give one ASCII mark, or {names}")
        return mark

    @validator("encoding")
    def _text_encoding(cls, given: str | None) -> str | None:  # noqa: B902
        if given is None:
            return None
        with suppress(LookupError, ValueError):
            "text".encode(given)
            if (name := codecs.lookup(given).name) not in _NO_FILE_ENCODINGS:
                return name
        raise ValueError(f"{quoted(given)} is no encoding; give one such as cp1252, gbk or utf-16")


@dataclass(frozen=True)
class InputFile:
    """A file on disk. `name` is the user's name for it, which tells format and compression.

    One that is `partial` is the start of a longer one. One that was `made` here is a passing copy.
    """

    path: Path
    name: str
    partial: bool = False
    made: bool = False

    @property
    def title(self) -> str:
        """What messages call the file."""
        return quoted(self.name) if self.name else "The file"


@dataclass(frozen=True)
class End:
    """The vertices that a key column names. With no `key_type`, the keys decide it."""

    label: str
    key_type: KeyType | None


@dataclass(frozen=True)
class Target:
    """The table to fill: one end for vertices, two for edges.

    With no `properties` the table is undeclared, and takes every column. `defaults` fill declared
    columns that a file lacks. `labels_guessed` says that the user did not name the ends' labels.
    `directed` is what the user says of the edges, against which the file has no say.
    """

    ends: tuple[End, ...]
    properties: Mapping[str, ValueType] | None
    defaults: Mapping[str, pa.Scalar] = field(default_factory=dict)
    labels_guessed: bool = False
    directed: bool | None = None

    def declared_key_type(self, end: int) -> KeyType | None:
        """Ends with one label share a type."""
        alike = (other for other in self.ends if other.label == self.ends[end].label)
        return next((other.key_type for other in alike if other.key_type), None)

    @property
    def roles(self) -> tuple[str, ...]:
        """The option that names each end's column."""
        return ("key",) if len(self.ends) == 1 else ("src", "dst")
