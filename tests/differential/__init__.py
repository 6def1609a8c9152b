"""Random pods, put to the agent and then to the real kubelet or scheduler.

A pod that got in is never deleted by force. Kubelet 1.34 takes that for a resize if it comes in the middle of a sync,
and then crashes for want of the pod's cgroup.
"""
import math
from collections import Counter
from dataclasses import dataclass, field

PODS_PER_EXCUSE = 100


@dataclass
class Tally:
    outcomes: list = field(default_factory=list)  # For each pod, the real verdict; "" if it got in.
    differences: list = field(default_factory=list)  # Those without an excuse.
    excused: list = field(default_factory=list)  # The others, each with its "excuse".
    warned: int = 0  # Answers that warned, right or wrong.
    covered: list = field(default_factory=list)  # For each pod, the gates, options and resizes of its node.
    recordings: list = field(default_factory=list)

    def __add__(self, other):
        return Tally(*(ours + theirs for ours, theirs in zip(vars(self).values(), vars(other).values())))

    def add_difference(self, difference, excuse):
        """`excuse` says why no answer could have been sure to agree, or is None."""
        if excuse:
            self.excused.append(difference | {"excuse": excuse})
        else:
            self.differences.append(difference)

    @property
    def most_excused(self):
        """Without a bound, a wrong model could hide behind its caveats. It is rounded up, for short runs."""
        return math.ceil(len(self.outcomes) / PODS_PER_EXCUSE)

    @property
    def failures(self):
        """Why the run has failed; empty if it has passed."""
        found = [f"{len(self.differences)} differences have no excuse"] if self.differences else []
        if len(self.excused) > self.most_excused:
            found.append(f"{len(self.excused)} differences are excused, and the bound is {self.most_excused}")
        return found

    @property
    def summary(self):
        excuses = Counter(difference["excuse"] for difference in self.excused)
        return "\n".join([f"{len(self.outcomes)} pods, {len(self.differences)} differences, "
                          f"{len(self.excused)} excused of at most {self.most_excused}",
                          *(f"{count:6} excused: {excuse}" for excuse, count in excuses.most_common())])
