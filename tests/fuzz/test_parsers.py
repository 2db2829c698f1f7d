"""Mangled text for each of Graphmill's own parsers, sent by the route that users send it by."""

import base64
import json
from urllib.parse import quote, quote_plus

import pytest

from tests.driving import answer
from tests.fuzz.mangling import mangled_json, mangled_text

# Mangling costs far less than drawing from a schema.
TEXTS_PER_EXAMPLE = 20
# Percent-encoded, it stays within the 64 KB that a request line may have.
_IN_A_URL = 5000

EXPRESSIONS = [
    "age >= 18 AND city IN ('Oslo', 'Bergen') OR NOT vip",
    "score * 0.5 - age / 3 BETWEEN -1.5 AND 1e9 AND age % 7 <> 0",
    "seen >= now() - INTERVAL 30 DAY AND born < DATE '2022-06-30'",
    "seen < TIMESTAMP '2022-06-30 14:05:00+02:00' OR born IS NOT NULL",
    "CASE WHEN vip THEN city ELSE 'none' END || 'x' NOT LIKE '%o\\_'",
    "CAST(age AS string) = lower(`city`) OR coalesce(score, 0) > round(sqrt(score), 2)",
    "if(length(city) > 3, least(age, 5), abs(-1)) == power(2, 3) AND id != 'user#1'",
    "CASE age WHEN 30 THEN current_date ELSE born END > '2020-01-01' AND city ILIKE 'å%'",
]
QUERIES = [
    'g("g").V("user#1").hasLabel("parts_result")',
    'g("g").V("1;2").hasLabel("user").out("knows").dedup().fields("city;age").limit(5)',
    'g("g").E("1:2;3:1|3;5").hasLabel("knows").has("w",P.inside(0.0,9.5)).inV().count()',
    'g("g").V().hasLabel("user").filter("age>1 AND vip").order().by("age",Order.decr).range(0,3)',
    'g("g").V().hasLabel("user").has("city",P.within(["Oslo",""])).groupCount().by("born")',
    'g("g").V().hasLabel("parts_result")'
    '.indexQuery("{\\"match\\":{\\"componentId\\":\\"user#1\\"}}")',
    'g("g").V().hasLabel("user").indexQuery("{"andnot":[{"match":{"city":"Oslo"}},'
    '{"or":[{"match":{"city":""}}]}]}")',
    'g("g").V($1).bothE().outV().in().values("seen").order()&&bindings={"$1":"user#3"}',
]
PAGED = 'g("g").V().hasLabel("user").out()'
CRONTABS = ["30 2 * * *", "*/5 0-6/2 1,15 jan-jun mon-fri", "0 0 29 2 *", "@daily", "59 23 31 * 7"]
UPDATES = [
    "table=g_user&type=1&pkey=7&city=Troms%C3%B8&age=41&score=0.5&vip=true",
    "table=g_user&type=1&pkey=8&born=2000-01-31&seen=2022-06-30T12%3A00%3A00Z",
    "table=g_knows&type=1&pkey=7&skey=1&w=2.5",
    "table=g_knows&type=2&pkey=7&skey=1",
    "table=g_user&type=2&pkey=8",
]


def send_expression(target, text):
    query = f'g("g").V().hasLabel("user").filter({json.dumps(text)})'
    target.send("in a query", "POST", "/query", json={"query": query})
    path = "/graphs/g/tables/user/rows"
    return target.send("text", "GET", path, params={"filter": text[:_IN_A_URL]})


def send_query(target, text):
    return target.send("text", "POST", "/query", json={"query": text})


def send_crontab(target, text):
    schedule = {"cron": text, "timezone": "America/Sao_Paulo"}
    return target.send("text", "POST", "/schedules/preview", json={"schedule": schedule})


def send_sdk_read(target, text):
    payload = quote_plus(text[:_IN_A_URL], safe="%")
    return target.send("text", "GET", f"{target.server.url}/app?app=gremlin&ip=127.0.0.1?{payload}")


def send_sdk_write(target, text):
    query = quote(text[:_IN_A_URL], safe="%&=")
    return target.send("text", "GET", f"{target.server.url}/update?{query}")


PARSERS = {
    "expressions": (send_expression, EXPRESSIONS),
    "dialect": (send_query, QUERIES),
    "crontab": (send_crontab, CRONTABS),
    "sdk reads": (send_sdk_read, [f"config{{outfmt=json&no_cache=false}}&&{q}" for q in QUERIES]),
    "sdk writes": (send_sdk_write, UPDATES),
}


@pytest.mark.parametrize("parser", PARSERS)
def test_mangled_text_is_answered_or_refused(target, examples, draws, parser):
    send, samples = PARSERS[parser]
    for sample in samples:
        answer(send(target, sample))
    for _ in range(examples * TEXTS_PER_EXAMPLE):
        send(target, mangled_text(draws, samples))
    assert not (faults := target.faults()), "\n\n".join(faults)
    assert target.statuses["text", True] > len(samples) and target.statuses["text", False]


@pytest.mark.parametrize("path", ["knows/rows", "knows/rows/1", "parts_result/diff/rows", "query"])
def test_a_mangled_cursor_is_followed_or_refused(target, examples, draws, path):
    def page(**cursor):
        if path == "query":
            return target.send(path, "POST", "/query", json={"query": PAGED, "limit": 1, **cursor})
        return target.send(path, "GET", f"/graphs/g/tables/{path}", params={"limit": 1, **cursor})

    cursor = answer(page())["next_cursor"]
    answer(page(cursor=cursor))
    inside = base64.urlsafe_b64decode(cursor + "==").decode()
    for _ in range(examples * 2):
        page(cursor=mangled_text(draws, [cursor], _IN_A_URL))
        changed = json.dumps(mangled_json(draws, json.loads(inside)))
        for text in (changed, mangled_text(draws, [inside], _IN_A_URL)):
            page(cursor=base64.urlsafe_b64encode(text.encode()).decode())
    assert not (faults := target.faults()), "\n\n".join(faults)
    assert target.statuses[path, False]
