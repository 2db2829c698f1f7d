"""The query editor and the explorer, in a browser."""

import json
import shlex

import httpx

from tests.driving import ADMIN_KEY


def drawn(tab):
    return {each.get_attribute("aria-label") for each in tab.page.query_selector_all(".vertex")}


def test_every_example_query_finds_something(tab, friends):
    friends.load("user", "id,city\n1,Oslo\n", kind="vertices")
    friends.define("cc", "wcc", ["knows"])
    friends.define("rank", "pagerank", ["knows"])
    friends.run("cc")
    friends.run("rank")
    tab.open(f"{friends.path}/query")
    queries = [
        each.get_attribute("data-query") for each in tab.page.query_selector_all("aside button")
    ]
    assert len(queries) == 8
    for query in queries:
        assert friends.query(query.partition(").")[2]) not in ([], [0]), query


def test_numbers_past_a_double_and_awkward_groups_are_shown_exactly(tab, graph):
    rows = "id,n,kind\na,9007199254740993,__proto__\nb,-9223372036854775808,7\nc,1,__proto__\n"
    graph.load("v", rows, kind="vertices")
    tab.open(f"{graph.path}/query")
    for steps, expected in {
        'values("n")': [["9007199254740993"], ["-9223372036854775808"], ["1"]],
        'groupCount().by("kind")': [["__proto__", "2"], ["7", "1"]],
    }.items():
        tab.page.reload()
        tab.page.fill("textarea", f'g("{graph.name}").V().{steps}')
        tab.page.press("textarea", "Control+Enter")
        assert tab.rows("#answer") == expected


def test_the_copied_curl_command_asks_the_same(tab, graph):
    graph.load("v", "id,n\nO'Hara $HOME `x`,1\n", kind="vertices")
    tab.open(f"{graph.path}/query")
    tab.click("Copy as curl")
    tab.sees("Copied")
    command = tab.page.evaluate("navigator.clipboard.readText()").replace("\\\n", "")
    _, url, _, key, _, _, _, body = shlex.split(command)
    assert key == "Authorization: Bearer $GRAPHMILL_KEY"
    headers = {"Authorization": f"Bearer {ADMIN_KEY}"}
    reply = httpx.post(url, json=json.loads(body), headers=headers, trust_env=False)
    assert reply.json()["data"][0]["id"] == "v#O'Hara $HOME `x`"


def test_a_hub_is_drawn_in_steps_and_can_be_zoomed_and_panned(tab, graph):
    graph.load("link", "src,dst\n" + "".join(f"0,{leaf}\n" for leaf in range(1, 5001)))
    tab.open(f"{graph.path}/explore")
    tab.sees("30 of its 5,000 edges drawn")
    tab.page.click(".vertex[aria-label='vertex#0']")
    tab.sees("50 of its 5,000 edges drawn")
    assert len(drawn(tab)) == 51

    hub = tab.page.locator(".vertex[aria-label='vertex#0']")
    before = hub.bounding_box()
    tab.page.click("[aria-label='Zoom in']")
    zoomed = hub.bounding_box()
    assert zoomed["width"] > 1.3 * before["width"]
    tab.page.press("#drawing", "ArrowLeft")
    assert round(hub.bounding_box()["x"] - zoomed["x"]) == 60


def test_a_group_and_a_path_are_drawn_and_sized_by_a_result(tab, friends):
    source = {"sourceIdLabel": "user", "sourceIdValue": "1"}
    friends.define("far", "sssp", [{"label": "knows", "weight": "score"}], parameters=source)
    friends.define("cc", "wcc", ["knows"])
    friends.run("far")
    friends.run("cc")
    tab.open(f"{friends.path}/tables/cc_result")
    tab.go("user#8")
    tab.go("Draw this group")
    tab.sees("unreachable", "#chosen")
    assert "9223372036854775807" in tab.page.inner_text("#chosen")
    assert drawn(tab) == {"user#8", "user#9"}

    tab.fill("Vertex", "1")
    tab.fill("Path to", "4")
    tab.choose("As seen by", "far")
    tab.go("Draw")
    tab.sees("user#1 reaches user#4 in 3 hops. Its weight is 3.")
    assert tab.page.locator(".link.path").count() == 3
    tab.choose("Size", "far_result.distance")
    radii = [
        float(each.get_attribute("r")) for each in tab.page.query_selector_all(".vertex circle")
    ]
    assert radii == sorted(set(radii))

    tab.fill("Path to", "9")
    tab.go("Draw")
    tab.sees("No path leads from user#1 to user#9")


def test_a_held_back_result_is_drawn_and_explained_as_it_is(tab, friends):
    friends.define("cc", "wcc", ["knows"], publish_if="components > 1")
    friends.run("cc")
    friends.write(edges=[{"label": "knows", "src": 4, "dst": 8}])
    version = friends.attempt("cc")["version"]
    tab.open(f"{friends.path}/tables/cc_result?version={version}")
    tab.go("user#1")
    tab.go("Draw this group")
    tab.sees("A group of 6")
    tab.sees(f"cc_result, version {version}", "#chosen")
    assert tab.fact("component_size") == 6

    tab.fill("Path to", "9")
    tab.go("Draw")
    tab.sees("user#1 reaches user#9 in 3 hops.")
