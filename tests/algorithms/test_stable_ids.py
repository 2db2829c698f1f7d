"""Stable ids over real component runs, stored and read back, against a plain Python model."""

import random
from collections import Counter, defaultdict
from itertools import count

import pyarrow as pa
import pytest

from graphmill.algorithms.tasks import Context, check_task, run_task
from graphmill.errors import Invalid
from graphmill.storage.files import open_segment, write_segment
from graphmill.tables.lineage import NO_ENTITY, Lineage
from graphmill.tables.snapshot import Snapshot
from tests.algorithms.phones import NOW, VERSION, phone_tables, task


class Job:
    def __init__(self, folder):
        self.folders = (folder / str(number) for number in count())
        self.scratch, self.served, self.mark, self.summary = folder, None, 1, {}

    def run(self, *groups, key_type="int64", **parameters):
        """Each group's entity id, in the order given."""
        context = Context(NOW, self.scratch, lambda *_: None, self.served, self.mark)
        outcome = run_task(task(**parameters), phone_tables(groups, key_type), context)
        write_segment(folder := next(self.folders), outcome.segment)
        self.served = Snapshot("cc", outcome.layout, VERSION, [open_segment(folder)])
        self.mark, self.summary = outcome.next_entity_id or self.mark, outcome.summary
        return [self.entity_of(group) for group in groups] if outcome.next_entity_id else None

    def entity_of(self, group):
        rows = self.served.find(pa.array([f"user#{key}" for key in group], pa.large_string()))
        (entity,) = set(self.served.column("entity_id", rows).to_pylist())
        component = self.served.column("component_id", rows)[0].as_py()
        members = self.served.matching("component_id", component).tolist()
        assert self.served.matching("entity_id", entity).tolist() == members
        return entity

    @property
    def retired(self):
        lineage = Lineage.of(self.served)
        return {id: lineage.successor_of(id) for id in lineage.retired.tolist()}


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path)


@pytest.mark.parametrize(
    "before, after, entities, retired",
    [
        pytest.param([[5, 6]], [[1, 6]], [1], {}, id="the lowest member changes"),
        pytest.param([[1], [2, 3]], [[1, 2, 3]], [2], {1: 2}, id="merge"),
        pytest.param([[1, 2], [3, 4]], [[1, 2, 3, 4]], [1], {2: 1}, id="tied merge"),
        pytest.param([[1, 2, 3]], [[1], [2, 3]], [2, 1], {}, id="split"),
        pytest.param([[1, 2, 3, 4]], [[2, 3], [1, 4]], [2, 1], {}, id="tied split"),
        pytest.param([[1, 2, 3]], [[1, 7, 8, 9], [2, 3]], [2, 1], {}, id="newcomers do not count"),
        pytest.param([[1, 2, 3], [4, 5]], [[1, 4, 5]], [2], {1: 2}, id="leavers do not count"),
        pytest.param([[1], [2]], [[2], [3]], [2, 3], {1: NO_ENTITY}, id="all members leave"),
        pytest.param([[1], [2]], [], [], {1: NO_ENTITY, 2: NO_ENTITY}, id="the graph empties"),
        pytest.param(
            [[1, 2, 3, 4, 5], [6]],
            [[1, 2, 3], [4, 5, 6]],
            [1, 2],
            {},
            id="a smaller part does not displace the entity that it joins",
        ),
        pytest.param(
            [[1, 2, 3], [4, 5, 6]],
            [[1], [2, 3, 4, 5, 6]],
            [3, 2],
            {1: 2},
            id="an id retires with its largest part",
        ),
    ],
)
def test_ids_follow_most_of_their_members(job, before, after, entities, retired):
    assert job.run(*before) == list(range(1, len(before) + 1))
    assert job.run(*after) == entities
    assert job.retired == retired


def test_a_chain_of_retirements_leads_straight_to_its_end(job):
    job.run([1], [2, 3], [4, 5, 6, 7], [8])
    job.run([1, 2, 3], [4, 5, 6, 7], [8])
    job.run([1, 2, 3, 4, 5, 6, 7], [8])
    assert job.retired == {1: 3, 2: 3}
    assert job.run([8]) + job.run([1], [8]) == [4, 5, 4]
    assert job.retired == dict.fromkeys([1, 2, 3], NO_ENTITY)


def test_ids_survive_a_change_of_key_type(job):
    groups = [9, 20], [10], [100, 3]
    entities = job.run(*groups)
    assert job.run(*groups, key_type="string") == job.run(*groups) == entities


def test_ids_survive_dropping_the_member_label(job):
    job.run([1], [2])
    assert job.run([2], [1], memberLabel=None) == [2, 1]
    assert (job.summary["entities_kept"], job.summary["entities_new"]) == (2, 0)


def test_no_id_is_issued_twice_after_a_restore_or_a_pause(job):
    job.run([1])
    first = job.served
    assert job.run([1], [2]) == [1, 2]
    job.served = first
    assert job.run([1], [3]) == [1, 3]
    job.run([1], [3], stableIds=False)
    assert "entity_id" not in job.served.fields
    assert job.run([1], [3]) == [4, 5]


def test_the_plan_foretells_the_result(job):
    layouts = {name: table.layout for name, table in phone_tables([]).items()}
    for stable in (True, False):
        plan = check_task(task(stableIds=stable), layouts)
        job.run([1], stableIds=stable)
        assert (plan.stable_ids, plan.layout) == (stable, job.served.layout)
        assert plan.blank_summary.keys() == job.summary.keys()
    with pytest.raises(Invalid, match="stableIds"):
        check_task(task(stableIds="yes"), layouts)


def model_run(owners, retired, groups, mark):
    """Each group's entity by the rules as written. `owners` maps members to their old entities."""
    shares = [Counter(owners[key] for key in group if key in owners) for group in groups]
    follows = {
        entity: max(range(len(groups)), key=lambda i, e=entity: (shares[i][e], -min(groups[i])))
        for entity in set().union(*shares)
    }
    entities = []
    for i, share in enumerate(shares):
        claims = [(-share[entity], entity) for entity in share if follows[entity] == i]
        entities.append(min(claims)[1] if claims else next(mark))
    for entity in set(owners.values()) - set(entities):
        retired[entity] = entities[follows[entity]] if entity in follows else NO_ENTITY
    return entities


@pytest.mark.parametrize("seed", range(15))
def test_random_histories_follow_the_rules(job, seed):
    rng, owners, retired, mark, phones = random.Random(seed), {}, {}, count(1), {}

    def last_of(entity):
        return last_of(retired[entity]) if entity in retired else entity

    for _ in range(8):
        phones |= {rng.randrange(60): rng.randrange(20) for _ in range(rng.choice([5, 40]))}
        joined = {rng.randrange(20): rng.randrange(20) for _ in range(4)}
        phones = {key: joined.get(at, at) for key, at in phones.items() if rng.random() < 0.9}
        by_phone = defaultdict(list)
        for key in sorted(phones):
            by_phone[phones[key]].append(key)
        groups, before = list(by_phone.values()), set(owners.values())

        entities = model_run(owners, retired, groups, mark)
        assert job.run(*groups) == entities
        assert job.retired == {entity: last_of(entity) for entity in retired}
        counts = [job.summary[f"entities_{kind}"] for kind in ("kept", "new", "retired")]
        after = set(entities)
        assert counts == [len(before & after), len(after - before), len(before - after)]
        owners = {key: entity for group, entity in zip(groups, entities) for key in group}
