"""Derives the facts of a program, a stratum at a time.

Recursion is semi-naive: a round joins only the facts that the round before it found. For that, a
clause gets a plan for each of its recursive atoms, in which that atom reads the latest facts, the
atoms before it read older ones, and those after it read both. So each match is found just once.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from graphmill.algorithms.declaration import Context
from graphmill.errors import quoted
from graphmill.expressions.grouping import Groups
from graphmill.expressions.syntax import Literal
from graphmill.parallel import Array
from graphmill.rules import kinds
from graphmill.rules.aggregates import UNION, Gathering
from graphmill.rules.assembly import Assembly, Target
from graphmill.rules.clauses import Atom, Clause
from graphmill.rules.graph_functions import Analysis
from graphmill.rules.inference import Types
from graphmill.rules.kinds import DOUBLE, UNKNOWN, VERTEX, Kind
from graphmill.rules.machine import LATEST_ROWS, OLD_ROWS
from graphmill.rules.ordering import distinct_rows, reordered, row_ranks, sort_rows
from graphmill.rules.planning import plan
from graphmill.rules.program import Facts, Program
from graphmill.rules.relations import Relation
from graphmill.rules.syntax import shown
from graphmill.rules.values import NULL, Values


@dataclass
class Evaluation:
    """`read` gives the columns of a predicate that is bound."""

    program: Program
    types: Types
    values: Values
    read: Callable[[str], Sequence[pa.Array]]
    context: Context
    facts: dict[str, Relation] = field(default_factory=dict)

    def run(self) -> None:
        program = self.program
        strata = [each for each in program.strata if each.predicates[0] in program.needed]
        for done, stratum in enumerate(strata):
            progress = 0.1 + 0.7 * done / len(strata)
            self.context.stage("derive", progress)
            if (name := stratum.predicates[0]) in program.sources:
                with program.sources[name].at.blamed():
                    self.facts[name] = Relation(self._from_source(name), self._spans(name))
            elif (copied := stratum.clauses[0].copied) in self.facts and not stratum.clauses[1:]:
                self.facts[name] = self.facts[str(copied)]
            else:
                self._fixed_point(stratum.clauses)
                # These hold values that an aggregate only passed through, beside its final ones.
                stale = [each for each in stratum.clauses if each.head.predicate in stratum.running]
                if stale:
                    self._fixed_point(stale)
                for atom in stratum.summed:
                    self._check_told_apart(atom)

    def _check_told_apart(self, atom: Atom) -> None:
        """The sum has taken facts that differ only in a running value for stages of one fact."""
        facts = self.facts[atom.predicate]
        keys = [column for column, name in zip(facts.columns, atom.variables) if name]
        if not sort_rows(keys, len(facts))[1].all():
            raise atom.at.error(
                f"facts of {quoted(shown(atom.predicate))} differ only in a value that changes in "
                "this recursion, so a sum or count cannot tell them apart. Add an argument that "
                "does, or count only each contributor's highest, as in msum(N, <X>)."
            )

    def _fixed_point(self, clauses: Sequence[Clause]) -> None:
        heads, merges = dict.fromkeys(each.head.predicate for each in clauses), self.program.merges
        recurs = any(atom.predicate in heads for each in clauses for atom in each.atoms)
        growing = {
            name: Relation.empty(self._spans(name), name in merges, recurs) for name in heads
        }
        self.facts |= growing
        once, again, start = Assembly(self.values), Assembly(self.values), clauses[0].head.at
        for clause in clauses:
            recursive = [at for at, atom in enumerate(clause.atoms) if atom.predicate in growing]
            typed, target = self.types.clauses[clause], self._target(clause, bool(recursive))
            if not recursive:
                once.add(typed.clause, plan(typed, self._size), self.facts, {}, target)
            for place, first in enumerate(recursive):
                rows = dict.fromkeys(recursive[:place], OLD_ROWS) | {first: LATEST_ROWS}
                again.add(typed.clause, plan(typed, self._size, first), self.facts, rows, target)
                start = clause.head.at
        once.run(start)
        for relation in growing.values():
            relation.end_round()
        if again.has_plans:
            again.run(start, growing.values())
        for name in heads.keys() & merges.keys():
            self.facts[name] = Relation(growing[name].columns, self._spans(name))

    def _spans(self, predicate: str) -> list[int]:
        return [
            len(self.values.vertices) * (kind == VERTEX) for kind in self.types.kinds[predicate]
        ]

    def _size(self, predicate: str) -> int:
        return len(self.facts[predicate])

    def _target(self, clause: Clause, recursive: bool) -> Target:
        name, shares = clause.head.predicate, None
        merge = self.program.merges.get(name)
        kind = self.types.kinds[name][merge.position] if merge else UNKNOWN
        if clause.contributors is not None:
            shares = Relation.empty([0] * len((*clause.head.variables, *clause.contributors)))
        return Target(self.facts[name], merge, kind, shares, recursive)

    def _from_source(self, name: str) -> list[Array]:
        source, values = self.program.sources[name], self.values
        if isinstance(source, Analysis):
            # The run's progress is that of its strata.
            quiet = replace(self.context, stage=lambda *_: None)
            edges = self.facts[source.edges].columns
            return source.run(edges, self.types.kinds[source.edges], values, quiet)
        if isinstance(source, Gathering):
            return self._gathered(source)
        if isinstance(source, Facts):
            kinds_of = enumerate(self.types.kinds[name])
            return distinct_rows([self._constants(source, at, kind) for at, kind in kinds_of])
        return distinct_rows([values.encode(column) for column in self.read(name)])

    def _constants(self, facts: Facts, position: int, kind: Kind) -> Array:
        nodes = [row.arguments[position].node for row in facts.rows]
        given = [node.value for node in nodes if isinstance(node, Literal)]
        if kind == DOUBLE:
            given = [float(value) if isinstance(value, int) else value for value in given]
        array = pa.array(given, kinds.arrow_type(kind))
        if kind == VERTEX and not array.null_count:
            return self.values.vertices.find(array)
        return self.values.encode(array)

    def _gathered(self, gathering: Gathering) -> list[Array]:
        *columns, words = self.facts[gathering.matches].columns
        group, kind = columns[: gathering.width], self.types.kinds[gathering.matches][-1]
        codes, examples = row_ranks(group, len(words))
        if gathering.function == UNION:
            codes, words = codes[words != NULL], words[words != NULL]
            order, _ = sort_rows([codes, self.values.ranks(words, kind)], len(words))
            offsets = np.append(0, np.cumsum(np.bincount(codes, minlength=len(examples))))
            found = self.values.pack(reordered(words, order), offsets)
        else:
            read = {"value": self.values.decode(words, kind, UNKNOWN)}
            groups = Groups(codes.astype(np.uint32), len(examples))
            results = self.types.aggregate(gathering).evaluate(read, len(words), groups)
            found = self.values.encode(results)
        return [*(column[examples] for column in group), found]
