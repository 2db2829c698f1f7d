"""Seeded random traversals, against an interpreter of a few lines over plain lists."""

import json
import random
from collections import Counter, defaultdict

import pytest

EDGES = {
    "knows": ("user", "user", True),
    "near": ("user", "user", False),
    "uses": ("user", "phone", True),
    "likes": ("phone", "user", False),
}
KEY_TYPES = {"user": "int64", "phone": "string"}
KEYS = {"user": list(range(-3, 14)), "phone": ["a", "b b", "c;d", "é", "10", "9", "x#y"]}
TESTS = {
    'has("n",2)': lambda n: n == 2,
    'has("n")': lambda n: True,
    'has("n",P.neq(1))': lambda n: n != 1,
    'has("n",P.inside(0,3))': lambda n: 0 < n < 3,
    'has("n",P.outside(1,3))': lambda n: n < 1 or n > 3,
    'has("n",P.between(1,3))': lambda n: 1 <= n < 3,
    'has("n",P.within(0,"4"))': lambda n: n in (0, 4),
    'has("n",P.without([0,4]))': lambda n: n not in (0, 4),
    'has("n",P.lte(2.5))': lambda n: n <= 2.5,
    'filter("n>1 AND n<>3")': lambda n: n > 1 and n != 3,
    'indexQuery("{"or":[{"match":{"n":"1"}},{"match":{"n":3}}]}")': lambda n: n in (1, 3),
}


class Model:
    """The same writes as the graph gets, kept as dicts."""

    def __init__(self, rng, graph):
        self.rows, self.edges = {}, []
        n = {"n": {"type": "int64", "indexed": rng.random() < 0.6}}
        for label, key_type in KEY_TYPES.items():
            graph.declare(label, [(label, key_type)], n)
        for label, (*ends, directed) in EDGES.items():
            graph.declare(label, [(end, KEY_TYPES[end]) for end in ends], n, directed=directed)
        for _ in range(rng.choice([1, 3])):
            self.write(rng, graph)
            graph.fold()
        self.write(rng, graph)
        self.ranks = {id: rng.randrange(5) for id in self.vertices() if rng.random() < 0.8}
        graph.publish("rank", {"id": list(self.ranks), "n": list(self.ranks.values())})

    def write(self, rng, graph):
        gone = rng.choice(KEYS["user"])
        self.rows.pop(f"user#{gone}", None)
        self.edges = [e for e in self.edges if f"user#{gone}" not in (e["src"], e["dst"])]
        rows = defaultdict(list)
        for label in rng.choices(list(KEYS), k=5):
            key, n = rng.choice(KEYS[label]), rng.choice([None, *range(5)])
            rows[label].append([key, n])
            self.rows[f"{label}#{key}"] = n
        for label in rng.choices(list(EDGES), k=20):
            source, target, _ = EDGES[label]
            src, dst, n = rng.choice(KEYS[source]), rng.choice(KEYS[target]), rng.randrange(5)
            rows[label].append([src, dst, n])
            ends = {"src": f"{source}#{src}", "dst": f"{target}#{dst}"}
            self.edges.append(ends | {"label": label, "n": n})
        graph.write([f"user#{gone}"], **rows)

    def vertices(self):
        return sorted({*self.rows, *(edge[end] for edge in self.edges for end in ("src", "dst"))})

    def vertex(self, id):
        return {"id": id, "label": id.partition("#")[0], "n": self.rows.get(id)}

    def labelled(self, items, label):
        if label == "rank":
            ids = [item["id"] for item in items if item["id"] in self.ranks]
            return [{"id": id, "label": "rank", "n": self.ranks[id]} for id in ids]
        return [self.vertex(v["id"]) for v in items if v["id"].startswith(f"{label}#")]

    def hops(self, id, way, labels):
        """Each edge at a vertex, as it is shown, with the vertex at its other end."""
        for edge in (edge for edge in self.edges if edge["label"] in labels):
            src, dst = edge["src"], edge["dst"]
            if EDGES[edge["label"]][2]:
                yield from [(edge, dst)] * (src == id and way != "in")
                yield from [(edge, src)] * (dst == id and way != "out")
            elif id in (src, dst):
                other = dst if src == id else src
                yield edge | dict(
                    zip(("src", "dst"), (other, id)[:: 1 if way == "in" else -1])
                ), other


def start(rng, model):
    everyone, choice = [model.vertex(id) for id in model.vertices()], rng.randrange(6)
    if choice == 0:
        return "V()", everyone
    if choice < 3:
        label = rng.choice(["user", "phone", "rank"])
        return f'V().hasLabel("{label}")', model.labelled(everyone, label)
    if choice == 3:
        label = rng.choice(list(EDGES))
        return f'E().hasLabel("{label}")', [e for e in model.edges if e["label"] == label]
    ids = [f"{label}#{rng.choice(KEYS[label])}" for label in rng.choices(list(KEYS), k=4)]
    written = ";".join(id.replace(";", "%3B") for id in ids)
    return f'V("{written}")', [model.vertex(id) for id in ids if id in model.vertices()]


def advance(rng, model, items, on_edges):
    """One more step: its text, what it gives, and whether those are edges."""
    choice = rng.randrange(6)
    if choice < 2:
        text = rng.choice(list(TESTS))
        return text, [i for i in items if i["n"] is not None and TESTS[text](i["n"])], on_edges
    if on_edges:
        text, end = rng.choice([("inV()", "dst"), ("outV()", "src")])
        return text, [model.vertex(edge[end]) for edge in items], False
    if choice == 2:
        label = rng.choice(["user", "phone", "rank", "rank"])
        return f'hasLabel("{label}")', model.labelled(items, label), False
    if choice == 3:
        return "dedup()", list({item["id"]: item for item in items}.values()), False
    way, labels = rng.choice(["out", "in", "both"]), rng.sample(list(EDGES), rng.randrange(3))
    hops = [hop for item in items for hop in model.hops(item["id"], way, labels or EDGES)]
    arguments = ",".join(map(json.dumps, labels))
    if rng.random() < 0.4:
        return f"{way}E({arguments})", [edge for edge, _ in hops], True
    return f"{way}({arguments})", [model.vertex(id) for _, id in hops], False


def id_order(id):
    label, _, key = id.partition("#")
    return label, int(key) if label == "user" else key.encode()


def bag(items):
    return Counter(json.dumps(item, sort_keys=True) for item in items)


@pytest.mark.parametrize("seed", range(8))
def test_random_traversals_agree_with_plain_python(seed, stored):
    rng, graph = random.Random(seed), stored
    model = Model(rng, graph)
    for _ in range(40):
        text, items = start(rng, model)
        on_edges = text[0] == "E"
        for _ in range(rng.randrange(4)):
            step, items, on_edges = advance(rng, model, items, on_edges)
            text += f".{step}"
        assert bag(graph.ask(text, limit=len(items) // 2 + 1)) == bag(items), text
        assert graph.ask(f"{text}.count()") == [len(items)], text
        numbers = sorted(item["n"] for item in items if item["n"] is not None)
        ending = rng.randrange(4)
        if ending == 0:
            assert graph.ask(f'{text}.groupCount().by("n")') == [Counter(map(str, numbers))], text
        elif ending == 1:
            found = graph.ask(f'{text}.values("n").dedup().order()')
            assert found == sorted(set(numbers)), text
        elif ending == 2:
            found = graph.ask(f'{text}.order().by("n",Order.decr).range(1,6)', limit=3)
            wanted = numbers[::-1] + [None] * (len(items) - len(numbers))
            assert [row["n"] for row in found] == wanted[1:6], text
        else:
            field = "dst" if on_edges else "id"
            found = graph.ask(f'{text}.order().by("{field}",Order.desc).limit(7).values("{field}")')
            assert found == sorted((i[field] for i in items), key=id_order, reverse=True)[:7], text
