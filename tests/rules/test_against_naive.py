"""Random programs, judged by trying every match again and again until nothing changes."""

import itertools
import operator
import random
from collections import defaultdict

import pytest

from tests.rules.reasoning import derive, facts, rows_of, run, table

TESTS = {"<": operator.lt, "!=": operator.ne, "=": operator.eq, ">=": operator.ge}
AGGREGATES = {"mmin": min, "mmax": max, "msum": sum}
LAYERS = [["a", "b"], ["c", "d"], ["e", "f"], ["g"], ["h", "i"]]


def random_rule(rng, head, widths, same, lower):
    def argument(names):
        return rng.choice([*names * 4, "_", rng.randrange(4)])

    atoms = [
        (name := rng.choice(same + lower), [argument("XYZW") for _ in range(widths[name])])
        for _ in range(rng.randint(1, 3))
    ]
    bound = sorted({term for _, terms in atoms for term in terms} & set("XYZW"))
    pick, rule = (lambda: rng.choice([*bound * 3, 1])), defaultdict(list, atoms=atoms)
    if rng.random() < 0.3:
        rule["sums"].append(("S", pick(), pick()))
        bound.append("S")
    if rng.random() < 0.4:
        rule["tests"].append((pick(), rng.choice(list(TESTS)), pick()))
    if rng.random() < 0.3:
        name = rng.choice(lower)
        rule["negations"].append((name, [argument(bound) for _ in range(widths[name])]))
    rule["head"] = head, [pick() for _ in range(widths[head])]
    return rule


def spelled(rule, rng, aggregate):
    def atom(name, terms):
        return f"{name}({', '.join(map(str, terms))})"

    body = [atom(*each) for each in rule["atoms"]] + [f"not {atom(*n)}" for n in rule["negations"]]
    body += [f"{x} {test} {y}" for x, test, y in rule["tests"]]
    body += [f"{name} = mod({x} + {y}, 5)" for name, x, y in rule["sums"]]
    name, (*group, last) = rule["head"]
    head = atom(name, [*group, f"{aggregate}({last})" if aggregate else last])
    return f"{head} :- {', '.join(rng.sample(body, len(body)))}.\n"


def extended(values, terms, fact):
    values = dict(values)
    for term, value in zip(terms, fact):
        wanted = values.setdefault(term, value) if isinstance(term, str) else term
        if term != "_" and wanted != value:
            return None
    return values


def heads(rule, known):
    """The head of every match, with repeats."""
    matches = [{}]
    for name, terms in rule["atoms"]:
        tried = (extended(values, terms, fact) for values in matches for fact in known[name])
        matches = [values for values in tried if values is not None]
    for values in matches:
        for name, x, y in rule["sums"]:
            values[name] = (values.get(x, x) + values.get(y, y)) % 5
        passes = all(TESTS[t](values.get(x, x), values.get(y, y)) for x, t, y in rule["tests"])
        barred = (extended(values, terms, f) for n, terms in rule["negations"] for f in known[n])
        if passes and all(found is None for found in barred):
            yield tuple(values.get(term, term) for term in rule["head"][1])


@pytest.mark.parametrize("seed", range(150))
def test_a_random_program_gives_what_naive_evaluation_does(seed):
    rng, known = random.Random(seed), defaultdict(set)
    widths, text = {name: rng.randint(1, 3) for layer in LAYERS for name in layer}, ""
    for name in LAYERS[0]:
        known[name] = {tuple(rng.choices(range(5), k=widths[name])) for _ in range(9)}
        text += facts(name, known[name])
    for depth, layer in list(enumerate(LAYERS))[1:]:
        lower = list(itertools.chain(*LAYERS[:depth]))
        if len(layer) == 1:
            rule, how = random_rule(rng, layer[0], widths, [], lower), rng.choice(list(AGGREGATES))
            text, groups = text + spelled(rule, rng, how), defaultdict(list)
            for *group, value in heads(rule, known):
                groups[tuple(group)].append(value)
            known[layer[0]] = {(*group, AGGREGATES[how](each)) for group, each in groups.items()}
            continue
        rules = [
            random_rule(rng, name, widths, same, lower)
            for name in layer
            for same in ([], layer * 3, layer * 3)
        ]
        text += "".join(spelled(rule, rng, None) for rule in rules)
        while new := {(r["head"][0], f) for r in rules for f in heads(r, known)} - {
            (name, fact) for name in layer for fact in known[name]
        }:
            for name, fact in new:
                known[name].add(fact)
    frames, _ = run(text + "".join(f'@output("{name}").' for name in widths))
    found = {name: rows_of(frame) for name, frame in frames.items()}
    assert found == {name: sorted(known[name]) for name in widths}, text


@pytest.mark.parametrize("seed", range(4))
def test_a_recursion_with_one_fact_or_many_for_a_vertex_gives_what_a_search_does(seed):
    rng = random.Random(seed)
    edges = [(rng.randrange(300), rng.randrange(300)) for _ in range(600)]
    start = edges[0][0]
    reached = {(start, 0)}
    for hops in range(1, 13):
        reached |= {(y, hops) for x, y in edges if (x, hops - 1) in reached}
    program = f"""@bind("e") e(X, Y). at("v#{start}", 0).
    at(Y, N + 1) :- at(X, N), e(X, Y), N >= 0, N < 12.
    at(null, N) :- at(_, N), N < 2.
    at(X, -1) :- at(X, N), M = N + 1, at(X, M).
    out(N, X) :- at(X, N)."""
    expected = {(hops, f"v#{x}") for x, hops in reached}
    expected |= {(-1, f"v#{x}") for x, hops in reached if (x, hops + 1) in reached}
    expected |= {(hops, None) for hops, _ in expected if hops < 2}
    found = derive(program, {"e": table(["v", "v"], edges)})
    assert len(found) == len(expected) and set(found) == expected
