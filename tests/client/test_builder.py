from datetime import date, datetime

import numpy as np
import pytest

from graphmill.client import Invalid, RunFailed


def test_missing_properties_take_their_types_defaults(handle):
    builder = handle.builder()
    values = {"n": 3, "x": 0.5, "s": "007", "b": True, "d": date(2022, 6, 1)}
    builder.add_vertex(1, "Person", **values, t=datetime(2022, 6, 1, 9))
    builder.add_vertex(np.int64(2), "Person")
    builder.add_vertex("acme", "Company", n="three")
    builder.add_edge(1, "acme", "owns", share=0.4)
    second = builder.add_edge(1, 2, "owns")
    tables = builder.build()["summary"]["tables"]
    assert tables == {"Company": 1, "Person": 2, "owns_Person_Company": 1, "owns_Person_Person": 1}
    assert list(handle.vertex(1).values())[2:6] == [3, 0.5, "007", True]
    defaults = [0, 0.0, "", False, "1970-01-01", "1970-01-01T00:00:00Z"]
    assert list(handle.vertex(2).values()) == ["Person#2", "Person", *defaults]
    assert handle.vertex("acme")["n"] == "three"
    assert (handle.edge(second)["dst"], handle.edge(second)["share"]) == ("Person#2", 0)


def test_generated_ids_name_what_they_were_given_for(handle):
    builder = handle.builder(vertex_ids="AUTO_GENERATED")
    vertices = [builder.add_vertex(label="ba"[n % 2], n=n) for n in range(12)]
    edges = [builder.add_edge(id, vertices[0], "yx"[n % 2], n=n) for n, id in enumerate(vertices)]
    builder.build()
    assert [handle.vertex(id)["n"] for id in vertices] == list(range(12))
    assert [handle.edge(id)["n"] for id in edges] == list(range(12))


@pytest.mark.parametrize(
    "retain, partition, strategy",
    [
        (True, False, "KEYS_AS_IDS"),
        (True, True, "PARTITIONED_IDS"),
        (False, True, "UNSTABLE_GENERATED_IDS"),
    ],
)
def test_retaining_and_partitioning_decide_the_strategy(handle, retain, partition, strategy):
    builder = handle.builder(
        edge_ids="USER_IDS", retain_edge_ids=retain, partition_edge_ids=partition
    )
    builder.add_edge(1, 2, id="e1")
    builder.build()
    found = {table["name"]: table["id_strategy"] for table in handle.tables()}
    assert found == {"vertex": "KEYS_AS_IDS", "edge_vertex_vertex": strategy}


@pytest.mark.parametrize(
    "step, message",
    [
        (lambda b: b.add_vertex("1", "Other"), "Another vertex has the id '1'"),
        (lambda b: b.add_vertex(), "unlike None"),
        (lambda b: b.add_vertex(" "), "not blank"),
        (lambda b: b.add_edge(1, 2.5), "unlike 2.5"),
        (lambda b: b.add_edge(1, 1, id=5), "edge_ids='USER_IDS'"),
        (lambda b: (b.add_vertex(2, "Person", n=True), b.build()), "mixes bool and number"),
        (lambda b: (b.add_vertex(2, "Person", n=2**70), b.build()), "'n' of 'Person' cannot be"),
    ],
)
def test_a_mistake_is_named_before_anything_is_sent(handle, step, message):
    builder = handle.builder()
    builder.add_vertex(1, "Person", n=1)
    with pytest.raises(Invalid, match=message):
        step(builder)
    assert handle.tables() == []


def test_a_failed_build_can_be_mended(handle):
    builder = handle.builder()
    builder.add_vertex(1, "Person")
    builder.add_edge(1, 2, "knows")
    with pytest.raises(RunFailed, match="the end '2' is not among the vertices"):
        builder.build()
    builder.add_vertex(2, "Person")
    assert builder.build()["summary"]["tables"] == {"Person": 2, "knows_Person_Person": 1}
