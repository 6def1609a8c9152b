"""Random pods, put to the agent and then to the real kubelet or scheduler."""
from dataclasses import dataclass, field


@dataclass
class Tally:
    outcomes: list = field(default_factory=list)  # For each pod, the real verdict; "" if it got in.
    differences: list = field(default_factory=list)
    excused: int = 0  # Differences of which the answer had warned.
    warned: int = 0  # Answers with a caveat, right or wrong.
    recordings: list = field(default_factory=list)

    def __add__(self, other):
        return Tally(*(ours + theirs for ours, theirs in zip(vars(self).values(), vars(other).values())))
