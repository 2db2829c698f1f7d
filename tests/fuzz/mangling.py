"""Spoils good input a little, so that it gets past the first checks and meets the later ones."""

import re

_TOKEN = re.compile(r"\w+|.", re.DOTALL)
_AWKWARD_TEXT = [
    *"\"'`\\()[]{},.;:|&?=%#$*/-+@ \t\n\0é²٣İ😀\u202e",
    *"0 -1 00 1.5 1e308 1e999 1e-999 NaN inf null true %00 %ff %25 \\u0000 \\ud800".split(),
    *map(str, (2**31, 2**63 - 1, 2**63, -(2**63), 10**40)),
    "9" * 5000,
]
_AWKWARD_VALUES = [
    None,
    True,
    0,
    -1,
    1.5,
    1e308,
    2**31,
    2**63 - 1,
    2**63,
    -(2**63) - 1,
    "",
    [],
    {},
]
_AWKWARD_VALUES += [[None], [[]], {"": None}, "0001-01-01T00:00:00+23:59", "9999-12-31", "x" * 5000]
_LONGEST = 200_000


def mangled_text(draws, samples, longest=_LONGEST):
    """One of the samples after a few edits, each of a word or a sign."""
    tokens = _TOKEN.findall(draws.choice(samples))
    for _ in range(draws.choice((1, 1, 1, 2, 3))):
        start = draws.randint(0, len(tokens))
        stop = start + draws.choice((0, 1, 1, 1, 2, 5))
        other = _TOKEN.findall(draws.choice(samples))
        cut = draws.randint(0, len(other))
        edits = (
            [],
            [draws.choice(_AWKWARD_TEXT)],
            other[cut : cut + draws.choice((1, 1, 3, 8))],
            tokens[start:stop] * draws.choice((2, 2, 2, 100, 20_000)),
        )
        tokens[start:stop] = draws.choices(edits, (1, 3, 3, 1))[0]
    return "".join(tokens)[:longest]


def mangled_json(draws, value):
    """A copy with one part changed."""
    if isinstance(value, (dict, list)) and value and draws.random() < 0.85:
        copy, place = value.copy(), draws.choice(
            [*(value if type(value) is dict else range(len(value)))]
        )
        copy[place] = mangled_json(draws, value[place])
        return copy
    if isinstance(value, str) and draws.random() < 0.6:
        return mangled_text(draws, [value], 5000)
    return draws.choice(_AWKWARD_VALUES)
