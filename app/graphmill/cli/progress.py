"""Progress bars for transfers and runs. They go to standard error, and only to a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from graphmill.cli.display import in_bytes, note, printable

if TYPE_CHECKING:
    from graphmill.client import Run
    from graphmill.client.downloads import OnBytes
    from graphmill.client.records import RunInfo

# Called with the share that is done, if that is known, and a few words.
_Move = Callable[[float | None, str], None]


@contextmanager
def transfer(title: str) -> Iterator["OnBytes | None"]:
    with _bar(title) as move:

        def on_bytes(done: int, total: int | None) -> None:
            assert move is not None
            move(done / total if total else None, in_bytes(done))

        yield None if move is None else on_bytes


def follow(run: "Run", title: str) -> "RunInfo":
    """Wait for a run to end. Ctrl-C ends only the waiting, and says so."""
    try:
        with _bar(title) as move:

            def on_progress(info: "RunInfo") -> None:
                assert move is not None
                move(info["progress"], info["stage"] or info["status"])

            return run.wait(on_progress=None if move is None else on_progress)
    except KeyboardInterrupt:
        note(f"The run goes on. To end it: graphmill runs cancel {run.id}")
        raise


@contextmanager
def _bar(title: str) -> Iterator[_Move | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[words]}", markup=False),
    )
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bars:
        task = bars.add_task(printable(title), total=None, words="")

        def move(share: float | None, words: str) -> None:
            total = None if share is None else 1
            bars.update(task, total=total, completed=share, words=printable(words))

        yield move
