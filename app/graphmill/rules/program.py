"""A whole program, with every check made that needs neither types nor data."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import count

from graphmill.errors import Invalid, choices, quoted
from graphmill.expressions.syntax import Column, Literal
from graphmill.rules.aggregates import Gathering, Merge, Rewriting
from graphmill.rules.bindings import Binding
from graphmill.rules.clauses import MAX_TERMS, Atom, Clause, make_clause, undefined
from graphmill.rules.graph_functions import Analysis
from graphmill.rules.parser import parse
from graphmill.rules.strata import Need, Stratum, needed_for, needs_of, stratify
from graphmill.rules.syntax import Annotation, Applied, GraphCall, Place, Rule, Term, hidden, shown
from graphmill.rules.trends import check_trends

MAX_RULES, MAX_OUTPUTS = 2000, 100


@dataclass(frozen=True)
class Facts:
    """Facts whose arguments are all constants."""

    rows: list[Applied]
    at: Place


Source = Facts | Binding | Analysis | Gathering


@dataclass(frozen=True)
class Output:
    """`names` are those that the annotation gives, or else the variables of the heads."""

    predicate: str
    names: tuple[str, ...]
    named: bool
    at: Place


@dataclass(frozen=True)
class Program:
    """A predicate has either a source or clauses. The outputs depend only on those `needed`."""

    sources: dict[str, Source]
    merges: dict[str, Merge]
    strata: list[Stratum]
    needed: set[str]
    outputs: list[Output]

    @property
    def bindings(self) -> dict[str, Binding]:
        return {name: each for name, each in self.sources.items() if isinstance(each, Binding)}


@lru_cache(maxsize=16)
def read_program(text: str) -> Program:
    statements = parse(text)
    reader = _Reader([each for each in statements if isinstance(each, Rule)])
    for before, statement in zip([None, *statements], [*statements, None]):
        if isinstance(before, Annotation) and before.name == "bind":
            reader.bind(before, statement)
        elif isinstance(statement, Rule):
            reader.add(statement)
        if isinstance(statement, Annotation) and statement.name not in ("bind", "output"):
            known = choices(f"@{statement.name}", ["@bind", "@output"])
            raise statement.at.error(f"there is no annotation @{statement.name[:80]}. {known}")
    wanted = [each for each in statements if isinstance(each, Annotation) and each.name == "output"]
    outputs = reader.outputs(wanted)

    rewriting = Rewriting(reader.numbers)
    rewriting.add(reader.clauses)
    sources = reader.sources | rewriting.gatherings
    needs = [need for clause in rewriting.clauses for need in needs_of(clause)]
    needs += [need for name, source in sources.items() for need in _needs(name, source)]
    predicates = dict.fromkeys([*sources, *(each.head.predicate for each in rewriting.clauses)])
    strata = [
        check_trends(stratum, rewriting.merges)
        for stratum in stratify(list(predicates), rewriting.clauses, needs)
    ]
    needed = needed_for([output.predicate for output in outputs], needs)
    return Program(sources, rewriting.merges, strata, needed, outputs)


def _needs(name: str, source: Source) -> Iterator[Need]:
    if isinstance(source, Analysis):
        yield Need(name, source.edges, source.at, f"#{source.function}")
    if isinstance(source, Gathering):
        yield Need(name, source.matches, source.at, f"the aggregate '{source.function}'")


@dataclass
class _Reader:
    """Gives each source a hidden predicate, from which a clause copies it."""

    rules: Sequence[Rule]
    numbers: Iterator[int] = field(default_factory=count)
    sources: dict[str, Source] = field(default_factory=dict)
    clauses: list[Clause] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._heads: dict[str, list[Applied]] = defaultdict(list)
        self._facts: dict[str, Facts] = {}
        for rule in self.rules:
            self._heads[rule.head.name].append(rule.head)
            self._check_width(rule.head.name, len(rule.head.arguments), rule.head.at)
        self._predicates = set(self._heads)

    def bind(self, annotation: Annotation, rule: Rule | Annotation | None) -> None:
        terms = rule.head.arguments if isinstance(rule, Rule) and not rule.body else ()
        names = {term.node.name for term in terms if isinstance(term.node, Column)}
        if not isinstance(rule, Rule) or not terms or len(names) < len(terms):
            raise annotation.at.error(
                "@bind goes just before a predicate with a different variable for each column, as "
                'in @bind("relation") edge(X, Y).'
            )
        with annotation.at.blamed():
            self._copy(rule.head, Binding.of(annotation, len(terms)))

    def add(self, rule: Rule) -> None:
        head = rule.head
        if not rule.body and all(isinstance(term.node, Literal) for term in head.arguments):
            if head.name not in self._facts:
                self._copy(head, self._facts.setdefault(head.name, Facts([], head.at)))
            self._facts[head.name].rows.append(head)
            return
        body = [each if isinstance(each, Term) else self._call(each, head) for each in rule.body]
        clause = make_clause(head, body, self._predicates, self.numbers)
        for atom in (*clause.atoms, *clause.negations):
            self._check_width(atom.predicate, len(atom.variables), atom.at)
        self._keep(clause)

    def outputs(self, annotations: Sequence[Annotation]) -> list[Output]:
        if not annotations:
            raise Invalid('The program publishes nothing. Name a predicate with @output("name").')
        outputs: dict[str, Output] = {}
        for annotation in annotations:
            (name, *given), at = annotation.arguments, annotation.at
            if name not in self._heads:
                raise at.error(undefined(name, self._heads))
            if name in outputs or len(outputs) == MAX_OUTPUTS:
                raise at.error(f"a program has up to {MAX_OUTPUTS} outputs, and each only once.")
            names = tuple(given) or self._variables(name)
            self._check_width(name, len(names), at)
            outputs[name] = Output(name, names, bool(given), at)
        return list(outputs.values())

    def _variables(self, predicate: str) -> tuple[str, ...]:
        """For each argument, the first variable that a head has there."""
        names: list[str] = []
        for number, terms in enumerate(zip(*(h.arguments for h in self._heads[predicate])), 1):
            written = (term.node.name for term in terms if isinstance(term.node, Column))
            names.append(next((name for name in written if name not in names), f"column_{number}"))
        return tuple(names)

    def _call(self, call: GraphCall, head: Applied) -> Applied:
        """An atom for the function's answer, whose arguments are those of the head."""
        with call.at.blamed():
            analysis = Analysis.of(call)
        if call.edges not in self._heads:
            raise call.at.error(undefined(call.edges, self._heads))
        if len(analysis.columns) != len(head.arguments):
            raise head.at.error(
                f"#{call.function} gives {len(analysis.columns)} values here "
                f"({', '.join(analysis.columns)}), and the head has {len(head.arguments)}."
            )
        self.sources[name := hidden(head.name, next(self.numbers))] = analysis
        self._predicates.add(name)
        return replace(head, name=name, at=call.at)

    def _copy(self, head: Applied, source: Source) -> None:
        self.sources[name := hidden(head.name, next(self.numbers))] = source
        names = tuple(hidden("_", place) for place in range(len(head.arguments)))
        self._keep(Clause(Atom(head.name, names, head.at), (Atom(name, names, head.at),)))

    def _keep(self, clause: Clause) -> None:
        if len(self.clauses) == MAX_RULES:
            raise clause.head.at.error(f"a program may have {MAX_RULES:,} rules.")
        self.clauses.append(clause)

    def _check_width(self, predicate: str, width: int, at: Place) -> None:
        first = self._heads[shown(predicate)][0]
        if not 0 < width <= MAX_TERMS:
            raise at.error(f"a predicate has 1 to {MAX_TERMS} arguments.")
        if width != len(first.arguments):
            raise at.error(
                f"{quoted(predicate)} has {len(first.arguments)} arguments on line "
                f"{first.at.line}, and {width} here."
            )
