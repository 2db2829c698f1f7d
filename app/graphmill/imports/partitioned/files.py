"""Tells files of vertices from files of edges, and finds their columns of labels and ids."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

import pyarrow.compute as pc

from graphmill.captions import FEW_ROWS, are_captions
from graphmill.errors import Invalid, choices, quoted
from graphmill.formats.ends import fold, headings_of, likely_ends, usual_ends
from graphmill.formats.headings import Heading
from graphmill.formats.opening import Document
from graphmill.formats.options import End, ReadOptions, Target
from graphmill.formats.sources import Source
from graphmill.formats.writing import as_text
from graphmill.graphs.identity import EDGE_ID
from graphmill.imports.options import GraphImportOptions

# No property or table can have these names.
LABEL, _ANY_VERTEX = "~label", "~vertex"


@dataclass(frozen=True)
class Batch:
    """Files that are read as one. In the `loose` columns, text may yet turn out to be numbers.

    `spaces` has, for each end, the id space that a neo4j-admin header names.
    """

    sources: list[Source]
    target: Target
    options: ReadOptions
    loose: frozenset[str]
    spaces: list[str | None]


def sort_files(
    documents: Iterable[Document], options: GraphImportOptions, texts: Collection[str]
) -> list[Batch]:
    """`texts` are the properties that some table declares as text, which must stay as written."""
    batches: dict[object, Batch] = {}
    names: set[str] = set()
    for source, target in _sides(list(documents), options):
        own = headings_of(source.layout, target)
        names.update(source.layout.names, (heading.name for heading in own))
        headings = _headings(source, own, target, options)
        loose = {h.name for h in headings if not h.type and not source.layout.typed}
        headings = [
            replace(h, type="string") if h.name in loose & {*texts} else h for h in headings
        ]
        source.layout = replace(source.layout, headings=headings)
        # Text files that look alike are parts of one, and have their types judged together.
        alike = id(source) if source.layout.typed else (target.roles, *headings)
        spaces = {str(heading.role): heading.space for heading in own}
        others = dict.fromkeys({"key", "src", "dst", "columns", "exclude"} - {*target.roles})
        reading = options.reading.copy(update=others)
        batch = Batch([], target, reading, frozenset(loose), [spaces.get(r) for r in target.roles])
        batches.setdefault(alike, batch).sources.append(source)
    _require_named(options, names - {""})
    return list(batches.values())


def _sides(
    documents: list[Document], options: GraphImportOptions
) -> Iterator[tuple[Source, Target]]:
    end = End(_ANY_VERTEX, options.key_type)
    vertices, edges = Target((end,), None), Target((end, end), None, directed=options.directed)
    for document in documents:
        source = document.read_for(edges)
        has_edges = document.whole_graph or _holds_edges(source, edges, options, len(documents))
        if document.whole_graph or not has_edges:
            yield document.read_for(vertices), vertices
        if has_edges:
            yield source, edges


def _holds_edges(source: Source, edges: Target, options: GraphImportOptions, files: int) -> bool:
    layout, vertices = source.layout, replace(edges, ends=edges.ends[:1])
    headings = headings_of(layout, edges)
    if roles := {heading.role for heading in headings} & {"key", "src"}:
        return "src" in roles
    names = {fold(name) for name in layout.names}
    if options.src and fold(options.src) in names or usual_ends(layout.names, edges):
        return True
    if options.key and fold(options.key) in names or usual_ends(layout.names, vertices):
        return False
    if (layout.header or files == 1) and likely_ends(layout, edges):
        return True
    raise Invalid(
        f"{source.file.title} could hold vertices or edges. Give it a header, and name the column "
        "of vertices' ids with key=, or those of edges' ends with src= and dst=."
    )


def _headings(
    source: Source, own: list[Heading], target: Target, options: GraphImportOptions
) -> list[Heading]:
    """The file's own headings, with the label, an edge's id and unwanted columns marked."""
    spellings = [{h.name.casefold(), n.casefold()} for h, n in zip(own, source.layout.names)]

    def named(*wanted: str) -> list[int]:
        return [at for name in wanted for at, own in enumerate(spellings) if name.casefold() in own]

    def marked(role: str) -> list[int]:
        return [at for at, heading in enumerate(own) if heading.role == role]

    excluded = named(*options.exclude or ())
    wanted = range(len(own)) if options.columns is None else named(*options.columns)
    headings = [
        heading
        if at not in excluded and (at in wanted or heading.role) or heading.role in target.roles
        else replace(heading, role="ignored")
        for at, heading in enumerate(own)
    ]
    chosen = options.vertex_label if len(target.ends) == 1 else options.edge_label
    if chosen is None:
        labels = marked("label") + named("label")
        if labels and not marked("label"):
            _refuse_captions(source, labels[0], len(target.ends) == 1)
    else:
        labels = named(chosen) if chosen else []
    for at in labels[:1]:
        headings[at] = Heading(LABEL, type="string")
    if len(target.ends) == 2:
        plain = named("id") if options.edge_ids != "AUTO_GENERATED" else []
        ids = [at for at in marked("key") + named(EDGE_ID) + plain if at not in excluded]
        ends = named(options.src or "~from", options.dst or "~to") + marked("src") + marked("dst")
        for at in [at for at in ids if at not in ends and own[at].role != "absent"][:1]:
            headings[at] = Heading(EDGE_ID, type=None if source.layout.typed else "string")
    return headings


def _refuse_captions(source: Source, at: int, of_vertices: bool) -> None:
    """Gephi's `Label`, for one, is each row's caption, and would make a table of each."""
    names, values = source.layout.names, as_text(source.sample([at]).column(at, False))
    values = values.filter(pc.not_equal(values, ""))
    from_gephi = of_vertices and {"Id", "Label"} <= {*names}
    if are_captions(values.to_pylist(), 2 if from_gephi else FEW_ROWS):
        option = "vertex_label" if of_vertices else "edge_label"
        raise Invalid(
            f"{source.file.title}: the values of {quoted(names[at])} are mostly distinct, and as "
            f"labels each would get a table. To load the column as a property, set {option}= to "
            f"''. Otherwise name the column of labels, even this one, with {option}=."
        )


def _require_named(options: GraphImportOptions, names: set[str]) -> None:
    """A column that an option names need not be in every file, but must be in one."""
    known = {name.casefold() for name in names}
    for option in ("vertex_label", "edge_label", "columns", "exclude"):
        value = getattr(options, option) or []
        for name in [value] if isinstance(value, str) else value:
            if name.casefold() not in known:
                raise Invalid(
                    f"No file has a column {quoted(name)} for {option}=. {choices(name, names)}"
                )
