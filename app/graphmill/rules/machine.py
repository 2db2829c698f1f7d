"""The compiled loop that runs a stratum's plans to their fixed point.

A plan is a chain of steps, each of which works on a batch of matches, held as a column for each
variable. A join fills a batch, sends it down the chain, and is resumed when that has been used up,
so no intermediate result is ever held whole. A round over one fact takes a fraction of a
microsecond, since the loop returns to Python only for more memory or for the expression language.
"""

from typing import Any

import numba
import numpy as np

from graphmill.parallel import kernel
from graphmill.rules.arithmetic import calculate, checked_sum
from graphmill.rules.memory import BATCH, as_double, as_word, bytes_at, words_at
from graphmill.rules.relations import (
    CAPACITY,
    COLUMNS,
    COUNT,
    EARLIER,
    MULTIPLIER,
    NEW,
    OLD,
    SUCCESSORS,
    TAGS,
    catch_up,
    enter,
    find_slot,
    has_room,
    hash_rows,
)
from graphmill.rules.slots import holder
from graphmill.rules.values import NAN, NULL
from graphmill.storage import strings

# The words of the machine's block, which begins with the working space of the indexes.
PICKED, FOUND, STEP, SIZE, FACTS_LEFT, ROUNDS_LEFT, TEXT, TEXT_OFFSETS = range(
    MULTIPLIER + 1, MULTIPLIER + 9
)
STATE_WORDS = TEXT_OFFSETS + 1

# The words of a step's block. A batch with rows goes to NEXT, and one with none goes BACK, to the
# last join or else the next plan. INPUTS, KEYS, CARRIED and LOADED are lists.
STEP_WORDS = 16
ACTION, NEXT, BACK, FACTS, INDEX, INPUTS, KEYS, CARRIED, LOADED, CURSORS = range(10)
MODE, ROWS, OPTION, VALUE, _GIVEN, _AT = range(10, STEP_WORDS)

START, JOIN, COMPUTE, FILTER, INSERT, END_ROUND = range(6)
# A join's modes, and the ROWS that it reads. Its OPTION says that null matches null.
EACH, ANY, NONE = range(3)
ALL_ROWS, OLD_ROWS, LATEST_ROWS = range(3)
# An insertion's modes, the types of its VALUE (in ROWS), and its OPTION's flags.
DISTINCT, LOWEST, HIGHEST, SUM = range(4)
INTEGERS, DOUBLES, TEXTS = range(3)
NOT_NEGATIVE, GIVES_GAIN = 1, 2

# Why the loop has stopped. They are negative, since a step otherwise gives a number of rows.
FINISHED, NEEDS_ROOM, NEEDS_EXPRESSION, TOO_LARGE, TOO_LONG, OVERFLOW, NEGATIVE = range(-7, 0)


@kernel()
def _carry(step: Any, picked: Any, size: int) -> None:
    """Move the picked rows of each (from, to) pair of columns."""
    pairs = words_at(step[CARRIED])
    for at in range(1, pairs[0], 2):
        source, target = words_at(pairs[at]), words_at(pairs[at + 1])
        for i in range(size):
            target[i] = source[picked[i]]


@kernel()
def _filter(step: Any, size: int, state: Any) -> int:
    verdicts, picked, count = words_at(step[VALUE]), words_at(state[PICKED]), 0
    for i in range(size):
        picked[count] = i
        count += verdicts[i] == 1
    if count < size:
        _carry(step, picked, count)
    return count


@kernel()
def _look_up(step: Any, size: int, limit: int, state: Any) -> bool:
    """Point each row's cursor at the latest fact that it may match."""
    cursors, index, keys = words_at(step[CURSORS]), words_at(step[INDEX]), words_at(step[KEYS])
    if not step[INDEX]:
        for i in range(size):
            cursors[i] = limit - 1
        return True
    if not catch_up(index, limit, state):
        return False
    hash_rows(index, keys, 0, size, state)
    for i in range(size):
        cursors[i] = holder(words_at(find_slot(index, keys, 0, i, size, state))[0])
    for key in range(1, 1 if step[OPTION] else keys[0] + 1):
        column = words_at(keys[key])
        for i in range(size):
            cursors[i] = -1 if column[i] == NULL else cursors[i]
    return True


@kernel()
def _join(step: Any, size: int, state: Any) -> int:
    """Start on a batch of so many rows or, given none, go on with the last."""
    facts, mode = words_at(step[FACTS]), step[MODE]
    lowest = facts[OLD] if step[ROWS] == LATEST_ROWS else 0
    limit = facts[OLD] if step[ROWS] == OLD_ROWS else facts[NEW]
    if size:
        if not _look_up(step, size, limit, state):
            return NEEDS_ROOM
        step[_GIVEN], step[_AT] = size, 0
    cursors, picked, found = (
        words_at(step[CURSORS]),
        words_at(state[PICKED]),
        words_at(state[FOUND]),
    )
    scans, successors, now = not step[INDEX], facts[SUCCESSORS], facts[NEW]
    earlier = 0 if scans else words_at(step[INDEX])[EARLIER]
    i, given, count = step[_AT], step[_GIVEN], 0
    while i < given and count < BATCH:
        row, before = cursors[i], count
        while row >= lowest and count < BATCH:
            if row < limit and not (successors and 0 < words_at(successors)[row] < now):
                picked[count], found[count] = i, row
                count += 1
                if mode != EACH:
                    row = -1
                    break
            row = row - 1 if scans else words_at(earlier)[row] if earlier else -1
        if mode == NONE:
            picked[before], count = i, before + (count == before)
        cursors[i] = row
        i += row < lowest
    step[_AT] = i
    _carry(step, picked, count)
    columns, pairs = words_at(facts[COLUMNS]), words_at(step[LOADED])
    for at in range(1, pairs[0], 2):
        source, target = words_at(columns[1 + pairs[at]]), words_at(pairs[at + 1])
        for i in range(count):
            target[i] = source[found[i]]
    return count


@kernel()
def _is_lower(a: int, b: int, type: int, state: Any) -> bool:
    if type == TEXTS:
        text, offsets = numba.carray(bytes_at(state[TEXT]), 1), words_at(state[TEXT_OFFSETS])
        return (
            strings.compare(text, offsets[a], offsets[a + 1], text, offsets[b], offsets[b + 1]) < 0
        )
    # Doubles order as their bits do, unless both are negative.
    return a > b if type == DOUBLES and a < 0 and b < 0 else a < b


@kernel()
def _merged(step: Any, held: int, value: int, state: Any) -> int:
    """What a group holds once it has been offered a value. NULL if a sum overflows."""
    if held == NULL:
        return value
    if step[MODE] == SUM:
        return _sum(held, value, step[ROWS])
    if step[ROWS] == DOUBLES and NAN in (held, value):
        return value if held == NAN else held
    if step[MODE] == LOWEST:
        return value if _is_lower(value, held, step[ROWS], state) else held
    return value if _is_lower(held, value, step[ROWS], state) else held


@kernel()
def _sum(a: int, b: int, type: int) -> int:
    if type == INTEGERS:
        return checked_sum(a, b)
    total = as_double(a) + as_double(b)
    return as_word(total) if np.isfinite(total) else NULL


@kernel()
def _insert(step: Any, size: int, state: Any) -> int:
    """Add each row that is new, or merge its value into its group's.

    With GIVES_GAIN, each value is then what it added to its group's highest, or null.
    """
    facts, index, keys = words_at(step[FACTS]), words_at(step[INDEX]), words_at(step[KEYS])
    if facts[COUNT] + size > facts[CAPACITY] or not has_room(index, size):
        return NEEDS_ROOM
    columns, inputs = words_at(facts[COLUMNS]), words_at(step[INPUTS])
    merges, before = step[MODE] != DISTINCT, facts[COUNT]
    offered, stored = words_at(inputs[1 + step[VALUE]]), words_at(columns[1 + step[VALUE]])
    hash_rows(index, keys, 0, size, state)
    for i in range(size):
        slot = find_slot(index, keys, 0, i, size, state)
        row, merged = holder(words_at(slot)[0]), offered[i]
        if merges and merged < 0 and step[OPTION] & NOT_NEGATIVE:
            return NEGATIVE
        if row >= 0:
            if not merges or merged == NULL:
                continue
            held = stored[row]
            merged = _merged(step, held, merged, state)
            if merged == NULL:
                return OVERFLOW
            if step[OPTION] & GIVES_GAIN and held != NULL:
                gain = as_word(as_double(merged) - as_double(held))
                offered[i] = gain if step[ROWS] == DOUBLES else merged - held
            if merged == held:
                continue
            if row >= facts[NEW]:
                # No join has seen this row yet.
                stored[row] = merged
                continue
            words_at(facts[SUCCESSORS])[row] = facts[COUNT]
        for at in range(1, inputs[0] + 1):
            words_at(columns[at])[facts[COUNT]] = words_at(inputs[at])[i]
        stored[facts[COUNT]] = merged
        facts[COUNT] += 1
        enter(index, slot, words_at(state[TAGS])[i])
    state[FACTS_LEFT] -= facts[COUNT] - before
    if state[FACTS_LEFT] < 0:
        return TOO_LARGE
    return size if step[OPTION] & GIVES_GAIN else 0


@kernel()
def _end_round(step: Any, state: Any) -> int:
    relations, grown = words_at(step[INPUTS]), False
    for at in range(1, relations[0] + 1):
        facts = words_at(relations[at])
        grown |= facts[COUNT] > facts[NEW]
        facts[OLD], facts[NEW] = facts[NEW], facts[COUNT]
    if not grown:
        return FINISHED
    state[ROUNDS_LEFT] -= 1
    return TOO_LONG if state[ROUNDS_LEFT] < 0 else 1


@kernel("i8")
def run(block: int) -> int:
    """Go on from STEP, with a batch of SIZE rows. On a stop, those two say where it was."""
    state = words_at(block)
    at, size = state[STEP], state[SIZE]
    while True:
        step = words_at(at)
        action = step[ACTION]
        if action == JOIN:
            result = _join(step, size, state)
        elif action == INSERT:
            result = _insert(step, size, state)
        elif action == COMPUTE:
            quick = step[INPUTS] != 0 and calculate(words_at(step[INPUTS]), size)
            result = size if quick else NEEDS_EXPRESSION
        elif action == FILTER:
            result = _filter(step, size, state)
        elif action == START:
            result = 1
        else:
            result = _end_round(step, state)
        if result < 0:
            state[STEP], state[SIZE] = at, size
            return result
        at, size = step[NEXT] if result else step[BACK], result
