"""Each fault, while pods come and go. `./dev bench faults` times the same recoveries."""
import contextlib

import pytest

from faults import neighbour
from faults.scenarios import SCENARIOS
from faults.trial import Stage
from harness import cnr
from harness.pods import GPU
from harness.wait import until


@pytest.fixture(scope="module")
def stage(cluster):
    with contextlib.closing(Stage(cluster)) as made:
        yield made


@pytest.mark.parametrize("scenario", [each for each in SCENARIOS if each.in_tests], ids=lambda each: each.name)
def test_the_agent_survives(stage, scenario):
    stage.run(scenario.stage)


def edit_the_zones(trial, edit):
    """Only on the version that was read, or it would also undo what the agent has written since."""
    def stored_the_edit():
        stored = trial.node.cnr
        for zone in cnr.zones(stored).values():
            edit(zone)
        return trial.deliver(f"{trial.node.cnr_path}/status", {
            "metadata": {"resourceVersion": stored["metadata"]["resourceVersion"]},
            "status": {"topologyZone": stored["status"]["topologyZone"]}})

    until(stored_the_edit, "the edit to be stored")


def free_a_held_cpu(trial):
    def edit(zone):
        zone["allocations"] = [each for each in zone.get("allocations", []) if "/db/" not in each["consumer"]]

    edit_the_zones(trial, edit)


def free_a_held_device(trial):
    def edit(zone):
        for allocation in zone.get("allocations", []):
            allocation["requests"].pop(GPU, None)

    edit_the_zones(trial, edit)


def drop_a_taint(trial):
    until(lambda: neighbour.numbers(trial.node.cnr)["taint"] >= 0)
    trial.api.patch(trial.node.cnr_path, {"spec": {"taints": None}})


def write_in_a_loop(trial):
    as_agent = trial.api.another()
    as_agent.token = trial.cluster.tokens["agent"]
    trial.churn.paused = True
    for _ in range(100):
        as_agent.patch(f"{trial.node.cnr_path}/status", {})


@pytest.mark.parametrize("wrong, verdict", [
    (free_a_held_cpu, "shows held CPUs as free: {'db'"), (drop_a_taint, r"loses the other writer's \['taint'\]"),
    (free_a_held_device, "changes what lasting pods hold"), (write_in_a_loop, "a loop")])
def test_the_judge_sees_a_wrong_that_has_since_been_repaired(stage, wrong, verdict):
    def scenario(trial):
        trial.begin()
        wrong(trial)

    with pytest.raises(AssertionError, match=verdict):
        stage.run(scenario)
