"""Decide which of a file's columns are the ends, and which property each of the others fills."""

from dataclasses import dataclass

from graphmill.datatypes import RESERVED_COLUMNS, ValueType
from graphmill.formats.ends import find_ends, fold, headings_of, locate
from graphmill.formats.options import ReadOptions, Target
from graphmill.formats.sources import Source
from graphmill.formats.values import Spelling, read, without_missing

_GEPHI = {"source", "target", "type"}


@dataclass(frozen=True)
class Columns:
    """Positions in one file. `names` are the file's own, with `column_3` for one that has none.

    `types` are those that the file states. In `direction`, each edge says whether it has one.
    """

    names: list[str]
    ends: tuple[int, ...]
    properties: dict[str, int]
    types: dict[str, ValueType]
    direction: int | None
    ignored: list[str]
    renamed: dict[str, str]

    @property
    def used(self) -> list[int]:
        direction = [] if self.direction is None else [self.direction]
        return sorted({*self.ends, *self.properties.values(), *direction})


def assign_columns(source: Source, target: Target, options: ReadOptions) -> Columns:
    layout, headings = source.layout, headings_of(source.layout, target)
    names = layout.titles
    ends = find_ends(source, names, target, options)
    others = {
        at: heading.name
        for at, heading in enumerate(headings)
        if at not in ends and heading.role not in ("direction", "absent")
    }
    if not layout.header and len(ends) == 2 and len(others) == 1:
        (last,), declared = others, list(target.properties or ())
        numbered = others[last] == "column_3" and _is_numeric(source, last)
        if (numbered or others[last] == "weight") and others[last] not in declared:
            others[last] = declared[0] if len(declared) == 1 else "weight"
    found: dict[str, int] = {}
    renamed = {}
    for at, name in others.items():
        free = name
        while free in (*RESERVED_COLUMNS, *found) or (free != name and free in others.values()):
            free = renamed[names[at]] = f"{free}_"
        found[free] = at

    def located(option: str) -> set[int]:
        chosen = getattr(options, option) or ()
        return {locate(source.file, name, names, found, option) for name in chosen}

    taken = set(others) if options.columns is None else located("columns")
    taken -= located("exclude") | {at for at in others if headings[at].role == "ignored"}
    if layout.header:
        taken -= {at for at in others if not layout.names[at] and _is_margin(source, at)}
    wanted = {name: at for name, at in found.items() if at in taken}
    if target.properties is not None:
        spare = {fold(name): at for name, at in wanted.items() if name not in target.properties}
        matches = {name: wanted.get(name, spare.get(fold(name))) for name in target.properties}
        wanted = {name: at for name, at in matches.items() if at is not None}
    types = {name: type for name, at in wanted.items() if (type := headings[at].type)}
    ignored = [name for name, at in found.items() if at not in wanted.values()]
    direction = next((at for at, each in enumerate(headings) if each.role == "direction"), None)
    if len(ends) == 2 and direction is None and _GEPHI <= set(folded := list(map(fold, names))):
        direction = folded.index("type")
    return Columns(names, ends, wanted, types, direction, ignored, renamed)


def _is_margin(source: Source, at: int) -> bool:
    """Whether a column with no name only sets the table off from the edge of a sheet."""
    return not len(source.sample([at]).column(at, False).drop_null())


def _is_numeric(source: Source, at: int) -> bool:
    values = without_missing(source.sample([at]).column(at, True))
    return any(
        read(values, "double", spelling).null_count == values.null_count
        for spelling in (Spelling("."), Spelling(","))
    )
