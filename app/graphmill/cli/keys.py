"""`graphmill key`."""

from typing import Optional

from typer import Argument, Option

from graphmill.cli import shell
from graphmill.cli.display import note, say, show_table, when

app = shell.new_group("Issue, list and revoke access keys.")


@app.command(cls=shell.Remote)
def create(
    name: str = Argument(..., help="Who or what will use it."),
    role: str = Option("reader", metavar="reader|writer|admin", help="What it may do."),
    graphs: Optional[list[str]] = Option(
        None, "--graph", "-g", metavar="A,B", help="The graphs that it reaches; by default all."
    ),
) -> None:
    """Issue a key. Only the secret goes to standard output."""
    issued = shell.client().create_key(name, role, shell.listed(graphs) if graphs else None)
    note(f"Issued {role} key {issued['id']}. Keep the secret, which is shown only now.")
    shell.answer(issued, lambda _: say(issued["key"]))


@app.command("list", cls=shell.Remote)
def list_keys() -> None:
    """List the issued keys, without their secrets."""
    keys = shell.client().keys()
    lines = (
        dict(
            key,
            graphs=key["graphs"] or "(all)",
            created=when(key["created_at"]),
            revoked=when(key["revoked_at"]),
        )
        for key in keys
    )
    columns = ("id", "name", "role", "graphs", "created", "revoked")
    shell.answer(keys, lambda _: show_table(lines, columns, "No keys have been issued."))


@app.command(cls=shell.Remote)
def revoke(id: int = Argument(..., help="The key's id, from `key list`.")) -> None:
    """Refuse a key from now on."""
    shell.client().revoke_key(id)
    shell.answer({"revoked": id}, lambda _: say(f"Revoked key {id}."))
