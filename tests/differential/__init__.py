"""Random pods, put to the agent and then to the real kubelet or scheduler.

A pod that got in is never deleted by force. Kubelet 1.34 takes that for a resize if it comes in the middle of a sync,
and then crashes for want of the pod's cgroup.
"""
from dataclasses import dataclass, field


@dataclass
class Tally:
    outcomes: list = field(default_factory=list)  # For each pod, the real verdict; "" if it got in.
    differences: list = field(default_factory=list)
    excused: int = 0  # Differences of which the answer had warned.
    warned: int = 0  # Answers that warned, right or wrong.
    recordings: list = field(default_factory=list)

    def __add__(self, other):
        return Tally(*(ours + theirs for ours, theirs in zip(vars(self).values(), vars(other).values())))
