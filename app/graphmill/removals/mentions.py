"""Finds and blanks what names certain vertices in free text and in JSON."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.datatypes import INT64_MAX
from graphmill.jobs.explaining import ERASED
from graphmill.parallel import Array

# A shorter key, such as 7, counts only with its label, in quotes or as a whole value. In a filter,
# where '7' may as well be a property's value, it counts only with its label.
_TELLING_LENGTH = 5
# A word or a number may be some other value by chance, but not an address, a code or a phone.
_UNMISTAKABLE = re.compile(r"(?=.*[0-9@])(?![-+]?[0-9]*\.?[0-9]*\Z).{8,}|\+?[0-9]{11,}", re.DOTALL)
# These fields of a definition name parts of the graph or job, whatever a key happens to be.
_STRUCTURE = re.compile(
    "name|kind|algorithm|result|engine|weight|direction|after|schedule|.*[lL]abel"
    "|op|results|result_.*|edges|vertices|other.*"
)
_INTEGER = re.compile("-?[1-9][0-9]{,18}")
_WORD = "0-9A-Za-z_"
# RE2 refuses a pattern past a certain size.
_PATTERN_BYTES = 20_000


class Mentions:
    def __init__(self, ids: Sequence[str]) -> None:
        self.ids = pa.array(ids, pa.large_string())
        self._keys = {id.partition("#")[2] for id in ids}
        self._telling = [*ids, *(key for key in self._keys if len(key) >= _TELLING_LENGTH)]
        self._names = pa.array([*ids, *filter(_UNMISTAKABLE.fullmatch, self._keys)], self.ids.type)
        # A longer id or address may go on past a joining mark, as `ann-marie` does.
        whole = f"(?<![{_WORD}])(?<![{_WORD}][-.@])(?:{_either(self._telling)})(?![-.@]?[{_WORD}])"
        self._in_filter = re.compile(whole)
        self._in_prose = re.compile(f"{whole}|(?<=['\"])(?:{_either(self._keys)})(?=['\"])")

    def named_by(self, texts: pa.Array) -> Array:
        """The texts that are one of the ids, or a bare key that can be nothing else."""
        return _among(texts, self._names)

    def hinted_at(self, values: pa.Array) -> bool:
        """Whether some text is a bare key or holds a telling one, or some number is one."""
        if pa.types.is_integer(values.type):
            numbers = [int(key) for key in self._telling if _INTEGER.fullmatch(key)]
            fitting = [number for number in numbers if abs(number) <= INT64_MAX]
            return bool(fitting and _among(values.cast(pa.int64()), pa.array(fitting)).any())
        return values.type == pa.large_string() and bool(
            _among(values, pa.array(self._keys, values.type)).any()
            or _containing(values, self._telling, whole_words=True).any()
        )

    def name_a_key(self, texts: pa.Array) -> Array:
        """For lines of a file, in which a quote may be doubled."""
        quoted = {key.replace('"', '""') for key in self._keys}
        return _containing(texts, self._keys | quoted, whole_words=True)

    def may_be_in(self, json_texts: Sequence[str]) -> Array:
        """A quick test that errs towards yes."""
        forms = {
            json.dumps(key, ensure_ascii=escaped)[1:-1]
            for key in self._keys
            for escaped in (True, False)
        }
        return _containing(pa.array(json_texts, pa.large_string()), forms | self._keys)

    def blanked(self, value: Any) -> Any:
        if isinstance(value, str):
            return ERASED if value in self._keys else self._in_prose.sub(ERASED, value)
        if isinstance(value, list):
            return [self.blanked(item) for item in value]
        if isinstance(value, dict):
            return {
                (self.blanked(name) if "#" in name else name): self._blanked_field(name, item)
                for name, item in value.items()
            }
        return value

    def _blanked_field(self, name: str, value: Any) -> Any:
        if name.endswith("filter") and isinstance(value, str):
            return self._in_filter.sub(ERASED, value)
        if name.endswith("filter") and isinstance(value, dict):
            return {label: self._blanked_field(name, each) for label, each in value.items()}
        return value if _STRUCTURE.fullmatch(name) else self.blanked(value)


def _among(values: pa.Array, wanted: pa.Array) -> Array:
    found: Array = pc.is_in(values, value_set=wanted).to_numpy(zero_copy_only=False)
    return found


def _either(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


def _containing(texts: pa.Array, words: Iterable[str], whole_words: bool = False) -> Array:
    batches: list[list[str]] = [[]]
    size = 0
    for word in words:
        if (size := size + len(word.encode())) > _PATTERN_BYTES:
            batches.append([])
            size = len(word.encode())
        batches[-1].append(word)
    found = np.zeros(len(texts), np.bool_)
    for batch in batches if len(texts) else ():
        pattern = f"(?:{_either(batch)})"
        if whole_words:
            pattern = f"(?:^|[^{_WORD}]){pattern}(?:$|[^{_WORD}])"
        matches = pc.match_substring_regex(texts, pattern).fill_null(False)
        found |= matches.to_numpy(zero_copy_only=False)
    return found
