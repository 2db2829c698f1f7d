"""The order in which predicates are derived, and the test that there is one."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from graphmill.rules.clauses import Atom, Clause
from graphmill.rules.syntax import Place, shown


@dataclass(frozen=True)
class Need:
    """`reader` is derived from `predicate`. With a `user`, all of its facts must be known first."""

    reader: str
    predicate: str
    at: Place
    user: str | None = None


@dataclass(frozen=True)
class Stratum:
    """Predicates that each depend on all the others, and so are derived together.

    Those that are `running` are plain, but hold values of an aggregate that is still changing. A
    sum tells the facts of each `summed` atom apart by the arguments that have a variable.
    """

    predicates: tuple[str, ...]
    clauses: tuple[Clause, ...]
    running: frozenset[str] = frozenset()
    summed: tuple[Atom, ...] = ()


def needs_of(clause: Clause) -> list[Need]:
    head = clause.head.predicate
    positive = [Need(head, atom.predicate, atom.at) for atom in clause.atoms]
    return positive + [Need(head, atom.predicate, atom.at, "'not'") for atom in clause.negations]


def stratify(
    predicates: Sequence[str], clauses: Sequence[Clause], needs: Sequence[Need]
) -> list[Stratum]:
    """Each stratum comes after those that it reads."""
    number = {name: place for place, name in enumerate(predicates)}
    ends = [number[need.reader] for need in needs], [number[need.predicate] for need in needs]
    matrix = coo_matrix((np.ones(len(needs)), ends), (len(number), len(number)))
    group = dict(zip(predicates, connected_components(matrix, connection="strong")[1].tolist()))
    order = TopologicalSorter({each: [] for each in group.values()})
    for need in sorted(needs, key=lambda need: need.at):
        if group[need.reader] != group[need.predicate]:
            order.add(group[need.reader], group[need.predicate])
        elif need.user:
            raise need.at.error(_circular(need))
    members, own = defaultdict(list), defaultdict(list)
    for name in predicates:
        members[group[name]].append(name)
    for clause in clauses:
        own[group[clause.head.predicate]].append(clause)
    return [Stratum(tuple(members[each]), tuple(own[each])) for each in order.static_order()]


def _circular(need: Need) -> str:
    reader, read = shown(need.reader), shown(need.predicate)
    how = "itself" if reader == read else f"'{read}', which depends on it,"
    return (
        f"the program is not stratified: '{reader}' reads {how} through {need.user}, which needs "
        "all the facts first. Move that out of the recursion."
    )


def needed_for(wanted: Iterable[str], needs: Sequence[Need]) -> set[str]:
    reads = defaultdict(list)
    for need in needs:
        reads[need.reader].append(need.predicate)
    found, waiting = set(), list(wanted)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += reads[name]
    return found


def settle(stratum: Stratum, learn: Callable[[Clause], bool]) -> None:
    """Visit the clauses until none has anything new to say about its head."""
    readers: Mapping[str, list[Clause]] = defaultdict(list)
    for clause in stratum.clauses:
        for predicate in {atom.predicate for atom in clause.atoms}:
            readers[predicate].append(clause)
    waiting, queued = deque(stratum.clauses), set(stratum.clauses)
    while waiting:
        queued.remove(clause := waiting.popleft())
        if learn(clause):
            waiting += [each for each in readers[clause.head.predicate] if each not in queued]
            queued.update(readers[clause.head.predicate])
