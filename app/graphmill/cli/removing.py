"""`graphmill delete-rows` and `graphmill erase`."""

from typing import TYPE_CHECKING

from typer import Argument, Option

from graphmill.cli import progress, shell
from graphmill.cli.display import counted, note, say

if TYPE_CHECKING:
    from graphmill.client.records import RunInfo

_LEFT_TO_DO = {
    "tables_emptied": "These results serve nothing until their jobs have run again",
    "jobs_to_run": "Run these jobs, which were not queued",
    "sources_to_clear": "Erase them upstream too, or a refresh of these tables brings them back",
    "files_to_clear": "Erase them from these files too, which rules read",
    "jobs_to_edit": "These jobs still name an erased vertex",
    "columns_to_check": "Text in these columns may still be about an erased vertex",
}


def delete_rows(
    table: str = shell.TABLE,
    filter: str = Option(..., metavar="EXPRESSION", help="The rows for which it is true go."),
) -> None:
    """Publish a version of a table without some rows. `rollback` brings them back."""
    run = progress.follow(shell.graph().table(table).start_delete_rows(filter), table)
    deleted = counted(run["summary"]["rows_deleted"], "row")
    shell.answer(run, lambda _: say(f"Deleted {deleted} from {table}."))


def erase(
    ids: list[str] = Argument(..., help="Vertex ids, such as user#7."), yes: bool = shell.YES
) -> None:
    """Remove vertices from every table, result and kept version, for a privacy request."""
    graph = shell.graph()
    shell.confirm(f"Erase {counted(len(ids), 'id')} from '{graph.name}' for good?", yes)
    shell.answer(progress.follow(graph.start_erase(ids), "Erasing"), _show_erased)


def _show_erased(run: "RunInfo") -> None:
    summary = run["summary"]
    tables = ", ".join(summary["tables_changed"]) or "none"
    found = f"{summary['vertices_found']:,} of {counted(summary['vertices'], 'id')}"
    say(f"Found and erased {found}. Tables changed: {tables}.")
    for field, advice in _LEFT_TO_DO.items():
        if summary[field]:
            note(f"{advice}: {', '.join(summary[field])}.")
