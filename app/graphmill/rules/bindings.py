"""`@bind`: the facts that a program takes from a table or a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa
from pydantic import ValidationError

from graphmill.errors import Invalid, choices, quoted
from graphmill.formats.opening import open_documents
from graphmill.formats.options import End, InputFile, ReadOptions, Target
from graphmill.formats.rows import RowReader, TypesChanged
from graphmill.formats.scratch import Scratch
from graphmill.inputs import explain_invalid
from graphmill.rules.kinds import UNKNOWN, VERTEX, Kind
from graphmill.rules.syntax import Annotation, Place
from graphmill.tables.layout import Layout

_OPTIONS = sorted(ReadOptions.__fields__.keys() - {"columns", "exclude"})


@dataclass(frozen=True)
class Binding:
    """`columns` are those that the annotation names; with none, the first `width` are taken."""

    source: str
    columns: tuple[str, ...]
    options: ReadOptions
    width: int
    at: Place

    @classmethod
    def of(cls, annotation: Annotation, width: int) -> "Binding":
        source, *rest = annotation.arguments
        given = dict(each.split("=", 1) for each in rest if _is_file(source) and "=" in each)
        columns = tuple(each for each in rest if not (given and "=" in each))
        for name in given.keys() - _OPTIONS:
            raise Invalid(f"a file has no option {quoted(name)}. {choices(name, _OPTIONS)}")
        if len(columns) not in (0, width):
            raise Invalid(f"@bind names {len(columns)} columns, for a predicate that has {width}.")
        try:
            return cls(source, columns, ReadOptions(**given), width, annotation.at)
        except ValidationError as error:
            raise Invalid(explain_invalid(error.errors())) from None

    @property
    def is_file(self) -> bool:
        return _is_file(self.source)

    def chosen(self, names: Sequence[str]) -> Sequence[str]:
        """The predicate's columns, of all that there are."""
        for name in self.columns:
            if name not in names:
                raise self.at.error(
                    f"{quoted(self.source)} has no column {quoted(name)}. {choices(name, names)}"
                )
        if not self.columns and self.width > len(names):
            raise self.at.error(
                f"{quoted(self.source)} has only the columns {', '.join(names)}, so its predicate "
                f"cannot have {self.width} arguments."
            )
        return self.columns or names[: self.width]

    def fields(self, layouts: Mapping[str, Layout]) -> Sequence[str]:
        if self.source not in layouts:
            remedy = choices(self.source, layouts)
            raise self.at.error(f"there is no table {quoted(self.source)} to read. {remedy}")
        return self.chosen(list(layouts[self.source].fields))

    def kinds(self, layouts: Mapping[str, Layout]) -> list[Kind]:
        if self.is_file:
            return [UNKNOWN] * self.width
        columns = [layouts[self.source].fields[name] for name in self.fields(layouts)]
        return [VERTEX if column.type == "id" else column.arrow_type for column in columns]


def _is_file(source: str) -> bool:
    """No table's name has either mark."""
    return "." in source or "/" in source


def read_file(binding: Binding, file: InputFile, scratch: Scratch) -> tuple[list[pa.Array], int]:
    """The predicate's columns, read as an import would, and how many rows were left out.

    With `src=` or `dst=` the file is read as edges, so that both ends get the same type.
    """
    options = binding.options
    ends = (End("vertex", None),) * (2 if options.src or options.dst else 1)
    if len(ends) == 1 and not options.key:
        options = options.copy(update={"key": "1"})
    target = Target(ends, None, directed=True)
    sources = [each.read_for(target) for each in open_documents([file], options, scratch)]
    reader = RowReader(sources, target, options, scratch.new_path())
    try:
        batches = list(reader.batches(lambda share: None))
    except TypesChanged:
        batches = list(reader.batches(lambda share: None))
    report = reader.report()
    own = {new: old for old, new in report.renamed_columns.items()}
    names = [*report.files[0].roles.values(), *(own.get(name, name) for name in reader.properties)]
    places = [names.index(name) for name in binding.chosen(names)]
    columns = [pa.concat_arrays([b.column(at) for b in batches] or [pa.nulls(0)]) for at in places]
    return columns, report.rows_with_empty_end + report.bad_rows_skipped
