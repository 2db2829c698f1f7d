"""The fast path, in the protocol and as middleware, against the application behind it."""

import json
import re
import socket
from urllib.parse import quote_plus, unquote

import pytest

from graphmill.access.keys import Keys
from graphmill.api.fastpath import FastPath
from tests.driving import ADMIN_KEY, answer, connect, refusal
from tests.query.graphs import social_graph, store_of, users

TABLES = "/api/v1/graphs/GRAPH/tables"


def point(key, table, **more):
    query = f'g("GRAPH").V({key}).hasLabel("{table}")'
    return "/api/v1/query", json.dumps({"query": query, **more})


HOT = [
    *((f"{TABLES}/{name}/rows/user%231", "") for name in ("user", "rank", "cc")),
    *((f"{TABLES}/far/rows/{id}", "") for id in ("6", "user%232", "a/b%0A", "%ff", "user%25231")),
    *(
        (f"{TABLES}/{name}/lookup", '{"ids": ["user#6", 1, "user#2", "3"]}')
        for name in ("user", "rank", "cc", "far")
    ),
    (f"{TABLES}/cc/lookup", json.dumps({"ids": users(*range(5000))})),
    point('"user#3"', "cc"),
    point('"user#2"', "cc"),
    point('"1"', "user"),
    point("$1", "far", bindings={"$1": "user#6"}),
    ("/app?app=gremlin&ip=1?" + quote_plus('g("GRAPH").V("user#3").hasLabel("cc")'), ""),
]
PASSED_ON = [
    *((f"{TABLES}/{path}", "") for path in ("similar/rows/3", "nothing/rows/3", "cc/rows/3?x=1")),
    *(
        (f"{TABLES}/cc/lookup", body)
        for body in ("{", "[]", '{"ids": "1"}', '{"ids": [true]}', '{"ids": [], "x": 1}')
    ),
    (f"{TABLES}/cc/lookup", '{"ids": ["user#\\ud800"]}'),
    (f"{TABLES}/cc/lookup", f'{{"ids": [{2**70}]}}'),
    (f"{TABLES}/cc/lookup", '{"ids": ' + "[" * 60_000 + "]" * 60_000 + "}"),
    point('"10"', "user"),
    point('"1"', "knows"),
    point('"1;3"', "cc"),
    point('"1"', "cc", limit=0),
    point('"1"', "cc", bindings={"$1": 2**70}),
    point('"1"', "cc", bindings=[]),
]


@pytest.fixture(scope="module")
def social(server):
    return social_graph(store_of(server))


def request(graph, target, body, *headers, chunked=False):
    target, body = (text.replace("GRAPH", graph.name) for text in (target, body))
    lines = [f"{'POST' if body else 'GET'} {target} HTTP/1.1", f"Authorization: Bearer {ADMIN_KEY}"]
    lines += [*headers, "Transfer-Encoding: chunked" if chunked else f"Content-Length: {len(body)}"]
    if chunked:
        body = f"{len(body):x}\r\n{body}\r\n" * bool(body) + "0\r\n\r\n"
    return "\r\n".join([*lines, "", body]).encode()


def exchange(server, *packets, count=1):
    """The status, headers and body of each reply on one connection."""
    host, port = server.url.removeprefix("http://").split(":")
    with socket.create_connection((host, int(port)), timeout=60) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for packet in packets:
            connection.sendall(packet)
        replies, stream = [], connection.makefile("rb")
        for _ in range(count):
            status, *lines = iter(lambda: stream.readline().strip().decode(), "")
            headers = dict(line.split(": ", 1) for line in lines)
            body = stream.read(int(headers["content-length"]))
            own = {name: headers[name] for name in headers.keys() - {"date", "connection"}}
            replies.append((status, own, body))
    return replies


@pytest.mark.parametrize("target, body", HOT + PASSED_ON, ids=lambda text: text[-30:])
def test_every_way_in_gives_the_same_bytes(server, social, target, body):
    # The fast path leaves a chunked request alone.
    (wanted,) = exchange(server, request(social, target, body, chunked=True))
    assert not wanted[0].startswith("HTTP/1.1 5")
    assert exchange(server, request(social, target, body)) == [wanted]
    assert exchange(server, request(social, target, body, "Connection: close")) == [wanted]


def test_hot_reads_need_no_application(server, social):
    store = store_of(server, admin_key=ADMIN_KEY)
    keys, key = Keys(store), f"Bearer {ADMIN_KEY}".encode()
    fast_path = FastPath(None, store, keys)

    def is_answered(target, body):
        path, _, query = target.replace("GRAPH", social.name).partition("?")
        method, headers = "POST" if body else "GET", [(b"authorization", key)]
        hot = fast_path.hot_read(method, unquote(path), query.encode(), headers)
        return bool(hot and hot.answer(body.replace("GRAPH", social.name).encode()))

    assert [each for each in HOT if not is_answered(*each)] == []
    assert [each for each in PASSED_ON if is_answered(*each)] == []


def test_pipelined_and_split_requests_are_answered_in_order(server, social):
    requests = [request(social, *each) for each in (HOT[0], HOT[8], PASSED_ON[3], HOT[1], HOT[-2])]
    wanted = [exchange(server, each)[0] for each in requests]
    whole = b"".join(requests)
    assert exchange(server, whole, count=5) == wanted
    assert exchange(server, *re.findall(b".{1,7}", whole, re.DOTALL), count=5) == wanted


def test_the_next_read_sees_a_publish_or_a_write_from_any_process(server, api):
    social = social_graph(store_of(server))
    tables = f"/graphs/{social.name}/tables"
    for number in range(5):
        social.publish("rank", {"id": users(1), "score": [float(number)]})
        assert [answer(api.get(f"{tables}/rank/rows/1"))["score"] for _ in "ab"] == [number] * 2
        social.write(user=[(1, "Oslo", number, None, None)])
        assert [answer(api.get(f"{tables}/user/rows/1"))["age"] for _ in "ab"] == [number] * 2
    social.write(users(1))
    for _ in range(2):
        refusal(api.get(f"{tables}/user/rows/1"), 404)


def test_a_revoked_or_limited_key_is_refused_though_the_table_is_cached(server, api, social):
    other = social_graph(social.store)
    own, foreign = (f"/graphs/{graph.name}/tables/rank/rows/1" for graph in (social, other))
    issued = answer(api.post("/keys", json={"name": "brief", "graphs": [social.name]}))
    with connect(server.url, issued["key"]) as brief:
        for _ in range(2):
            answer(api.get(foreign))
            answer(brief.get(own))
            refusal(brief.get(foreign), 403)
        answer(api.delete(f"/keys/{issued['id']}"))
        answer(api.get(own))
        refusal(brief.get(own), 401)
