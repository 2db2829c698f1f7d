"""`graphmill serve`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Optional

from typer import Option

from graphmill.cli import shell
from graphmill.cli.display import note, say
from graphmill.cli.starting import starting
from graphmill.errors import Invalid

if TYPE_CHECKING:
    from graphmill.settings import Settings


def settings_from(**options: Any) -> "Settings":
    """The environment's settings, and over them the options that were given."""
    from pydantic import ValidationError

    from graphmill.inputs import explain_invalid
    from graphmill.settings import Settings

    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        faults = explain_invalid(error.errors())
        raise Invalid(f"{faults} Check the options and the GRAPHMILL_* variables.") from None


def serve(
    data_dir: Optional[Path] = Option(
        None, metavar="DIR", help="Where everything is kept.  [default: graphmill-data]"
    ),
    host: Optional[str] = Option(None, help="The address to listen on.  [default: 127.0.0.1]"),
    port: Optional[int] = Option(None, help="The port; 0 takes a free one.  [default: 8000]"),
) -> None:
    """Run the API, the console, the scheduler and a worker."""
    settings = settings_from(data_dir=data_dir, host=host, port=port)

    def announce(url: str) -> None:
        shell.answer({"url": url}, lambda _: say(f"Graphmill is serving at {url}"))

    start_service(settings, announce)


def start_service(settings: "Settings", on_ready: Callable[[str], None]) -> None:
    """Serves until it is stopped. Importing the service is the slow part of starting it."""
    if sys.stderr.isatty():
        note("Starting Graphmill. The first start takes a minute or so, to compile its kernels.")
    with starting(settings.data_dir) as started:
        from graphmill.cli.service import run_service

        def ready(url: str) -> None:
            started()
            on_ready(url)

        run_service(settings, ready)
