"""The tables that a job may read."""

from collections.abc import Iterator, Mapping

from graphmill.catalog.models import JobRecord, TableRecord
from graphmill.tables.layout import Layout


class Readable(Mapping[str, Layout]):
    """The layouts of all tables but the job's own, each parsed only if it is asked for.

    `served` has those that are known already, which go before the declared ones.
    """

    def __init__(
        self,
        job: JobRecord,
        tables: Mapping[str, TableRecord],
        served: Mapping[str, Layout] | None = None,
    ) -> None:
        self._job_id, self._tables, self._known = job.id, tables, dict(served or {})

    def __getitem__(self, name: str) -> Layout:
        if name not in self._known:
            table = self._tables[name]
            if table.job_id == self._job_id:
                raise KeyError(name)
            self._known[name] = Layout(**table.layout)
        return self._known[name]

    def __iter__(self) -> Iterator[str]:
        return (name for name, table in self._tables.items() if table.job_id != self._job_id)

    def __len__(self) -> int:
        return sum(1 for _ in self)
