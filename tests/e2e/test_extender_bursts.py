"""Seeded bursts of random pods: none is rejected, and none is left waiting that a kubelet would admit."""
import pytest

from differential import bursts
from differential.generate import POLICIES

CASES = [f"{policy}-{scope}" for scope in ("container", "pod") for policy in POLICIES]


@pytest.mark.parametrize("number", range(len(CASES)), ids=CASES)
def test_every_pod_that_is_bound_is_admitted(cluster, number):
    tally = bursts.run(cluster, number, 2 * bursts.BURST)
    assert tally.differences == []
    assert {"", bursts.WAITED} == set(tally.outcomes)
