"""A job that runs a program of rules."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, StrictStr

from graphmill.algorithms.tasks import Context, Estimate
from graphmill.allowed_folder import AllowedFolder
from graphmill.formats.options import InputFile
from graphmill.formats.scratch import Scratch, chunks_of
from graphmill.jobs.definition import Computed, JobDefinition, JobPlan
from graphmill.operators.storing import stored
from graphmill.places import Entry, FolderPlace
from graphmill.rules.limits import Bounds
from graphmill.rules.program import read_program
from graphmill.rules.running import Summary, check_program, is_two_way, run_program
from graphmill.settings import Settings
from graphmill.tables.layout import Layout
from graphmill.tables.snapshot import Snapshot

_FIXED_BYTES = 16 << 20
# A word for each value, twice while it is sorted, and an index.
_BYTES_PER_VALUE, _BYTES_PER_ROW, _BYTES_PER_FILE_BYTE = 12, 20, 6


class RulesJob(Bounds, JobDefinition):
    kind: Literal["rules"]
    program: StrictStr = Field(description="Facts, rules, and `@bind` and `@output` annotations.")
    confined_to: StrictStr | None = Field(
        None,
        description="The subfolder that its files must be in, if a key that is limited to some "
        "graphs wrote the program. A value that is sent is ignored.",
        readOnly=True,
    )

    class Config:
        schema_extra = {
            "example": {
                "name": "reachability",
                "kind": "rules",
                "program": '@bind("relation") edge(X, Y).\n'
                "reach(X, Y) :- edge(X, Y).\n"
                "reach(X, Z) :- reach(X, Y), edge(Y, Z).\n"
                '@output("reach").',
            }
        }

    def replacing(self, saved: Mapping[str, Any], only_graph: str | None) -> "RulesJob":
        """A limited key's change confines a program. Another key frees it by binding a new file."""
        before, confined_to = saved.get("program"), saved.get("confined_to")
        if only_graph and self.program != before:
            confined_to = only_graph
        elif confined_to and _file_names(self.program) - _file_names(saved["program"]):
            confined_to = None
        return self.copy(update={"confined_to": confined_to})

    def check(self, layouts: Mapping[str, Layout], settings: Settings) -> JobPlan:
        checked = check_program(read_program(self.program), layouts)
        return JobPlan(
            checked.uses,
            checked.outputs,
            checked.uses_now,
            revision=" ".join(entry.stamp for entry in self._files(settings)),
            blank_summary=Summary().dict(),
        )

    def estimate(self, tables: Mapping[str, Snapshot], settings: Settings) -> Estimate:
        """Of the facts that are read. How many will be derived cannot be known."""
        memory = _FIXED_BYTES + _BYTES_PER_FILE_BYTE * sum(
            e.size or 0 for e in self._files(settings)
        )
        for binding in read_program(self.program).bindings.values():
            if not binding.is_file:
                table = tables[binding.source]
                rows = table.row_count * (2 if is_two_way(table.layout) else 1)
                memory += rows * (_BYTES_PER_ROW + _BYTES_PER_VALUE * binding.width)
        keys = [len(segment.keys) for table in tables.values() for segment in table.segments]
        edges = sum(table.row_count for table in tables.values() if table.layout.shape == "edges")
        return Estimate(vertices=max(keys, default=0), edges=edges, memory_bytes=memory)

    def execute(
        self, tables: Mapping[str, Snapshot], context: Context, settings: Settings
    ) -> Computed:
        scratch = Scratch(context.scratch, settings.max_upload_bytes)

        def fetch(name: str) -> InputFile:
            """A copy, which cannot change while it is read."""
            with self._place(settings).open(Entry(name, name)) as stream:
                return scratch.rewrite(InputFile(Path(name), name), chunks_of(stream))

        program = read_program(self.program)
        frames, summary = run_program(program, tables, fetch, scratch, self, context)
        return Computed({name: stored(frame) for name, frame in frames.items()}, summary.dict())

    def _place(self, settings: Settings) -> FolderPlace:
        return FolderPlace(AllowedFolder.of(settings, self.confined_to))

    def _files(self, settings: Settings) -> list[Entry]:
        """A file that is not there yet has no stamp; it may be there when the job runs."""
        entries = []
        for binding in read_program(self.program).bindings.values():
            if binding.is_file:
                with binding.at.blamed():
                    place = self._place(settings)
                    place.allowed.resolve(binding.source)
                    folder, slash, name = binding.source.rpartition("/")
                    found = place.list_folder(folder + slash, name.__eq__)
                entries += found or [Entry(binding.source, binding.source)]
        return entries


def _file_names(program: str) -> set[str]:
    return {each.source for each in read_program(program).bindings.values() if each.is_file}
