"""The `graphmill` command."""

from pathlib import Path
from typing import Optional

import typer

from graphmill.settings import Settings

app = typer.Typer()


@app.callback()
def graphmill() -> None:
    """Load a graph, schedule algorithms on it, and query every vertex's result."""


@app.command()
def serve(
    data_dir: Optional[Path] = None, host: Optional[str] = None, port: Optional[int] = None
) -> None:
    """Run the API, the scheduler and a worker."""
    from graphmill.cli.service import run_service

    given = {"data_dir": data_dir, "host": host, "port": port}
    settings = Settings(**{name: value for name, value in given.items() if value is not None})
    run_service(settings, lambda url: typer.echo(f"Graphmill is serving at {url}"))
