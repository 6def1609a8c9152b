"""Short runs of `./dev differential`."""
from concurrent.futures import ThreadPoolExecutor

import pytest

from differential import Tally, domains, fleet, kubelet, scheduler
from differential.generate import POLICIES


def without_snapshots(differences):
    return [{key: value for key, value in item.items() if key != "snapshot"} for item in differences]


@pytest.fixture
def expect_agreement(request, capsys):
    def expect(tally, pods):
        with capsys.disabled():
            print(f"\n{request.node.name}: {tally.summary}")
        assert without_snapshots(tally.differences) == []
        assert tally.failures == [], without_snapshots(tally.excused)
        assert len(tally.outcomes) == pods
        assert "" in tally.outcomes, "no pod got in"
        assert any(tally.outcomes), "no pod was refused"

    return expect


def test_the_kubelet_agrees_under_every_topology_policy(cluster, expect_agreement):
    with ThreadPoolExecutor(len(POLICIES)) as pool:
        tallies = list(pool.map(lambda number: kubelet.run(cluster, number, 15), range(len(POLICIES))))
    expect_agreement(sum(tallies, Tally()), 15 * len(POLICIES))


def test_the_scheduler_agrees(cluster, expect_agreement):
    expect_agreement(scheduler.run(cluster, 0, 40), 40)


def test_the_scheduler_agrees_on_spread_and_affinity_across_nodes(cluster, expect_agreement):
    tally = domains.run(cluster, 0, 60)
    expect_agreement(tally, 60)
    assert tally.warned == 0
    assert len({reason for reason in tally.covered if "affinity rules" in reason or "spread" in reason}) == 5


def test_the_api_server_alone_gives_each_nodes_own_answer(cluster, expect_agreement):
    expect_agreement(fleet.run(cluster, 0, 10), 10 * fleet.NODES)


@pytest.mark.parametrize("pods, excuses, failures", [
    (60, ["chance"], []),
    (60, ["chance", "another"], ["2 differences are excused, and the bound is 1"]),
    (3040, ["chance"] * 31, []),
    (3040, ["chance"] * 32, ["32 differences are excused, and the bound is 31"]),
    (3040, [None], ["1 differences have no excuse"])])
def test_a_run_fails_on_any_difference_without_an_excuse_and_on_too_many_with_one(pods, excuses, failures):
    tally = Tally(outcomes=[""] * pods)
    for excuse in excuses:
        tally.add_difference({}, excuse)
    assert (Tally() + tally).failures == failures
