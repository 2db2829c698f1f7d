"""A file's columns of keys: their forms, and the forms in which they cannot be trusted."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from graphmill.errors import Invalid, quoted
from graphmill.formats.cells import plain_integers
from graphmill.formats.sources import Block
from graphmill.formats.values import EXACT, TEXT, Spelling, read
from graphmill.formats.writing import as_text, bytes_among
from graphmill.inputs import KEY_PADDING

_ROUNDED = r"^-?\d([.,]\d+)?[eE]\+\d\d$"


def keys_in(block: Block, at: int, integers: bool) -> pa.Array:
    """A column of keys, with null for each empty one."""
    keys = block.column(at, integers)
    if keys.type == pa.float64():
        return pc.if_else(pc.is_nan(keys), None, keys)
    return trimmed(keys) if block.padded else keys


def trimmed(keys: pa.Array) -> pa.Array:
    """With no spaces around them, and with null for each empty one."""
    if keys.type != TEXT:
        return keys
    keys = pc.utf8_trim(keys, KEY_PADDING)
    empty = pc.or_(pc.equal(keys, ""), pc.equal(keys, "\\N"))
    return pc.if_else(empty, None, keys) if pc.any(empty).as_py() else keys


def without_prefix(keys: pa.Array, label: str) -> pa.Array | None:
    """The bare keys, if every one is an id of this label."""
    prefix = f"{label}#"
    if keys.type != TEXT or not pc.all(pc.starts_with(keys, prefix)).as_py():
        return None
    length = len(prefix.encode())
    if pc.min(pc.binary_length(keys)).as_py() == length:
        return None
    return pc.binary_replace_slice(keys, 0, length, "")


def shared_label(keys: pa.Array) -> str | None:
    """The label, if all the keys are ids of one."""
    found = keys.type == TEXT and len(keys) and re.match(r"([A-Za-z_][\w-]*)#", keys[0].as_py())
    return found[1] if found and without_prefix(keys, found[1]) is not None else None


def integer_keys(keys: pa.Array) -> pa.Array | None:
    numbers = plain_integers(keys) if keys.type == TEXT else read(keys, "int64", Spelling())
    return None if numbers.null_count else numbers


def odd_key(keys: pa.Array) -> str | None:
    """Among keys that are mostly integers, the first that is not one."""
    odd = keys.filter(plain_integers(keys).is_null()) if keys.type == TEXT else ()
    return str(odd[0]) if 0 < 3 * len(odd) <= len(keys) else None


def string_keys(keys: pa.Array) -> pa.Array:
    if keys.type == pa.float64():
        return pc.coalesce(as_text(read(keys, "int64", Spelling())), as_text(keys))
    return as_text(keys)


def refuse_rounded(place: str, keys: pa.Array) -> None:
    """A spreadsheet saves 4398046511192 as 4.39805E+12, which is then the key of many vertices."""
    if keys.type == pa.float64():
        rounded = keys.filter(pc.greater_equal(pc.abs(keys), float(EXACT)))
    elif keys.type == TEXT and bytes_among(keys, b"+"):
        rounded = keys.filter(pc.match_substring_regex(keys, _ROUNDED))
    else:
        return
    if len(rounded):
        raise Invalid(
            f"{place}: the key {quoted(as_text(rounded)[0].as_py())} is a number that may have "
            "been rounded, as spreadsheets round long ones. Save the column as text from the "
            "original, or set key_type=."
        )


def refuse_formatted(place: str, keys: pa.Array) -> None:
    """As text, 7.0 (from pandas) and 1,007 (from a spreadsheet) are not the vertices 7 and 1007."""
    if keys.type != TEXT:
        return
    for form, remedy in {
        r"\d+\.0+": "Set key_type=int64 or key_type=string.",
        r"\d{1,3}([,' \x{a0}\x{202f}]\d{3})+": "Save it in plain digits, or set key_type=string.",
        r"\d{1,3}(\.\d{3})+": "Save it in plain digits, or set key_type=string.",
    }.items():
        found = keys.filter(pc.match_substring_regex(keys, f"^-?{form}$"))
        if len(found) and pc.all(pc.match_substring_regex(keys, rf"^-?(\d+|{form})$")).as_py():
            raise Invalid(
                f"{place}: the key {quoted(found[0].as_py())} could be a number or text. {remedy}"
            )
