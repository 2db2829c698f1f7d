"""The base of every model that users fill in, and the strict types of its fields."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ConstrainedFloat, ConstrainedInt, ConstrainedStr, Extra

from graphmill.datatypes import INT64_MAX
from graphmill.errors import quoted

MAX_KEY_BYTES = 4096
# Keys that are pasted from a page or a sheet bring no-break, wide and zero-width spaces along.
KEY_PADDING = " \t\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,99}")
_PLAINER = {
    "value_error.extra": "there is no such field; check its spelling",
    "value_error.missing": "this is required",
    "type_error.dict": "this must be a JSON object",
    "type_error.list": "this must be a JSON list",
}


class Input(BaseModel):
    class Config:
        extra = Extra.forbid
        allow_population_by_field_name = True


class _Checked(ConstrainedStr):
    @classmethod
    def __get_validators__(cls) -> Iterator[Callable[..., Any]]:  # type: ignore[override]
        yield cls.check

    @classmethod
    def check(cls, value: object) -> str:
        if not isinstance(value, str):
            raise ValueError(f"{quoted(value)} is not text")
        return value


class Name(_Checked):
    """The name of a graph, table or job."""

    regex = _NAME

    @classmethod
    def check(cls, value: object) -> str:
        if not _NAME.fullmatch(name := super().check(value)):
            raise ValueError(
                f"{quoted(value)} is not a name; use up to 100 letters, digits, '_' and '-', "
                "starting with a letter or '_'"
            )
        return name


class Key(_Checked):
    """A vertex key, given as text or as an integer. Spaces around it are not part of it."""

    @classmethod
    def check(cls, value: object) -> str:
        key = str(value) if type(value) is int else super().check(value).strip(KEY_PADDING)
        if not 0 < len(key.encode()) <= MAX_KEY_BYTES:
            raise ValueError(f"a key has 1 to {MAX_KEY_BYTES} bytes, unlike {quoted(value)}")
        return key

    @classmethod
    def __modify_schema__(cls, field_schema: dict[str, Any]) -> None:
        field_schema.pop("type", None)
        field_schema["anyOf"] = [{"type": "string"}, {"type": "integer"}]


class Count(ConstrainedInt):
    """A whole number from 1 up. Pydantic's plain `int` would take 1.5 and true."""

    strict, ge, le = True, 1, INT64_MAX


class Number(ConstrainedFloat):
    """A finite number from 0 up, which keeps its JSON type. Pydantic's `float` would take NaN."""

    ge = 0

    @classmethod
    def __get_validators__(cls) -> Iterator[Callable[..., Any]]:  # type: ignore[override]
        yield cls.check

    @classmethod
    def check(cls, value: Any) -> Any:
        if type(value) not in (int, float) or not 0 <= value <= INT64_MAX:
            raise ValueError(f"{quoted(value)} is not a number from 0 up")
        return value


def explain_invalid(faults: Sequence[Mapping[str, Any]]) -> str:
    """Pydantic's list of faults as sentences, each of which starts with its field."""

    def sentence(fault: Mapping[str, Any]) -> str:
        steps = [step for step in fault["loc"] if step != "__root__"]
        path = "".join(f"[{step}]" if type(step) is int else f".{step[:100]}" for step in steps)
        text = _PLAINER.get(fault["type"], fault["msg"]).rstrip(".")
        return f"{path.lstrip('.')}: {text}." if path else f"{text[0].upper()}{text[1:]}."

    more = [f"There are {len(faults) - 5} more faults."] if len(faults) > 5 else []
    return " ".join([*map(sentence, faults[:5]), *more])
