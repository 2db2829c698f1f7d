"""Decide which of a file's columns are the ends, and which property each of the others fills."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from graphmill.datatypes import RESERVED_COLUMNS
from graphmill.errors import Invalid, choices, quoted
from graphmill.formats.options import InputFile, ReadOptions, Target
from graphmill.formats.sources import Layout

_KEYS = ("id", "key", "vertex", "node")
# In order of preference, since a file with `src` may use `source` for where a row came from.
_PAIRS = [
    pair.split("/")
    for pair in "src/dst source/target from/to src/dest source/destination source/dest src/target "
    "src/tgt start/end origin/destination origin/dest head/tail".split()
]
# One of these without its partner means that a column is missing.
_MARKED_ENDS = {"src", "dst"}
_ID_WORDS = {"id", "key", "uid", "uuid", "node", "vertex"}
# A part that one thing plays for another of its kind.
_RELATIVES = set(
    "friend follower followee followed following follows parent child manager boss sender "
    "receiver recipient caller callee payer payee citing cited referrer referee inviter invitee "
    "neighbor neighbour peer other contact left right first second subject object winner loser "
    "predecessor successor".split()
).union(*_PAIRS)
_MEASURES = set("weight score amount count cost distance date time timestamp ts label type".split())


@dataclass(frozen=True)
class Columns:
    """Positions in one file. `names` are the file's own, with `column_3` for one that has none."""

    names: list[str]
    ends: tuple[int, ...]
    properties: dict[str, int]
    ignored: list[str]
    renamed: dict[str, str]

    @property
    def used(self) -> list[int]:
        return sorted({*self.ends, *self.properties.values()})


def names_the_ends(cells: Sequence[str], target: Target, options: ReadOptions) -> bool:
    """Whether a row holds the usual names of the ends, or a name that the options give."""
    given = {getattr(options, role) or "" for role in target.roles}
    names = {name.casefold() for name in given if name and not name.isdecimal()}
    return bool(names.intersection(map(str.casefold, cells)) or _usual_ends(cells, target))


def is_column_name(cell: str, target: Target) -> bool:
    """Whether a cell is far more likely to name a column than to be a value."""
    known = {*(target.properties or ()), *(end.label for end in target.ends), "name"}
    words = _words(cell)
    if not words or cell[-1].isdigit() and words[-1] != "id":
        return False
    return _fold(cell) in map(_fold, known) or words[-1] in {"id"} | _RELATIVES | _MEASURES


def assign_columns(
    file: InputFile,
    layout: Layout,
    target: Target,
    options: ReadOptions,
    is_numeric: Callable[[int], bool],
) -> Columns:
    names = [name.strip() or f"column_{at + 1}" for at, name in enumerate(layout.names)]
    ends = _ends(file, names, layout, target, options)
    if target.labels_guessed and layout.header and len(ends) == 2:
        _require_one_kind(file, names[ends[0]], names[ends[1]])
    others = {at: name for at, name in enumerate(names) if at not in ends}
    if not layout.header and len(ends) == 2 and list(others) == [2] and is_numeric(2):
        declared = list(target.properties or ())
        if "column_3" not in declared:
            others[2] = declared[0] if len(declared) == 1 else "weight"
    found: dict[str, int] = {}
    renamed = {}
    for at, name in others.items():
        free = name
        while free in (*RESERVED_COLUMNS, *found) or (free != name and free in others.values()):
            free = renamed[name] = f"{free}_"
        found[free] = at
    wanted = found
    if options.columns is not None:
        chosen = {_locate(file, name, names, found, "columns") for name in options.columns}
        wanted = {name: at for name, at in found.items() if at in chosen}
    if target.properties is not None:
        spare = {_fold(name): at for name, at in wanted.items() if name not in target.properties}
        matches = {name: wanted.get(name, spare.get(_fold(name))) for name in target.properties}
        wanted = {name: at for name, at in matches.items() if at is not None}
    ignored = [name for name, at in found.items() if at not in wanted.values()]
    return Columns(names, ends, wanted, ignored, renamed)


def _ends(
    file: InputFile, names: list[str], layout: Layout, target: Target, options: ReadOptions
) -> tuple[int, ...]:
    settings = " and ".join(f"{role}=" for role in target.roles)
    for role in {"key", "src", "dst"}.difference(target.roles):
        if getattr(options, role) is not None:
            raise Invalid(f"{role}= does not apply to this kind of table. Use {settings}.")
    if len(names) < len(target.ends):
        raise Invalid(
            f"{file.title} has one column, but an edge needs two. Set separator=, or import it "
            "as vertices."
        )
    given = [
        None if (name := getattr(options, role)) is None else _locate(file, name, names, {}, role)
        for role in target.roles
    ]
    guessed = _usual_ends(layout.names, target) or _likely_ends(layout, target)
    if None in given and len(set(given)) == 2 and len(names) == 2:
        guessed = (0, 1) if given[0] == 0 or given[1] == 1 else (1, 0)
    ends = [at if at is not None or not guessed else guessed[end] for end, at in enumerate(given)]
    if None in ends or len(set(ends)) < len(ends):
        raise Invalid(
            f"{file.title} has the columns {quoted(names)}, and it is not clear which to take as "
            f"{' and '.join(target.roles)}. Set {settings}, each to a column of its own."
        )
    return tuple(at for at in ends if at is not None)


def _usual_ends(names: Sequence[str], target: Target) -> tuple[int, ...] | None:
    """The columns named as ends: `src` and `dst`, `Source ID` and `Target ID`, `~id`."""
    folded = [_fold(name) for name in names]
    if len(target.ends) == 1:
        keys = [*_KEYS[:2], *(f"{_fold(kind)}id" for kind in (target.ends[0].label, *_KEYS[2:]))]
        return next(((folded.index(key),) for key in keys if key in folded), None)
    for suffix in ("", "id", "key", "node", "nodeid", "vertex"):
        for source, sink in _PAIRS:
            if source + suffix in folded and sink + suffix in folded:
                ends = folded.index(source + suffix), folded.index(sink + suffix)
                # After two other columns, `start` and `end` are more often times than vertices.
                if source != "start" or suffix or min(ends) < 2:
                    return ends
    return None


def _likely_ends(layout: Layout, target: Target) -> tuple[int, ...] | None:
    """The ends where no usual name marks them, unless other columns are as likely."""
    count = len(target.ends)
    if not layout.header:
        return tuple(range(count))
    # A column with no name is a data frame's row numbers.
    words = {at: _words(name) for at, name in enumerate(layout.names) if name or count == 1}
    kinds = [[at for at in words if _kind(words[at]) == _words(end.label)] for end in target.ends]
    labelled = tuple(dict.fromkeys(at for matches in kinds for at in matches))
    if len(labelled) == count and all(kinds):
        return labelled
    for pair in _PAIRS if count == 2 else ():
        sides = [[at for at in words if word in words[at]] for word in pair]
        if all(len(side) == 1 for side in sides) and _MEASURES.isdisjoint(words[sides[0][0]]):
            return sides[0][0], sides[1][0]
    declared = set(map(_fold, target.properties or ()))
    free = [at for at in words if _fold(layout.names[at]) not in declared and words[at] != ["id"]]
    ids = [at for at in free if _ID_WORDS.intersection(words[at][-1:])]
    first = [at for at in free if _MEASURES.isdisjoint(words[at][-1:])][:count]
    if count == 2 and len(ids) == 2:
        first = ids
    elif count == 2 and not _MARKED_ENDS.isdisjoint(map(_fold, layout.names)):
        return None
    elif len(words) == count:
        first = list(words)
        # `id,parent` is an edge list, but `id,name` is a list of vertices.
        if count == 2 and len(free) == 1 and not ids and _RELATIVES.isdisjoint(words[free[0]]):
            return None
    elif len(first) < count or (count == 2 and len(ids) > 2) or (ids and ids[0] not in first):
        return None
    # One column that is named for its label settles the direction.
    backwards = (
        count == 2 and kinds[0] != kinds[1] and (first[1] in kinds[0] or first[0] in kinds[1])
    )
    return tuple(first[::-1] if backwards else first)


def _require_one_kind(file: InputFile, source: str, sink: str) -> None:
    kinds = [set(_kind(_words(name))) for name in (source, sink)]
    if all(kinds) and kinds[0].isdisjoint(kinds[1]) and _RELATIVES.isdisjoint(kinds[0] | kinds[1]):
        raise Invalid(
            f"{file.title} links {quoted(source)} to {quoted(sink)}, which look like two kinds of "
            "thing whose keys must not mix. Name their labels with source= and target=; give both "
            "the same label if they are one kind."
        )


def _locate(
    file: InputFile, wanted: str, names: list[str], aliases: dict[str, int], option: str
) -> int:
    """The column that an option means, by name or else by position."""
    lowered = [name.casefold() for name in names]
    if wanted in aliases:
        return aliases[wanted]
    if wanted in names:
        return names.index(wanted)
    if (name := wanted.strip().casefold()) in lowered:
        return lowered.index(name)
    if re.fullmatch("[0-9]{1,4}", name) and 1 <= int(name) <= len(names):
        return int(name) - 1
    raise Invalid(
        f"{file.title} has no column {quoted(wanted)} for {option}=. {choices(wanted, names)}"
    )


def _fold(name: str) -> str:
    return re.sub(r"[\s_~#%.:-]", "", name.casefold())


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def _kind(words: list[str]) -> list[str]:
    """The words that say what a column holds: `user` of `user_id`, `user2` or `userA`."""
    return [word for word in words if word not in _ID_WORDS and not re.fullmatch("[a-z]", word)]
