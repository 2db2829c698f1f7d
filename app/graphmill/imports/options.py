"""An import's options, and the table that they make it fill."""

from typing import Literal

from pydantic import Field
from sqlmodel import Session

from graphmill.catalog.lookup import find_table, tables_of
from graphmill.catalog.models import TableRecord
from graphmill.datatypes import KeyType
from graphmill.errors import Conflict, Invalid
from graphmill.formats.options import End, ReadOptions, Target
from graphmill.graphs.config import shape_of
from graphmill.graphs.tables import refuse_result
from graphmill.inputs import Name
from graphmill.tables.layout import Layout
from graphmill.tables.publishing import refuse_edge_label
from graphmill.tables.store import Store

IdGeneration = Literal["USER_IDS", "AUTO_GENERATED"]

DEFAULT_LABEL = "vertex"
_EDGE_OPTIONS = ("src", "dst", "source", "target", "directed", "unique")


class UploadOptions(ReadOptions):
    """What an import into one table shares with one into a whole graph."""

    mode: Literal["append", "replace"] | None = Field(
        None, description="Add to the table, or supersede it. Needed if an edge table has rows."
    )
    filename: str = Field(
        "",
        max_length=1000,
        description="Tells format and compression. A `.tar` or `.zip` loads as one version.",
    )
    directed: bool | None = Field(None, description="For an undeclared edge table; default true.")
    key_type: KeyType | None = Field(
        None, description="For labels that the import declares; by default as the keys are written."
    )

    @property
    def reading(self) -> ReadOptions:
        return ReadOptions.construct(**self.dict(include=set(ReadOptions.__fields__)))


class ImportOptions(UploadOptions):
    allow_empty: bool = Field(False, description="Let a replace with no rows empty the table.")
    kind: Literal["edges", "vertices"] | None = Field(
        None, description="What an undeclared table holds; by default edges."
    )
    source: Name | None = Field(None, description="An undeclared edge table's source label.")
    target: Name | None = Field(None, description="An undeclared edge table's target label.")
    unique: bool | None = Field(None, description="For an undeclared edge table; default false.")


class GraphImportOptions(UploadOptions):
    """For files whose rows have labels. An id option that is left out follows the tables."""

    dry_run: bool = Field(False, description="Read and check everything, but store nothing.")
    vertex_label: str | None = Field(
        None, description="The column of vertices' labels, or empty for none; by default `label`."
    )
    edge_label: str | None = Field(
        None, description="The column of edges' labels, or empty for none; by default `label`."
    )
    default_vertex_label: Name | None = Field(
        None, description="For vertices with no label, and for ends that are not listed."
    )
    default_edge_label: Name = Field("edge", description="For edges with no label.")
    type_defaults: bool = Field(
        False, description="Give each new property its type's default, such as 0, and not null."
    )
    vertex_ids: IdGeneration = Field("USER_IDS", description="Where vertices' ids come from.")
    edge_ids: IdGeneration | None = Field(None, description="By default a column, if there is one.")
    retain_vertex_ids: bool | None = Field(None, description="If false, keys are numbered anew.")
    retain_edge_ids: bool | None = Field(None, description="Whether edges keep an `edge_id`.")
    partition_vertex_ids: bool | None = Field(None, description="Find vertices only by `label#id`.")
    partition_edge_ids: bool | None = Field(None, description="Find edges only by `label#id`.")


def check_upload(
    store: Store, session: Session, graph_id: int, table: str, options: UploadOptions, busy: bool
) -> None:
    """Refuses what needs no file to tell. `busy` says that an earlier import is under way."""
    if isinstance(options, ImportOptions):
        if len(find_target(session, graph_id, table, options).ends) == 1:
            return
        subject, found = f"Edge table '{table}' has rows", [find_table(session, graph_id, table)]
    else:
        subject, found = "The graph has edges", list(tables_of(session, graph_id).values())
    edges = (each for each in found if each and Layout(**each.layout).kind == "edge")
    if options.mode is None and (busy or any(store.load(session, t).row_count for t in edges)):
        raise Invalid(
            f"{subject} already. Say mode=append to add to them, or mode=replace to supersede them."
        )


def find_target(session: Session, graph_id: int, name: str, options: ImportOptions) -> Target:
    """Refuses options that contradict the table, or that do not apply to its kind."""
    table = find_table(session, graph_id, name)
    target = _declared(table, options) if table else _undeclared(session, graph_id, name, options)
    misplaced = _EDGE_OPTIONS if len(target.ends) == 1 else ("key",)
    for option in misplaced:
        if getattr(options, option) is not None:
            holds = "vertices" if len(target.ends) == 1 else "edges"
            remedy = "Leave it out." if table else "Leave it out, or say which it is with kind=."
            raise Invalid(f"{option}= does not apply to '{name}', a table of {holds}. {remedy}")
    return target


def _declared(table: TableRecord, options: ImportOptions) -> Target:
    refuse_result(table)
    layout = Layout(**table.layout)
    for option, declared in {"kind": layout.shape, **shape_of(layout)}.items():
        if getattr(options, option) not in (None, declared):
            raise Conflict(
                f"Table '{table.name}' is declared with {option}={str(declared).lower()}. Leave "
                f"{option}= out, or change the graph's config."
            )
    ends = tuple(End(end.label, end.key_type) for end in layout.ends)
    if table.implied:
        return Target(ends, None)
    defaults = {c.name: c.scalar(c.default) for c in layout.columns if c.default is not None}
    properties = {column.name: column.value_type for column in layout.columns}
    return Target(ends, properties, defaults, directed=layout.directed)


def _undeclared(session: Session, graph_id: int, name: str, options: ImportOptions) -> Target:
    refuse_edge_label(session, graph_id, name)
    if options.kind == "vertices":
        return Target((End(name, options.key_type),), None)
    ends = []
    for label in (options.source or DEFAULT_LABEL, options.target or DEFAULT_LABEL):
        vertices = find_table(session, graph_id, label)
        layout = vertices and Layout(**vertices.layout)
        if label == name or (layout and layout.kind != "vertex"):
            raise Conflict(
                f"Edges cannot end at '{label}', since that is not a table of vertices. Name "
                "other labels with source= and target=, or another table."
            )
        ends.append(End(label, layout.ends[0].key_type if layout else options.key_type))
    guessed = not (options.source or options.target)
    return Target(tuple(ends), None, labels_guessed=guessed, directed=options.directed)
