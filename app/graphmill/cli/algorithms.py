"""`graphmill algorithms`, and reading parameters. Both follow the server's own catalogue."""

import json
import textwrap
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Optional

from typer import Argument

from graphmill.cli import shell
from graphmill.cli.display import cell, say, show_table
from graphmill.errors import Invalid, NotFound, choices, quoted

if TYPE_CHECKING:
    from graphmill.client.records import AlgorithmInfo

_Schema = Mapping[str, Any]
_WIDTH = 96


def algorithms(name: Optional[str] = Argument(None, help="One to describe in full.")) -> None:
    """List the algorithms, or describe one and its parameters."""
    if name is None:
        shell.answer(shell.client().algorithms(), lambda all: show_table(all, ("name", "title")))
    else:
        shell.answer(find_algorithm(name), _describe)


def find_algorithm(name: str) -> "AlgorithmInfo":
    known = {algorithm["name"]: algorithm for algorithm in shell.client().algorithms()}
    if name not in known:
        raise NotFound(f"There is no algorithm {quoted(name)}. {choices(name, known)}")
    return known[name]


def read_parameters(algorithm: "AlgorithmInfo", texts: Mapping[str, str]) -> dict[str, Any]:
    """Each text as the type that its parameter has, so that the key `007` stays as written."""
    schemas = algorithm["parameters"].get("properties", {})
    for name in texts.keys() - schemas.keys():
        raise Invalid(
            f"{algorithm['name']} has no parameter {quoted(name)}. {choices(name, schemas)}"
        )
    return {name: _read(text, schemas[name]) for name, text in texts.items()}


def _read(text: str, schema: _Schema) -> Any:
    types = _types(schema)
    if not text:
        return None
    if "string" in types:
        return text
    if "array" in types and not text.startswith("["):
        return [_read(item, schema.get("items", {})) for item in shell.listed([text])]
    try:
        value = json.loads(text, parse_constant=str)
    except ValueError:
        return text
    return text if value in (float("inf"), float("-inf")) else value


def _types(schema: _Schema) -> list[str]:
    return [form["type"] for form in schema.get("anyOf", [schema]) if "type" in form]


def _describe(algorithm: "AlgorithmInfo") -> None:
    say(f"{algorithm['name']}: {algorithm['title']}", bold=True)
    _paragraph(algorithm["description"])
    weights = "Takes" if algorithm["takes_weights"] else "Does not take"
    say(f"{weights} weights. Engines: {', '.join(algorithm['engines'])}.")
    ends = ["id"] if algorithm["shape"] == "vertices" else ["src", "dst"]
    say(f"Columns: {', '.join([*ends, *(column['name'] for column in algorithm['columns'])])}.")
    schema = algorithm["parameters"]
    if parameters := schema.get("properties"):
        say()
        say("Parameters, each given as -p NAME=VALUE:", bold=True)
    for name, parameter in (parameters or {}).items():
        forms = parameter.get("enum") or _types(parameter)
        default = parameter.get("default")
        need = "optional" if default is None else f"default {cell(default)}"
        need = "required" if name in schema.get("required", ()) else need
        say(f"  {name} ({' or '.join(map(cell, forms))}; {need})")
        _paragraph(parameter.get("description", ""), indent=" " * 6)


def _paragraph(text: str, indent: str = "") -> None:
    for line in textwrap.wrap(text, _WIDTH, initial_indent=indent, subsequent_indent=indent):
        say(line)
