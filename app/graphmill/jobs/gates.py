"""`publish_if`: a condition that a run's summary must meet before its result is served."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import pyarrow as pa

from graphmill.catalog.models import utc_now
from graphmill.errors import Invalid
from graphmill.expressions.parser import parse
from graphmill.expressions.program import compile_predicate

_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.large_string()}
_PREVIOUS = "previous."


class Gate:
    """`blank_summary` gives the fields that the condition may name, each with a typical value."""

    def __init__(
        self, condition: str, blank_summary: Mapping[str, Any], now: datetime | None = None
    ) -> None:
        self._condition = condition
        self._types = {
            prefix + name: _TYPES[type(value)]
            for name, value in _flat(blank_summary).items()
            for prefix in ("", _PREVIOUS)
            if type(value) in _TYPES
        }
        try:
            self._program = compile_predicate(parse(condition), self._types, now or utc_now())
        except Invalid as error:
            raise Invalid(f"publish_if: {error}") from None

    def objection(self, summary: Mapping[str, Any], served: Mapping[str, Any]) -> str | None:
        """Why the result must not be served, or None. `served` is empty before the first one.

        A condition that cannot be decided blocks, unless that is for want of an earlier figure.
        """
        known = _flat(summary) | _flat(served, _PREVIOUS)
        used = {name: known.get(name) for name in sorted(self._program.columns)}
        figures = ", ".join(f"{name} = {value}" for name, value in used.items())
        try:
            columns = {
                name: pa.array([value]).cast(self._types[name], safe=False)
                for name, value in used.items()
            }
            verdict = self._program.evaluate(columns, 1)[0].as_py()
        except Invalid as error:
            return f"publish_if ({self._condition}) failed for {figures}: {error}"
        if verdict or (verdict is None and not used.keys() <= known.keys()):
            return None
        return f"publish_if ({self._condition}) does not hold for {figures or 'any run'}."


def _flat(summary: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """A figure inside an object is named by its path, such as `rows.strong`."""
    found: dict[str, Any] = {}
    for name, value in summary.items():
        is_object = isinstance(value, Mapping)
        found |= _flat(value, f"{prefix}{name}.") if is_object else {prefix + name: value}
    return found
