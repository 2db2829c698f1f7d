import re
import stat

import pytest

from tests.driving import ADMIN_KEY, answer, connect, refusal

# Routes that change nothing, whatever their method; and those that only an admin may call.
READS = re.compile(r"^get |/lookup$|/neighbourhood$|/query$|/schedules/preview$")
ADMINS = re.compile(
    r"/keys|/webhooks|/audit|/erasures"
    r"|^post .*/graphs$|^(put|delete) .*/graphs/\{graph\}$"
    r"|^delete .*/tables/\{table\}($|/properties)"
)


def routes(api, server):
    paths = answer(api.get(f"{server.url}/openapi.json"))["paths"]
    return [(method, path) for path in paths if "/api/v1" in path for method in paths[path]]


def call(client, method, path, graph):
    filled = re.sub(r"\{\w+\}", "1", path.replace("{graph}", graph)).removeprefix("/api/v1")
    return client.request(method, filled).status_code


def client_with(server, **key):
    return connect(server.url, answer(server.api.post("/keys", json={"name": "t", **key}))["key"])


def test_every_route_needs_a_valid_key_a_high_enough_role_and_the_right_graph(server, api, graph):
    strangers = [connect(server.url, key) for key in (None, "wrong")]
    reader, writer = (client_with(server, role=role) for role in ("reader", "writer"))
    elsewhere = client_with(server, role="admin", graphs=["another"])
    for method, path in routes(api, server):
        name = f"{method} {path}"
        assert {call(client, method, path, graph.name) for client in strangers} == {401}, name
        for_admins = bool(ADMINS.search(name))
        for_writers = for_admins or not READS.search(name)
        assert (call(reader, method, path, graph.name) == 403) == for_writers, name
        assert (call(writer, method, path, graph.name) == 403) == for_admins, name
        if "{graph}" in path or re.search("/keys|/webhooks", path):
            assert call(elsewhere, method, path, graph.name) == 403, name


def test_a_key_for_one_graph_sees_nothing_of_another(server, graph):
    run = graph.load("knows", "src,dst\n1,2\n")
    client = client_with(server, role="admin", graphs=["another"])
    assert answer(client.get("/graphs"))["data"] == answer(client.get("/runs"))["data"] == []
    assert client.get(f"/runs/{run['id']}").status_code == 404
    assert client.post(f"/runs/{run['id']}/cancel").status_code == 404
    assert client.get("/runs", params={"graph": graph.name}).status_code == 403
    assert client.post("/graphs", json={"name": "third"}).status_code == 403
    assert client.post("/query", json={"query": f'g("{graph.name}").V()'}).status_code == 403


def test_a_key_is_stored_only_as_a_digest_and_stops_at_once_when_revoked(server, api):
    issued = answer(api.post("/keys", json={"name": "short-lived"}))
    client = connect(server.url, issued["key"])
    assert client.get("/graphs").is_success
    assert issued["key"] not in api.get("/keys", params={"limit": 1000}).text
    for file in (server.log, *server.data_dir.glob("catalog*")):
        assert issued["key"].encode() not in file.read_bytes()
    answer(api.delete(f"/keys/{issued['id']}"))
    assert "revoked" in refusal(client.get("/graphs"), 401)


def test_basic_authentication_takes_the_key_as_the_password(server):
    assert connect(server.url, None).get("/graphs", auth=("anyone", ADMIN_KEY)).is_success


def test_with_no_key_given_one_is_generated_for_its_owner_alone(own_server):
    own_server.start(admin_key="")
    file = own_server.data_dir / "admin.key"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert connect(own_server.url, file.read_text().strip()).get("/graphs").is_success
    assert own_server.api.get("/graphs", headers={"Authorization": "Bearer"}).status_code == 401


@pytest.mark.parametrize(
    "body, status, cause",
    [
        ("{", 422, "not usable JSON"),
        ('{"name": NaN}', 422, "NaN"),
        ('{"name": "\\ud800"}', 422, "not usable JSON"),
        ("[" * 100_000, 422, "not usable JSON"),
        ("[]", 422, "name: this is required"),
        ("", 422, "required"),
        (" " * (17 << 20), 413, "over 16 MB"),
    ],
    ids=range(7),
)
def test_an_unusable_body_is_refused_with_its_cause(api, body, status, cause):
    assert cause in refusal(api.post("/graphs", content=body), status)


def test_the_api_docs_load_nothing_from_elsewhere(server, api):
    links = re.findall(r'(?:src|href)="([^"]+)"', api.get(f"{server.url}/docs").text)
    assert links and all(api.get(server.url + link).is_success for link in links)
