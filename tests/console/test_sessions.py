"""Signing in, and what a session's cookie may and may not do."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import httpx
import pytest

from graphmill.access import sessions
from graphmill.access.keys import Keys
from graphmill.errors import Unauthorized
from graphmill.settings import Settings
from graphmill.tables.opening import open_store
from tests.driving import ADMIN_KEY, Graph, answer, eventually, refusal


def signed_in(server, key=ADMIN_KEY):
    client = httpx.Client(base_url=server.url, trust_env=False, timeout=60)
    answer(client.post("/console/session", json={"key": key}))
    return client


def csrf(client):
    token = re.search(r'"csrf-token" content="(\w+)"', client.get("/console/runs").text)[1]
    return {"X-CSRF-Token": token}


@pytest.fixture
def processes(tmp_path, database_url):
    """Two that share nothing but the catalog."""
    settings = Settings(data_dir=tmp_path, database_url=database_url, admin_key="first")
    stores = [open_store(settings) for _ in range(2)]
    return [sessions.Sessions(store.catalog, Keys(store)) for store in stores]


def test_a_link_opens_one_session_however_many_try_at_once(processes):
    link = processes[0].new_link()

    def attempt(number):
        try:
            return processes[number % 2].open_with_link(link)
        except Unauthorized:
            return None

    with ThreadPoolExecutor(8) as pool:
        (token,) = filter(None, pool.map(attempt, range(8)))
    assert [each.holder(token).role for each in processes] == ["admin", "admin"]
    processes[0].close(token)
    with pytest.raises(Unauthorized):
        processes[1].holder(token)


def test_links_and_sessions_expire_and_cannot_stand_in_for_each_other(processes, monkeypatch):
    one = processes[0]
    link, token = one.new_link(), one.open_with_key("first")
    for attempt in (lambda: one.holder(link), lambda: one.open_with_link(token)):
        pytest.raises(Unauthorized, attempt)
    now = sessions.utc_now()
    monkeypatch.setattr(sessions, "utc_now", lambda: now + timedelta(minutes=31))
    pytest.raises(Unauthorized, one.open_with_link, link)
    assert one.holder(token).name == "admin"
    monkeypatch.setattr(sessions, "utc_now", lambda: now + timedelta(days=8))
    pytest.raises(Unauthorized, one.holder, token)


def test_a_log_gets_a_link_only_while_the_instance_is_empty(own_server):
    server = own_server.start()
    Graph(server.api, "g")
    client = signed_in(server)
    server.restart()
    assert client.get("/console/graphs/g").status_code == 200
    assert eventually(lambda: server.log.read_text().count("sign-in#")) == 1
    server.stop()
    server.start(admin_key="another-admin-key")
    assert client.get("/console/graphs/g").status_code == 303


def test_signing_in_needs_a_valid_key_sent_as_json(server):
    client = httpx.Client(base_url=f"{server.url}/console", trust_env=False)
    assert "unknown or revoked" in refusal(client.post("/session", json={"key": "nope"}), 401)
    refusal(client.post("/session", json={}), 401)
    refusal(client.post("/session", json=[1]), 422)
    as_form = {"content": f'{{"key": "{ADMIN_KEY}"}}', "headers": {"Content-Type": "text/plain"}}
    refusal(client.post("/session", **as_form), 403)
    assert not client.cookies
    reply = client.post("/session", json={"key": ADMIN_KEY}, headers={"Origin": "https://g.test"})
    assert {"HttpOnly", "SameSite=lax", "Secure"} <= set(reply.headers["Set-Cookie"].split("; "))
    assert ADMIN_KEY not in reply.headers["Set-Cookie"]


def test_a_cookie_changes_nothing_without_its_own_csrf_token(server, friends):
    client, other = signed_in(server), signed_in(server)
    path = f"/api/v1{friends.path}"
    for headers in ({}, csrf(other)):
        assert "CSRF" in refusal(client.delete(path, headers=headers), 403)
        refusal(client.delete("/console/session", headers=headers), 403)
    answer(client.get(path))
    answer(client.delete(path, headers=csrf(client)), 204)


def test_a_cookie_never_authorises_the_routes_of_the_sdk(server, friends):
    client = signed_in(server)
    write = f"/update?table={friends.name}_user&type=1&pkey=77"
    for path in (write, "/app?app=gremlin"):
        assert client.get(path, headers=csrf(client)).status_code == 401
    assert friends.rows("user") == []


def test_pages_follow_the_rights_of_the_key(server, api, friends):
    hidden = Graph(api, f"hidden_{friends.name}")
    run = hidden.load("e", "src,dst\n1,2\n")
    key = answer(api.post("/keys", json={"name": "viewer", "graphs": [friends.name]}))["key"]
    client = signed_in(server, key)
    mine = [f"{friends.path}/{page}" for page in ("schema", "import", "new-job", "new-source")]
    theirs = [hidden.path + page for page in ("", "/sources/e", "/tables/e", "/runs", "/query")]
    theirs.append(f"{hidden.path}/explore")
    for path in ("/keys", *mine, *theirs):
        assert client.get(f"/console{path}").status_code == 403, path
    assert client.get(f"/console/runs/{run['id']}").status_code == 404
    for path in ("/console/", "/console/runs"):
        page = client.get(path).text
        assert friends.name in page and hidden.name not in page


def test_a_stranger_is_sent_to_sign_in_under_a_strict_policy(server):
    reply = httpx.get(server.url, follow_redirects=True, trust_env=False)
    assert reply.url.path == "/console/sign-in"
    policy = reply.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy


@pytest.mark.parametrize(
    "path, status",
    [
        ("/tables/nope", 404),
        ("/nope", 404),
        ("/tables/knows?version=x", 422),
        ("/tables/knows?version=99999999999999999999", 422),
        ("/tables/knows?cursor=x", 422),
        ("/tables/knows?order=nope&plot=nope&match=x", 200),
        ("/tables/knows?id=%00%ff", 200),
        ("/tables/knows/diff?from=1&to=1", 200),
        ("/tables/user", 200),
        ("/runs?cursor=x", 422),
        ("/jobs/nope/edit", 404),
    ],
)
def test_a_bad_address_gets_a_page_that_says_so(server, friends, path, status):
    reply = signed_in(server).get(f"/console{friends.path}{path}")
    assert (reply.status_code, reply.headers["Content-Type"][:9]) == (status, "text/html")


def test_every_page_has_something_to_say_before_there_is_any_data(server, graph):
    client = signed_in(server)

    def visit(pages):
        for page in ("", *pages.split()):
            assert client.get(f"/console{graph.path}{page}").status_code == 200, page

    visit("/schema /import /jobs /new-job /runs /runs?status=failed /query /explore")
    graph.configure(vertices=[{"label": "v"}], edges=[{"label": "e", "source": "v", "target": "v"}])
    graph.define("cc", "wcc", ["e"])
    tables = [
        f"/tables/{t}{page}" for t in ("e", "cc_result") for page in ("", "/versions", "/diff")
    ]
    for _ in range(3):
        visit(" ".join(["/jobs /jobs/cc /query /explore", *tables]))
        assert client.get(f"/console/runs/{graph.run('cc')['id']}").status_code == 200
