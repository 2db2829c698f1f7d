"""`graphmill status`, `usage`, `audit` and `webhook`."""

from typing import Any, Optional

from typer import Argument, Option

from graphmill.cli import shell
from graphmill.cli.display import in_bytes, note, say, show_fields, show_table, when

webhook_app = shell.new_group("Have the ends of runs posted to a URL.")

_LIMIT = Option(20, "--limit", "-n", min=1, help="How many.")
_ID = Argument(..., help="The webhook's id, from `webhook list`.")


def status() -> None:
    """Show the workers, the queue, and the memory and disk that are left."""
    shell.answer(shell.client().instance.info(), _show_status)


def usage(
    since: Optional[str] = Option(None, metavar="DATE", help="The first day.  [default: 30 days]"),
    until: Optional[str] = Option(None, metavar="DATE", help="The last day.  [default: today]"),
) -> None:
    """Show the CPU time, memory, storage and cost of each graph and job."""
    used = shell.client().instance.usage(graph=shell.named_graph(), since=since, until=until)
    shell.answer(used, _show_usage)


def audit(limit: int = _LIMIT) -> None:
    """List who changed what, newest first. --json adds what it became."""
    entries = list(shell.client().instance.audit(graph=shell.named_graph(), limit=limit))
    lines = (dict(entry, at=when(entry["at"])) for entry in entries)
    columns = ("at", "actor", "action", "graph", "subject")
    shell.answer(entries, lambda _: show_table(lines, columns, "Nothing has been changed."))


@webhook_app.command(cls=shell.Remote)
def create(
    address: str = Argument(..., metavar="URL", help="Where to post."),
    events: Optional[list[str]] = Option(
        None,
        "--event",
        metavar="A,B",
        help="run.succeeded, run.failed, run.blocked; by default all.",
    ),
    graphs: Optional[list[str]] = Option(
        None, "--graph", "-g", metavar="A,B", help="Whose runs to tell of; by default all."
    ),
) -> None:
    """Add a webhook. Only its secret goes to standard output."""
    chosen = (shell.listed(names) if names else None for names in (events, graphs))
    hook = shell.client().instance.create_webhook(address, *chosen)
    note(f"Added webhook {hook['id']}. Keep its signing secret, which is shown only now.")
    shell.answer(hook, lambda _: say(hook["secret"]))


@webhook_app.command("list", cls=shell.Remote)
def list_webhooks() -> None:
    """List the webhooks, without their secrets."""
    hooks = shell.client().instance.webhooks()
    lines = (dict(hook, graphs=hook["graphs"] or "(all)") for hook in hooks)
    columns = ("id", "url", "events", "graphs")
    shell.answer(hooks, lambda _: show_table(lines, columns, "There are no webhooks."))


@webhook_app.command(cls=shell.Remote)
def deliveries(id: int = _ID, limit: int = _LIMIT) -> None:
    """List a webhook's events, newest first, and how each has fared."""
    events = list(shell.client().instance.deliveries(id, limit))
    lines = (dict(e, delivered=when(e["delivered_at"]), next_try=when(e["due_at"])) for e in events)
    columns = ("id", "event", "run_id", "attempts", "delivered", "next_try", "error")
    shell.answer(events, lambda _: show_table(lines, columns, "No events yet."))


@webhook_app.command(cls=shell.Remote)
def delete(id: int = _ID) -> None:
    """Remove a webhook."""
    shell.client().instance.delete_webhook(id)
    shell.answer({"deleted": id}, lambda _: say(f"Deleted webhook {id}."))


def _show_status(info: dict[str, Any]) -> None:
    reserved, memory = in_bytes(info["reserved_memory_bytes"]), in_bytes(info["memory_bytes"])
    show_fields(
        {
            "version": info["version"],
            "catalog": info["catalog"],
            "runs": f"{info['running_runs']:,} running, {info['queued_runs']:,} queued",
            "memory": f"{reserved} reserved of {memory}",
            "disk": f"{in_bytes(info['free_disk_bytes'])} free of {in_bytes(info['disk_bytes'])}",
        }
    )
    say()
    lines = (
        dict(each, worker=each["name"], since=when(each["started_at"])) for each in info["workers"]
    )
    columns = ("worker", "cores", "slots", "running", "since")
    show_table(lines, columns, "There is no worker, so runs wait. Start `graphmill worker`.")


def _show_usage(used: dict[str, Any]) -> None:
    def line(graph: str, job: str, figures: dict[str, Any]) -> dict[str, Any]:
        costs = {"cost": figures["cost"], "storage/month": figures["storage_cost_per_month"]}
        return {
            "graph": graph,
            "job": job,
            "runs": figures["runs"],
            "cpu seconds": round(figures["cpu_seconds"], 2),
            "peak memory": in_bytes(figures["peak_memory_bytes"]),
            "stored": in_bytes(figures["stored_bytes"]),
            **{name: f"{cost:,.4f}" for name, cost in costs.items() if cost is not None},
        }

    lines = []
    for graph in used["graphs"]:
        lines.append(line(graph["graph"], "(all)", graph))
        lines += [line(graph["graph"], job["job"], job) for job in graph["jobs"]]
    note(f"From {used['since']} to {used['until']}, in UTC.")
    show_table([*lines, line("(all)", "(all)", used)])
