"""Finds and blanks what names certain vertices in free text and in JSON."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.parallel import Array

ERASED = "[erased]"

# A shorter key, such as 7, counts only with its label, in quotes or as a whole value.
_TELLING_LENGTH = 5
# These fields of a definition name parts of the graph or job, whatever a key happens to be.
_STRUCTURE = re.compile(
    "name|kind|algorithm|result|engine|weight|direction|after|schedule|.*[lL]abel"
    "|op|results|result_.*|edges|vertices|other.*"
)
_WORD = "0-9A-Za-z_"
# RE2 refuses a pattern past a certain size.
_PATTERN_BYTES = 20_000


class Mentions:
    def __init__(self, ids: Sequence[str]) -> None:
        self.ids = pa.array(ids, pa.large_string())
        self._keys = {id.partition("#")[2] for id in ids}
        telling = [key for key in self._keys if len(key) >= _TELLING_LENGTH]
        self._in_prose = re.compile(
            f"(?<![{_WORD}])(?:{_either([*ids, *telling])})(?![{_WORD}])"
            f"|(?<=['\"])(?:{_either(self._keys)})(?=['\"])"
        )

    def name_an_id(self, texts: pa.Array) -> Array:
        return _containing(texts, self.ids.to_pylist(), whole_words=True)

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
                (self.blanked(name) if "#" in name else name): (
                    item if _STRUCTURE.fullmatch(name) else self.blanked(item)
                )
                for name, item in value.items()
            }
        return value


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
