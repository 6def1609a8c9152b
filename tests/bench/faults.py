"""The time from the end of each fault until the CNR is right again."""
import contextlib
import os
import statistics

from faults.scenarios import SCENARIOS
from faults.trial import Stage

from .figures import show

ROUNDS = int(os.environ.get("CNR_BENCH_FAULT_ROUNDS", 3))


def no_fault(trial):
    trial.begin()


def run(cluster):
    with contextlib.closing(Stage(cluster)) as stage:
        floor = statistics.median(stage.run(no_fault) for _ in range(ROUNDS))
        for scenario in SCENARIOS:
            times = [stage.run(scenario.stage) for _ in range(ROUNDS if scenario.in_tests else 1)]
            show(f"{scenario.name}, worst of {len(times)}", max(times), "s", scenario.target_seconds,
                 f"best: {min(times):.2f} s; without a fault: {floor:.2f} s")
