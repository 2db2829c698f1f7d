"""Decimals as doubles or as text, which pyarrow 8 cannot cast them to exactly."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.formats.writing import as_text, concatenate

# A double holds any number of this many digits.
_SAFE_DIGITS = 15
_GROUP_DIGITS = 9


def doubles_or_text(values: pa.Array) -> pa.Array:
    """Doubles, if each of them reads back as its decimal."""
    scale, rough = values.type.scale, values.cast(pa.float64())
    if scale <= _SAFE_DIGITS and (pc.max(pc.abs(rough)).as_py() or 0) < 10 ** (
        _SAFE_DIGITS - scale
    ):
        # The cast multiplies by a rounded power of ten, and so turns 0.3 into 0.300…04.
        power = float(10**scale)
        return pc.divide(pc.round(pc.multiply(rough, power)), power)
    text = decimal_text(values)
    doubles = text.cast(pa.float64())
    exact = pc.equal(_significant(as_text(doubles)), _significant(text))
    return text if exact.false_count else doubles


def decimal_text(values: pa.Array) -> pa.Array:
    """With no exponent, and no zeros at the end of a fraction."""
    kind, end = values.type, values.offset + len(values)
    width = kind.byte_width // 4
    stored = np.frombuffer(values.buffers()[1], "<u4", end * width).reshape(-1, width)
    words = stored[values.offset :].T.astype(np.int64, order="C")
    negative = words[-1] >= 1 << 31
    # Undoes two's complement. The division takes up any carry.
    words[:, negative] ^= 0xFFFFFFFF
    words[0] += negative
    groups: list[pa.Array] = []
    while len(groups) * _GROUP_DIGITS <= max(kind.precision, kind.scale):
        rest = np.zeros(len(values), np.int64)
        for word in words[::-1]:
            word[:], rest = np.divmod((rest << 32) + word, 10**_GROUP_DIGITS)
        groups.insert(0, pc.ascii_lpad(as_text(pa.array(rest)), _GROUP_DIGITS, "0"))
    digits = concatenate(*groups, "0" * -kind.scale)
    point = len(groups) * _GROUP_DIGITS - kind.scale
    text = pc.binary_replace_slice(digits, point, point, ".")
    text = pc.ascii_rtrim(pc.ascii_rtrim(pc.ascii_ltrim(text, "0"), "0"), ".")
    text = pc.replace_substring_regex(concatenate("0", text), r"^0(\d)", r"\1")
    return pc.if_else(values.is_valid(), pc.if_else(negative, concatenate("-", text), text), None)


def _significant(text: pa.Array) -> pa.Array:
    return pc.ascii_trim(pc.replace_substring_regex(text, r"e.*|[-.]", ""), "0")
