"""The rest of a busy cluster: pods that come and go, and another writer of the CNR."""
import contextlib
import http.client
import itertools
import threading
from dataclasses import dataclass

from harness.api import PODS, ApiError
from harness.cnr import amount
from harness.history import revision
from harness.pods import GPU, container, pod

from . import neighbour

TURN_SECONDS = 0.25
PASSING_PODS = 4


@dataclass
class Life:
    """What the API server has shown of a pod. The times are revisions."""
    uid: str
    cpus: int
    created: int
    first_running: float = float("inf")
    last_running: int = 0


def _pinned_cpus(spec):
    def cpus(containers):
        return [amount(each["resources"]["limits"]["cpu"]) for each in containers]

    return int(max([sum(cpus(spec["containers"])), *cpus(spec.get("initContainers", []))]))


class Churn:
    """Each turn creates or deletes a pod. It goes on trying through every fault."""

    def __init__(self, node):
        self.node = node
        self.api = node.api.another()
        self.lives = {}  # By name.
        self.turns = 0
        self.paused = False
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def stop(self):
        self._stopping.set()
        self._thread.join()

    def _run(self):
        for number in itertools.count():
            if self._stopping.wait(TURN_SECONDS):
                return
            with contextlib.suppress(OSError, http.client.HTTPException, ApiError):
                pods = self._look()
                if self.paused:
                    continue
                self._change(pods, number)
                if number % 3 == 0:
                    neighbour.write(self.api, self.node.cnr_path, number)
            self.turns += 1

    def _look(self):
        """Returns the pods that nobody has deleted, oldest first."""
        listed = self.api.get(f"{PODS}?fieldSelector=spec.nodeName={self.node.name}&timeout=2s")
        pods = [each for each in listed["items"] if "deletionTimestamp" not in each["metadata"]]
        for each in pods:
            metadata = each["metadata"]
            life = self.lives.setdefault(metadata["name"],
                                         Life(metadata["uid"], _pinned_cpus(each["spec"]), revision(each)))
            if each["status"]["phase"] == "Running":
                life.first_running = min(life.first_running, revision(each))
                life.last_running = revision(listed)
        return sorted(pods, key=lambda each: self.lives[each["metadata"]["name"]].created)

    def _change(self, pods, number):
        passing = [name for name in (each["metadata"]["name"] for each in pods) if name.startswith("passing-")]
        if len(passing) < PASSING_PODS:
            made = self.api.create(PODS, pod(f"passing-{number}", container(1 + number % 3, more={GPU: 1}),
                                             nodeName=self.node.name))
            self.lives[made["metadata"]["name"]] = Life(made["metadata"]["uid"], _pinned_cpus(made["spec"]),
                                                        revision(made))
        else:
            self.api.delete(f"{PODS}/{passing[0]}" + ("?gracePeriodSeconds=0" if number % 5 == 0 else ""))
