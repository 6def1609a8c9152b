"""Short runs of `./dev differential`."""
from concurrent.futures import ThreadPoolExecutor

from differential import Tally, kubelet, scheduler
from differential.generate import POLICIES


def expect_agreement(tally, pods):
    assert [{key: value for key, value in item.items() if key != "snapshot"} for item in tally.differences] == []
    assert len(tally.outcomes) == pods
    assert "" in tally.outcomes, "no pod got in"
    assert any(tally.outcomes), "no pod was refused"


def test_the_kubelet_agrees_under_every_topology_policy(cluster):
    with ThreadPoolExecutor(len(POLICIES)) as pool:
        tallies = list(pool.map(lambda number: kubelet.run(cluster, number, 15), range(len(POLICIES))))
    expect_agreement(sum(tallies, Tally()), 15 * len(POLICIES))


def test_the_scheduler_agrees(cluster):
    expect_agreement(scheduler.run(cluster, 0, 40), 40)
