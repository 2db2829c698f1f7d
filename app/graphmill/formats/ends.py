"""Find the columns that hold a file's keys, from their names and, failing those, their values."""

import re
from collections.abc import Sequence

import pyarrow.compute as pc

from graphmill.errors import Invalid, choices, quoted
from graphmill.formats.headings import Heading, read_heading
from graphmill.formats.options import InputFile, ReadOptions, Target
from graphmill.formats.sources import Layout, Source
from graphmill.formats.strays import NUMERIC
from graphmill.formats.values import without_missing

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


class HoldsVertices(Invalid):
    """A file whose header marks it as one of vertices was read for edges."""


def headings_of(layout: Layout, target: Target) -> list[Heading]:
    declared = target.properties or ()
    return list(layout.headings) or [read_heading(name, declared) for name in layout.titles]


def names_the_ends(cells: Sequence[str], target: Target, options: ReadOptions) -> bool:
    """Whether a row holds the usual names of the ends, or a name that the options give."""
    given = {getattr(options, role) or "" for role in target.roles}
    names = {name.casefold() for name in given if name and not name.isdecimal()}
    return bool(names.intersection(map(str.casefold, cells)) or usual_ends(cells, target))


def is_column_name(cell: str, target: Target) -> bool:
    """Whether a cell is far more likely to name a column than to be a value."""
    known = {*(target.properties or ()), *(end.label for end in target.ends), "name"}
    words = words_in(cell)
    if not words or cell[-1].isdigit() and words[-1] != "id":
        return False
    return fold(cell) in map(fold, known) or words[-1] in {"id"} | _RELATIVES | _MEASURES


def find_ends(
    source: Source, names: list[str], target: Target, options: ReadOptions
) -> tuple[int, ...]:
    file, layout, headings = source.file, source.layout, headings_of(source.layout, target)
    marked = _marked_ends(headings, target)
    settings = " and ".join(f"{role}=" for role in target.roles)
    for role in {"key", "src", "dst"}.difference(target.roles):
        if getattr(options, role) is not None:
            raise Invalid(f"{role}= does not apply to this kind of table. Use {settings}.")
    if not (marked or options.src or options.dst) and "key" in (h.role for h in headings):
        raise HoldsVertices(f"{file.title} holds vertices. Set kind=vertices, or src= and dst=.")
    if len(target.ends) == 1 and not options.key and "src" in (h.role for h in headings):
        raise Invalid(f"{file.title} holds edges. Import it into a table of edges, or set key=.")
    if len(names) < len(target.ends):
        raise Invalid(
            f"{file.title} has one column, but an edge needs two. Set separator=, or import it "
            "as vertices."
        )
    given = [
        None if (name := getattr(options, role)) is None else locate(file, name, names, {}, role)
        for role in target.roles
    ]
    guessed = marked or usual_ends(layout.names, target) or likely_ends(layout, target)
    if not (marked or layout.header) and given == [None, None] and _has_other_keys(source):
        guessed = None
    if None in given and len(set(given)) == 2 and len(names) == 2:
        guessed = (0, 1) if given[0] == 0 or given[1] == 1 else (1, 0)
    ends = [at if at is not None or not guessed else guessed[end] for end, at in enumerate(given)]
    if None in ends or len(set(ends)) < len(ends):
        otherwise = ", or kind=vertices" if target.labels_guessed and layout.header else ""
        has = f"the columns {quoted(names)}" if layout.header else f"{len(names)} unnamed columns"
        raise Invalid(
            f"{file.title} has {has}, and it is not clear which to take as "
            f"{' and '.join(target.roles)}. Set {settings}, each to a column of its own, by "
            f"name or by place from 1{otherwise}."
        )
    found = tuple(at for at in ends if at is not None)
    if target.labels_guessed and len(found) == 2 and (layout.header or marked):
        _require_one_kind(file, target, *((names[at], headings[at].space) for at in found))
    return found


def _marked_ends(headings: Sequence[Heading], target: Target) -> tuple[int, ...] | None:
    roles: list[str] = [heading.role or "" for heading in headings]
    return tuple(map(roles.index, target.roles)) if set(target.roles) <= set(roles) else None


def _has_other_keys(source: Source) -> bool:
    """With no header, whether a later column of text is as likely an end as the first two."""
    places = range(len(source.layout.names))
    sample = source.sample(places)
    first, second, *later = (
        set(pc.unique(without_missing(sample.column(at, False))).drop_null().to_pylist())
        for at in places
    )
    texts = [values for values in later if not all(map(NUMERIC.fullmatch, values))]
    if not texts or len(texts) == 1 and all(map(NUMERIC.fullmatch, first | second)):
        return False
    return len(first & second) <= max(len(values & first) for values in texts)


def usual_ends(names: Sequence[str], target: Target) -> tuple[int, ...] | None:
    """The columns named as ends: `src` and `dst`, `Source ID` and `Target ID`, `~id`."""
    headings = [read_heading(name.strip(), target.properties or ()) for name in names]
    if marked := _marked_ends(headings, target):
        return marked
    folded = [fold(heading.name) for heading in headings]
    if len(target.ends) == 1:
        keys = [*_KEYS[:2], *(f"{fold(kind)}id" for kind in (target.ends[0].label, *_KEYS[2:]))]
        return next(((folded.index(key),) for key in keys if key in folded), None)
    for suffix in ("", "id", "key", "node", "nodeid", "vertex"):
        for source, sink in _PAIRS:
            if source + suffix in folded and sink + suffix in folded:
                ends = folded.index(source + suffix), folded.index(sink + suffix)
                # After two other columns, `start` and `end` are more often times than vertices.
                if source != "start" or suffix or min(ends) < 2:
                    return ends
    return None


def likely_ends(layout: Layout, target: Target) -> tuple[int, ...] | None:
    """The ends where no usual name marks them, unless other columns are as likely."""
    count = len(target.ends)
    if not layout.header:
        return tuple(range(count))
    # A column with no name is a data frame's row numbers.
    words = {at: words_in(name) for at, name in enumerate(layout.names) if name or count == 1}
    kinds = [[at for at in words if _kind(words[at]) == words_in(end.label)] for end in target.ends]
    labelled = tuple(dict.fromkeys(at for matches in kinds for at in matches))
    if len(labelled) == count and all(kinds):
        return labelled
    for pair in _PAIRS if count == 2 else ():
        sides = [[at for at in words if word in words[at]] for word in pair]
        if all(len(side) == 1 for side in sides) and _MEASURES.isdisjoint(words[sides[0][0]]):
            return sides[0][0], sides[1][0]
    declared = set(map(fold, target.properties or ()))
    free = [at for at in words if fold(layout.names[at]) not in declared and words[at] != ["id"]]
    ids = [at for at in free if _ID_WORDS.intersection(words[at][-1:])]
    first = [at for at in free if _MEASURES.isdisjoint(words[at][-1:])][:count]
    if count == 2 and len(ids) == 2:
        first = ids
    elif count == 2 and not _MARKED_ENDS.isdisjoint(map(fold, layout.names)):
        return None
    elif len(words) == count:
        first = list(words)
        # `id,parent` is an edge list, but `id,name` is a list of vertices.
        if count == 2 and len(free) == 1 and not ids and _RELATIVES.isdisjoint(words[free[0]]):
            return None
    elif len(first) < count or (count == 2 and len(ids) > 2) or (ids and ids[0] not in first):
        return None
    elif count == 2 and not ids and words.get(0) == ["id"] and _are_attributes(words, first):
        return None
    # One column that is named for its label settles the direction.
    backwards = (
        count == 2 and kinds[0] != kinds[1] and (first[1] in kinds[0] or first[0] in kinds[1])
    )
    return tuple(first[::-1] if backwards else first)


def _are_attributes(words: dict[int, list[str]], columns: list[int]) -> bool:
    """After `id`, `user1,user2` and `payer,payee` are ends, but `name,city` describe a vertex."""
    one, other = (set(_kind(words[at])) for at in columns)
    return one != other and _RELATIVES.isdisjoint(one | other)


def _require_one_kind(file: InputFile, target: Target, *ends: tuple[str, str | None]) -> None:
    """Each end comes as its column's name, and the space that its keys are unique in."""
    (source, one), (sink, other) = ends
    kinds = [set(_kind(words_in(name))) for name in (source, sink)]
    apart = all(kinds) and kinds[0].isdisjoint(kinds[1]) and not usual_ends([source, sink], target)
    if one != other or apart and _RELATIVES.isdisjoint(kinds[0] | kinds[1]):
        raise Invalid(
            f"{file.title} links {quoted(source)} to {quoted(sink)}, which look like two kinds of "
            "thing whose keys must not mix. Name their labels with source= and target=; give both "
            "the same label if they are one kind."
        )


def locate(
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


def fold(name: str) -> str:
    return re.sub(r"[\s_~#%.:-]", "", name.casefold())


def words_in(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def _kind(words: list[str]) -> list[str]:
    """The words that say what a column holds: `user` of `user_id`, `user2` or `userA`."""
    return [word for word in words if word not in _ID_WORDS and not re.fullmatch("[a-z]", word)]
