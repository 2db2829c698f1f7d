"""Text for people. Whatever a user's data holds, it reaches the terminal as plain characters."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click
from rich.cells import cell_len

_UNITS = ("bytes", "KB", "MB", "GB", "TB")


def printable(text: str) -> str:
    """Control characters, which could move the cursor or forge a line, are spelled out."""
    if text.isprintable():
        return text
    return "".join(mark if mark.isprintable() else ascii(mark)[1:-1] for mark in text)


def say(text: str = "", bold: bool = False) -> None:
    """One line of a command's answer."""
    click.secho(printable(text), bold=bold or None)


def note(text: str) -> None:
    """One line beside the answer, which a pipe does not get."""
    click.echo(printable(text), err=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def in_bytes(size: float) -> str:
    """A GB is 1,024 MB, as in the settings and the console."""
    power = sum(size >= 1024**each for each in range(1, len(_UNITS)))
    return f"{size / 1024**power:.{1 if power else 0}f} {_UNITS[power]}"


def when(time: str | None) -> str | None:
    """One of the API's times, to the second."""
    return time and f"{time[:10]} {time[11:19]} UTC"


def cell(value: object) -> str:
    """Fractions are rounded for the eye; integers never are."""
    if value is None:
        return ""
    if isinstance(value, float) and len(repr(value)) > 12:
        return f"{value:.{6 if abs(value) < 1000 else 12}g}"
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = ", ".join(value)
    return printable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def show_table(
    rows: Iterable[Mapping[str, Any]], columns: Sequence[str] = (), empty: str = "No rows."
) -> None:
    """Aligned columns, with numbers to the right. Nothing is cut off or wrapped."""
    if not (rows := list(rows)):
        return note(empty)
    aligned = []
    for name in columns or dict.fromkeys(name for row in rows for name in row):
        values = [row.get(name) for row in rows]
        texts = [printable(name), *map(cell, values)]
        widths = [len(text) if text.isascii() else cell_len(text) for text in texts]
        numeric = all(type(value) in (int, float) for value in values if value is not None)
        widest = max(widths)
        padded = zip(texts, (" " * (widest - width) for width in widths))
        aligned.append([gap + text if numeric else text + gap for text, gap in padded])
    header, *lines = ("  ".join(cells).rstrip() for cells in zip(*aligned))
    click.secho(header, bold=True)
    click.echo("\n".join(lines))


def show_rows(rows: Sequence[Mapping[str, Any]]) -> None:
    """Rows of tables. `label` names the table, so it is shown only where they differ."""
    labels = {row.get("label") for row in rows}
    columns = dict.fromkeys(name for row in rows for name in row)
    show_table(rows, [name for name in columns if name != "label" or len(labels) > 1])


def show_fields(fields: Mapping[str, Any], indent: str = "") -> None:
    """A name and a value on each line. Empty ones are left out."""
    shown = {name: value for name, value in fields.items() if value not in (None, [], {})}
    width = max(map(len, shown), default=0)
    for name, value in shown.items():
        if isinstance(value, Mapping):
            say(f"{indent}{name}")
            show_fields(value, indent + "  ")
        elif isinstance(value, list) and all(isinstance(item, Mapping) for item in value):
            say(f"{indent}{name}")
            for item in value:
                parts = (f"{key} {cell(part)}" for key, part in item.items() if part or part == 0)
                say(f"{indent}  {', '.join(parts)}")
        else:
            say(f"{indent}{name:<{width}}  {cell(value)}")
