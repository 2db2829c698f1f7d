"""The order in which a clause's atoms are joined and its steps are taken.

Each join is on something already known, wherever the clause allows. Plain comparisons come as early
as they can. Whatever could fail waits for the joins and the conditions written before it, so that
those guard it.
"""

from collections.abc import Callable
from dataclasses import dataclass

from graphmill.rules.clauses import Atom
from graphmill.rules.inference import Computation, TypedClause


@dataclass(frozen=True)
class Join:
    """`keys` are the atom's variables that have values. `number` is None for a negation."""

    atom: Atom
    keys: frozenset[str]
    number: int | None


def plan(
    typed: TypedClause, size_of: Callable[[str], int], first: int | None = None
) -> list[Join | Computation]:
    """Starts from the atom with the number `first`, or else from the likely smallest."""
    atoms, negations = dict(enumerate(typed.clause.atoms)), list(typed.clause.negations)
    waiting, known = list(typed.computations), set[str]()
    steps: list[Join | Computation] = []

    def take(computation: Computation, instead: Computation | None = None) -> None:
        waiting.remove(computation)
        steps.append(taken := instead or computation)
        known.update([taken.target] if taken.target else [])

    def negate() -> None:
        for atom in [atom for atom in negations if known.issuperset(atom.named)]:
            negations.remove(atom)
            steps.append(Join(atom, frozenset(atom.named), None))

    def compute(everything: bool) -> None:
        for computation in list(waiting):
            if computation.reads <= known and (everything or computation.is_simple):
                if not computation.is_simple:
                    negate()
                take(computation)
        negate()

    def solutions(everything: bool) -> dict[str | None, tuple[Computation, Computation]]:
        """For each variable that an equation can give, the equation and its solution."""
        return {
            solution.target: (computation, solution)
            for computation in waiting
            for solution in computation.solutions
            if solution.target not in known and solution.reads <= known
            if everything or solution.is_simple
        }

    def merit(number: int) -> tuple[int, ...]:
        names = atoms[number].named
        joined = [n in known or (n in solvable and bool(solvable[n][1].reads)) for n in names]
        keys = sum(name in known or name in solvable for name in names)
        return keys == len(names), any(joined), keys, -size_of(atoms[number].predicate)

    while atoms:
        if stuck := all(known.isdisjoint(atom.named) for atom in atoms.values()) and bool(steps):
            compute(everything=True)
        solvable = solutions(everything=stuck)
        number = max(atoms, key=merit) if steps or first is None else first
        atom = atoms.pop(number)
        # For one search, reading through the facts is quicker than making an index.
        for name in atom.named if steps else ():
            if name in solvable and solvable[name][0] in waiting:
                take(*solvable[name])
        steps.append(Join(atom, frozenset(known.intersection(atom.named)), number))
        known.update(atom.named)
        compute(everything=False)
    compute(everything=True)
    return steps
