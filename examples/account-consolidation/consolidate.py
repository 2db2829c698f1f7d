"""Groups accounts into people by their shared phones, over two days. See README.md."""

import feeds

from graphmill.client import Client

GRAPH = "account_consolidation_example"

client = Client()
if any(config["name"] == GRAPH for config in client.graphs()):
    client.graph(GRAPH).delete()
graph = client.create_graph(
    GRAPH,
    vertices=[{"label": "account", "key_type": "int64"}, {"label": "phone", "key_type": "string"}],
    edges=[{"label": "uses", "source": "account", "target": "phone"}],
)
job = graph.create_job(
    "people",
    "wcc",
    ["uses"],
    parameters={"memberLabel": "account", "maxDegree": {"phone": 50}, "stableIds": True},
    publish_if="largest_component <= 3 * previous.largest_component",
)
people = job.result()


def consolidate(feed: feeds.Feed) -> dict:
    graph.table("uses").load(feeds.as_table(feed), mode="replace", src="account", dst="phone")
    return job.run()


def describe(account: int) -> str:
    row = people.row(account)
    return (
        f"{row['id']} is in entity {row['entity_id']} "
        f"(component {row['component_id']}, {row['component_size']} accounts)"
    )


def largest_served() -> int:
    return people.top(1, by="component_size")[0]["component_size"]


print("Day 1")
summary = consolidate(feeds.first_day())["summary"]
print(f"  {summary['members']:,} accounts belong to {summary['components']:,} people.")
hub = summary["hubs"][0]
print(f"  {hub['id']} is on {hub['degree']:,} accounts, and links none of them.")
print(f"  {describe(111)}.")
print(f"  {describe(131)}.")
absorbed = people.row(131)["entity_id"]

print("Day 2: stable ids")
second_day = consolidate(feeds.second_day())
print(f"  {describe(111)}.")
print(f"  {describe(131)}.")
entity = people.entity(absorbed)
print(f"  Entity {absorbed} is {entity['status']}. Its successor is {entity['successor']}.")

print("Day 2: the diff")
groups = people.diff().summary()["groups"]["component_id"]
print(f"  Merges: {groups['merges']['count']}. Splits: {groups['splits']['count']}.")
for change in people.diff(columns=["entity_id"]).rows():
    old, new = change["old_entity_id"], change["new_entity_id"]
    print(f"  {change['change']} {change['id']}: entity {old or '-'} -> {new or '-'}")

print("Day 2: why are accounts 132 and 143 one person?")
print("  " + " - ".join(people.explain(132, 143)["vertices"]))

print("A faulty feed")
faulty = consolidate(feeds.second_day_with_a_fault())
print(f"  Blocked: {faulty['blocked']}")
print(f"  The largest person served still has {largest_served()} accounts.")
path = people.at(faulty["version"]).explain(1001, 1391)["vertices"]
print(f"  The blocked version links strangers: {' - '.join(path)}")

print("A mistaken release, and the rollback")
people.restore(faulty["version"])
print(f"  Released: the largest person has {largest_served()} accounts.")
people.restore(second_day["version"])
print(f"  Rolled back: the largest person has {largest_served()} accounts.")
print(f"  {describe(131)}.")
