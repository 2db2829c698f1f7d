"""Read users' files as the typed rows of one vertex or edge table."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa

from graphmill.datatypes import KeyType, ValueType
from graphmill.errors import Invalid, quoted
from graphmill.formats.inference import ANY_TYPE, best_type
from graphmill.formats.loading import Evidence, Loader, Plan
from graphmill.formats.options import ReadOptions, Target
from graphmill.formats.report import FileReport, ReadReport, first_fault, record_rejects
from graphmill.formats.sources import Source
from graphmill.formats.strays import stated_edge_count

Progress = Callable[[float], None]


class TypesChanged(Exception):
    """Later rows overturned what a sample suggested. Drop the batches so far, and read again."""


class RowReader:
    """`key_types` and `properties` come from the target or, where it is silent, from samples.

    Rejected rows go to the file at `rejected`.
    """

    key_types: tuple[KeyType, ...]
    properties: dict[str, ValueType]

    def __init__(
        self, sources: Iterable[Source], target: Target, options: ReadOptions, rejected: Path
    ) -> None:
        self._target, self._options, self._rejected = target, options, rejected
        self._loaders = [Loader(source, target, options) for source in sources]
        self._loaded = self._empty_ends = self._bad_rows = 0
        self._choose_types()
        self._sampled, self._sampled_keys = self.properties, self.key_types
        if target.directed is None and len({loader.undirected for loader in self._loaders}) > 1:
            raise Invalid(
                "Some of the files say that their edges are undirected, and others do not. Set "
                "directed=true or directed=false, or import them into two tables."
            )
        self.directed = target.directed
        if target.directed is None:
            self.directed = not any(loader.undirected for loader in self._loaders)

    def batches(self, progress: Progress) -> Iterator[pa.RecordBatch]:
        """The rows in file order: `id`, or `src` and `dst`, and then the properties.

        `progress` is told the share read. `TypesChanged` is raised at most once per reader.
        """
        self._loaded = self._empty_ends = self._bad_rows = 0
        self._rejected.unlink(missing_ok=True)
        plan = Plan(self.key_types, self.properties, self._unseen)
        for number, loader in enumerate(self._loaders):
            source, count, stated = loader.source, 0, None
            for loaded, line, share in source.scan(
                loader.columns.used, partial(loader.load, plan=plan)
            ):
                if loaded is None:
                    self._settle(progress)
                    raise TypesChanged
                if loaded.bad_rows and self._options.on_error == "fail":
                    raise first_fault(source, line, loaded.bad_rows)
                if rejects := loaded.empty_ends + loaded.bad_rows:
                    record_rejects(self._rejected, source, line, rejects)
                if not count and self._may_begin_with_counts(source):
                    stated = stated_edge_count(loaded.batch)
                count += loaded.batch.num_rows
                self._empty_ends += sum(len(faults.lines) for faults in loaded.empty_ends)
                self._bad_rows += sum(len(faults.lines) for faults in loaded.bad_rows)
                progress((number + share) / len(self._loaders))
                if loaded.batch.num_rows:
                    yield loaded.batch
            self._loaded += count
            if stated == count - 1:
                raise Invalid(
                    f"The first row of {quoted(source.file.name)} could be an edge, or the numbers "
                    f"of vertices and edges, since {stated:,} rows follow. Set header=false to "
                    "load it as an edge, or else remove it."
                )

    def report(self) -> ReadReport:
        """The counts are those of the latest call of `batches`."""
        columns = [loader.columns for loader in self._loaders]
        return ReadReport(
            files=[self._describe(loader) for loader in self._loaders],
            rows_read=self._loaded + self._empty_ends + self._bad_rows,
            rows_with_empty_end=self._empty_ends,
            bad_rows_skipped=self._bad_rows,
            ignored_columns=list(dict.fromkeys(name for file in columns for name in file.ignored)),
            missing_columns=[
                name
                for name in self.properties
                if any(name not in file.properties for file in columns)
            ],
            renamed_columns={old: new for file in columns for old, new in file.renamed.items()},
            notes=list(dict.fromkeys(self._notes())),
        )

    def _may_begin_with_counts(self, source: Source) -> bool:
        headless = not source.layout.header and source.layout.format in ("csv", "tsv")
        return headless and self._options.header is None and len(self._target.ends) == 2

    def _notes(self) -> Iterator[str]:
        for loader in self._loaders:
            yield from loader.notes(self.properties)
        for end, sampled, final in zip(self._target.ends, self._sampled_keys, self.key_types):
            if sampled != final:
                yield f"The keys of '{end.label}' begin as integers, but some later ones are text."
        for name, type in self.properties.items():
            if type == "string" and (first := self._sampled[name]) != "string":
                yield f"Column {quoted(name)} begins as {first}, but has text later on."

    def _settle(self, progress: Progress) -> None:
        """Judge every type by every row."""
        for number, loader in enumerate(self._loaders):
            for evidence, _, share in loader.source.scan(loader.columns.used, loader.survey):
                loader.evidence.add(evidence)
                progress((number + share) / len(self._loaders))
        self._choose_types()

    def _choose_types(self) -> None:
        ends = self._target.ends
        whole = Evidence([])
        for loader in self._loaders:
            whole.add(loader.evidence)
        self._unseen = frozenset(name for name, types in whole.types.items() if types == ANY_TYPE)
        inferred = {name: best_type(types) for name, types in whole.types.items()}
        self.properties = dict(self._target.properties or inferred)
        labels: dict[str, KeyType] = {end.label: "int64" for end in ends}
        for at, end in enumerate(ends):
            if not all(loader.evidence.integers(at) for loader in self._loaders):
                labels[end.label] = "string"
        self.key_types = tuple(
            self._target.declared_key_type(at) or labels[end.label] for at, end in enumerate(ends)
        )

    def _describe(self, loader: Loader) -> FileReport:
        layout, columns, roles = loader.source.layout, loader.columns, self._target.roles
        return FileReport(
            name=loader.source.file.name,
            format=layout.format,
            separator=layout.separator if layout.format in ("csv", "tsv") else None,
            header=layout.header,
            skipped_lines=layout.skipped_lines,
            roles={role: columns.names[at] for role, at in zip(roles, columns.ends)},
            stripped_prefixes={
                roles[at]: f"{end.label}#"
                for at, end in enumerate(self._target.ends)
                if loader.evidence.prefixed(at)
            },
            decimal=loader.decimal,
            date_orders={
                name: order
                for name, order in loader.date_orders.items()
                if self.properties[name] in ("date", "timestamp")
            },
        )
