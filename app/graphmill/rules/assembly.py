"""Lays plans out as the blocks that the machine runs, and serves it when it stops."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from graphmill.parallel import Array
from graphmill.rules import machine as m
from graphmill.rules import relations, slots
from graphmill.rules.aggregates import Merge
from graphmill.rules.arithmetic import translate
from graphmill.rules.clauses import Clause
from graphmill.rules.formulas import Batch
from graphmill.rules.inference import Computation
from graphmill.rules.kinds import DOUBLE, STRING, Kind
from graphmill.rules.memory import BATCH, address, listed
from graphmill.rules.planning import Join
from graphmill.rules.relations import Relation
from graphmill.rules.syntax import Place
from graphmill.rules.values import Values

_MODES = {"min": m.LOWEST, "max": m.HIGHEST, "sum": m.SUM}
_FAULTS = {
    m.OVERFLOW: "this sum is too large for its type, or is not a finite number.",
    m.NEGATIVE: "a sum in a recursion cannot take a negative value, since it may only rise.",
}


@dataclass(frozen=True)
class Target:
    """Where a clause's facts go. `kind` is that of the value that it merges."""

    relation: Relation
    merge: Merge | None
    kind: Kind
    shares: Relation | None
    recursive: bool


@dataclass(frozen=True)
class _Step:
    """`serve` gives the step, for a batch of some size, the room or the values that it lacks."""

    block: Array
    at: Place
    serve: Callable[[int], None] | None


@dataclass
class Assembly:
    """Plans run one at a time, so they all draw on the same columns."""

    values: Values
    _steps: list[_Step] = field(default_factory=list)
    _kept: list[Array] = field(default_factory=list)
    _pool: list[Array] = field(default_factory=list)
    _drawn: int = 0
    _columns: dict[str, Array] = field(default_factory=dict)
    _orders_text: bool = False

    @property
    def has_plans(self) -> bool:
        return bool(self._steps)

    def add(
        self,
        clause: Clause,
        plan: Sequence[Join | Computation],
        facts: Mapping[str, Relation],
        rows: Mapping[int, int],
        target: Target,
    ) -> None:
        """`rows` says which rows each atom reads, by its number, if not all."""
        self._drawn, self._columns = 0, {}
        self._step(clause.head.at, None, {m.ACTION: m.START})
        # A sum must see every match, even those that differ only in what is not read again.
        counts = target.merge is not None and target.merge.how == "sum"
        for step, live in zip(plan, _live_after(plan, clause)):
            if isinstance(step, Computation):
                self._compute(step, live)
            else:
                reading = m.ALL_ROWS if step.number is None else rows.get(step.number, m.ALL_ROWS)
                self._join(step, facts[step.atom.predicate], reading, live, counts)
        self._derive(clause, target)

    def run(self, at: Place, recursive: Collection[Relation] = ()) -> None:
        """Run the plans once, and again for as long as one of the `recursive` relations grows."""
        blocks = self._list(address(each.block) for each in recursive)
        self._step(at, None, {m.ACTION: m.END_ROUND, m.INPUTS: blocks})
        self._link()
        steps, budget = {address(step.block): step for step in self._steps}, self.values.budget
        state, work = np.zeros(m.STATE_WORDS, np.int64), np.empty((4, BATCH), np.int64)
        state[[relations.TAGS, relations.PLACES, m.PICKED, m.FOUND]] = list(map(address, work))
        state[relations.MULTIPLIER], state[m.STEP] = slots.MULTIPLIER, address(self._steps[0].block)
        state[m.ROUNDS_LEFT], block = budget.bounds.max_rounds, address(state)
        while True:
            if self._orders_text:
                texts = self.values.texts
                state[[m.TEXT, m.TEXT_OFFSETS]] = address(texts.data), address(texts.offsets)
            state[m.FACTS_LEFT] = budget.facts_left
            reason, step = m.run(block), steps[state[m.STEP]]
            budget.facts = budget.bounds.max_facts - int(state[m.FACTS_LEFT])
            if reason == m.FINISHED:
                break
            if reason in (m.TOO_LARGE, m.TOO_LONG) or reason in _FAULTS:
                limit = budget.too_long() if reason == m.TOO_LONG else budget.too_large()
                raise step.at.error(_FAULTS.get(reason, limit.message))
            assert step.serve is not None
            with step.at.blamed():
                step.serve(int(state[m.SIZE]))
            if reason == m.NEEDS_EXPRESSION:
                state[m.STEP] = step.block[m.NEXT]
        budget.rounds += budget.bounds.max_rounds - int(state[m.ROUNDS_LEFT])

    def _link(self) -> None:
        blocks = [step.block for step in self._steps]
        for block, following in zip(blocks, [*blocks[1:], blocks[0]]):
            block[m.NEXT] = address(following)
        starts = [block for block in blocks if block[m.ACTION] in (m.START, m.END_ROUND)]
        for block in blocks[:-1]:
            if block[m.ACTION] == m.START:
                starts.pop(0)
                back = address(starts[0])
            block[m.BACK] = back
            back = address(block) if block[m.ACTION] == m.JOIN else back

    def _join(self, join: Join, facts: Relation, rows: int, live: set[str], counts: bool) -> None:
        names, before = join.atom.variables, self._columns
        keys = {at: name for at, name in enumerate(names) if name in join.keys and name}
        loaded = {at: name for at, name in enumerate(names) if name in live - join.keys and name}
        carried = [name for name in before if name in live]
        after = self._columns = {name: self._draw() for name in (*carried, *loaded.values())}
        index = facts.index(tuple(keys)) if keys else None
        words = {
            m.ACTION: m.JOIN,
            m.FACTS: address(facts.block),
            m.INDEX: address(index and index.block),
            m.KEYS: self._list(address(before[name]) for name in keys.values()),
            m.CARRIED: self._list(address(side[n]) for n in carried for side in (before, after)),
            m.LOADED: self._list(w for at, n in loaded.items() for w in (at, address(after[n]))),
            m.CURSORS: address(self._draw()),
            m.MODE: m.NONE if join.number is None else m.EACH if loaded or counts else m.ANY,
            m.ROWS: rows,
            m.OPTION: join.atom.nulls_match,
        }

        def make_room(size: int) -> None:
            assert index is not None
            index.make_room(index.behind)

        self._step(join.atom.at, None if index is None else make_room, words)

    def _compute(self, computation: Computation, live: set[str]) -> None:
        formula, result, values = computation.formula, self._draw(), self.values
        read = {name: self._columns[name] for name in computation.reads}

        def evaluate(size: int) -> None:
            columns = {name: column[:size] for name, column in read.items()}
            result[:size] = formula.run(Batch(values, columns, size))

        with computation.at.blamed():
            code = translate(
                formula,
                address(result),
                lambda name: address(read[name]),
                lambda: address(self._draw()),
                lambda constant: int(constant.run(Batch(values, {}, 1))[0]),
            )
        words = {m.ACTION: m.COMPUTE, m.INPUTS: self._list(code) if code else 0}
        self._step(computation.at, evaluate, words)
        if computation.target:
            self._columns[computation.target] = result
            return
        kept = [address(column) for name, column in self._columns.items() if name in live]
        pairs = self._list(column for column in kept for _ in ("from", "to"))
        words = {m.ACTION: m.FILTER, m.VALUE: address(result), m.CARRIED: pairs}
        self._step(computation.at, None, words)

    def _derive(self, clause: Clause, target: Target) -> None:
        head, merge = clause.head, target.merge
        if merge is None:
            self._insert(head.at, target.relation, head.named, None, {m.MODE: m.DISTINCT})
            return
        self._orders_text |= target.kind == STRING
        type = {DOUBLE: m.DOUBLES, STRING: m.TEXTS}.get(target.kind, m.INTEGERS)
        checks = m.NOT_NEGATIVE if merge.how == "sum" and target.recursive else 0
        if target.shares is not None and clause.contributors is not None:
            words = {m.MODE: m.HIGHEST, m.ROWS: type, m.OPTION: checks | m.GIVES_GAIN}
            names = [*head.named, *clause.contributors]
            self._insert(merge.at, target.shares, names, merge.position, words)
        words = {m.MODE: _MODES[merge.how], m.ROWS: type, m.OPTION: checks}
        self._insert(merge.at, target.relation, head.named, merge.position, words)

    def _insert(
        self, at: Place, facts: Relation, names: list[str], value: int | None, words: dict[int, int]
    ) -> None:
        inputs = [address(self._columns[name]) for name in names]
        keys = tuple(position for position in range(len(names)) if position != value)
        index = facts.index(keys)

        def make_room(size: int) -> None:
            facts.make_room(size)
            index.make_room(size)

        words |= {
            m.ACTION: m.INSERT,
            m.FACTS: address(facts.block),
            m.INDEX: address(index.block),
            m.INPUTS: self._list(inputs),
            m.KEYS: self._list(inputs[key] for key in keys),
            m.VALUE: value or 0,
        }
        self._step(at, make_room, words)

    def _step(self, at: Place, serve: Callable[[int], None] | None, words: dict[int, int]) -> None:
        block = np.zeros(m.STEP_WORDS, np.int64)
        block[list(words)] = list(words.values())
        self._steps.append(_Step(block, at, serve))

    def _list(self, items: Iterable[int]) -> int:
        self._kept.append(listed(items))
        return address(self._kept[-1])

    def _draw(self) -> Array:
        if self._drawn == len(self._pool):
            self._pool.append(np.empty(BATCH, np.int64))
        self._drawn += 1
        return self._pool[self._drawn - 1]


def _live_after(plan: Sequence[Join | Computation], clause: Clause) -> list[set[str]]:
    """For each step, the variables that are read after it."""
    live = [{*clause.head.named, *(clause.contributors or ())}]
    for step in plan[:0:-1]:
        live.append(live[-1] | (step.keys if isinstance(step, Join) else step.reads))
    return live[::-1]
