"""What every command shares: its common options, its client, and how it ends when it fails."""

import json
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import click
import typer
from typer.core import TyperCommand, TyperGroup

from graphmill.cli.display import note, printable
from graphmill.cli.starting import await_start
from graphmill.errors import GraphmillError, Invalid, NotFound, choices, quoted

if TYPE_CHECKING:
    from graphmill.client import Client, Graph

DEFAULT_GRAPH = "default"
FAILED, BLOCKED, INTERRUPTED = 1, 3, 130

TABLE = typer.Argument(..., help="The table's name.")
YES = typer.Option(False, "--yes", "-y", help="Do not ask first.")

_Value = TypeVar("_Value")


def _remember(context: click.Context, option: click.Parameter, value: object) -> None:
    context.meta[str(option.name)] = value


def _shared(*names: str, **details: Any) -> click.Option:
    return click.Option(names, expose_value=False, callback=_remember, **details)


class Local(TyperCommand):
    """A command that needs no server. Its failure is one message and a status."""

    shared: tuple[click.Option, ...] = (_shared("--json", is_flag=True, help="Answer in JSON."),)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params += self.shared

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            raise typer.Exit(INTERRUPTED) from None
        except BrokenPipeError:
            raise  # click ends quietly when the reader has left, as `head` does.
        except GraphmillError as error:
            _fail(error.code, error.message)
        except OSError as error:
            place = f": {quoted(str(error.filename))}" if error.filename else ""
            _fail("os_error", f"{error.strerror or error}{place}.")
        except UnicodeError:
            _fail(Invalid.code, "An argument is not UTF-8 text. Check the terminal's encoding.")


class Remote(Local):
    """A command that goes through the client."""

    shared = (
        _shared("--url", metavar="URL", help="The server. Its key is GRAPHMILL_KEY."),
        _shared("--data-dir", metavar="DIR", help="Or find both in a server's data directory."),
        *Local.shared,
    )


class OnGraph(Remote):
    """A command that works on one graph."""

    shared = (
        _shared(
            "--graph",
            "-g",
            metavar="NAME",
            envvar="GRAPHMILL_GRAPH",
            help="Needed only if there are several graphs.",
        ),
        *Remote.shared,
    )


class _InOrder(TyperGroup):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


def new_group(help: str) -> typer.Typer:
    """Its help lists commands in the order that they were added."""
    settings = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
    return typer.Typer(
        cls=_InOrder,
        help=help,
        no_args_is_help=True,
        add_completion=False,
        context_settings=settings,
    )


def client() -> "Client":
    context = click.get_current_context()
    if "client" not in context.meta:
        # httpx 0.23 imports a command line of its own where rich is installed, in a third of the
        # time that it takes to start. This makes it do without.
        sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
        from graphmill.client import Client, Unreachable
        from graphmill.client.discovery import data_folder

        url, data_dir = context.meta["url"], context.meta["data_dir"]
        try:
            found = Client(url, data_dir=data_dir)
        except Unreachable:
            await_start(data_folder(data_dir))
            found = Client(url, data_dir=data_dir)
        context.meta["client"] = context.with_resource(found)
    connected: "Client" = context.meta["client"]
    return connected


def named_graph() -> str | None:
    name: str | None = click.get_current_context().meta["graph"]
    return name


def graph(create: bool = False) -> "Graph":
    """The graph that was named; or else the only one there is, or the one called `default`."""
    if (name := named_graph()) is None:
        names = [config["name"] for config in client().graphs()]
        if not names and not create:
            raise NotFound("There is no graph yet. Load one with `graphmill import FILE`.")
        if len(names) > 1 and DEFAULT_GRAPH not in names:
            raise Invalid(f"Name a graph with --graph or GRAPHMILL_GRAPH. {choices('', names)}")
        name = names[0] if len(names) == 1 else DEFAULT_GRAPH
    return client().create_graph(name, exist_ok=True) if create else client().graph(name)


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get("json"))


def answer(value: _Value, for_people: Callable[[_Value], None]) -> None:
    """Print a command's outcome, in the form that was asked for."""
    if wants_json():
        click.echo(json.dumps(value, default=str))
    else:
        for_people(value)


def confirm(question: str, yes: bool) -> None:
    if not yes and not sys.stdin.isatty():
        raise Invalid(f"{question} Add --yes to say so.")
    if not yes:
        click.confirm(printable(question), abort=True, err=True)


def parse_json(text: str | bytes, title: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{title} is not JSON: {error}.") from None


def read_object(path: Path) -> dict[str, Any]:
    """The JSON object in a file; `-` is standard input."""
    with click.open_file(os.fspath(path), "rb") as file:
        value = parse_json(file.read(), quoted(str(path)))
    if not isinstance(value, dict):
        raise Invalid(f"{quoted(str(path))} must hold one JSON object.")
    return value


def pairs(texts: list[str] | None, option: str) -> Mapping[str, str]:
    """The values of a repeated `NAME=VALUE` option."""
    found: dict[str, str] = {}
    for text in texts or ():
        name, equals, value = text.partition("=")
        if not equals:
            raise Invalid(f"{option} takes NAME=VALUE, unlike {quoted(text)}.")
        if name in found:
            raise Invalid(f"{option} gives {quoted(name)} twice. Give it once.")
        found[name] = value
    return found


def listed(texts: list[str] | None) -> list[str]:
    """The names in an option that may be repeated, or hold several with commas between."""
    return [name.strip() for text in texts or () for name in text.split(",") if name.strip()]


def _fail(code: str, message: str) -> NoReturn:
    if wants_json():
        click.echo(json.dumps({"error": {"code": code, "message": message}}), err=True)
    else:
        note(f"Error: {message}")
    raise typer.Exit(FAILED)
