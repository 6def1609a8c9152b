"""The faults. Each function is given a Trial, and returns at the moment at which its fault ends."""
import itertools
import json
import queue
import random
import shutil
import signal
import threading
from dataclasses import dataclass
from functools import partial
from typing import Callable

from harness import cnr
from harness.node import FOR_CHURN
from harness.pods import GPU
from harness.wait import until

from . import kubelet, silence
from .trial import GPUS, PATIENCE


def kill_api_server(trial):
    trial.begin()
    trial.cluster.apiserver.stop()
    try:
        until(lambda: "cannot reach the API server" in json.dumps(trial.agent.status), "the agent to notice")
    finally:
        trial.cluster.apiserver.start()
        trial.cluster.wait_until_ready()


def kill_etcd(trial):
    trial.begin()
    trial.cluster.etcd.stop()
    try:
        trial.endure(1)
    finally:
        trial.cluster.etcd.start()
        trial.cluster.wait_until_ready()


def _start_kubelet_before_its_plugin(trial):
    """No version may show a dip in what is allocatable."""
    def allocatable(stored):
        return [cnr.per_numa(stored, "allocatable", resource) for resource in ("cpu", "memory", GPU)]

    trial.node.start_kubelet(with_plugins=False)
    try:
        trial.wait_for_complaint(f"waiting for the device plugin of {GPU}")
    finally:
        trial.node.plugins[0].register()
    trial.also(lambda stored: stored["status"]["resources"]["allocatable"].get(GPU) == str(GPUS), "all GPUs")
    trial.also(lambda stored: allocatable(stored) == allocatable(trial.first), "what is allocatable")


def kill_kubelet(trial):
    trial.begin()
    kubelet.kill(trial.node)
    _start_kubelet_before_its_plugin(trial)


def change_policy(trial):
    trial.begin()
    kubelet.kill(trial.node)
    try:
        trial.wait_for_complaint("source kubelet: cannot ask the kubelet")
        assert trial.node.pod_resources_socket.is_socket()  # So it was not the socket's removal that told.
    finally:
        old, trial.stage.policy = trial.stage.policy, "RestrictedPodLevel"
        trial.node.configure(FOR_CHURN | {"topologyManagerPolicy": "restricted", "topologyManagerScope": "pod"})
        trial.node.start_kubelet()
    trial.also(lambda stored: stored["status"]["topologyPolicy"] in (old, trial.stage.policy), "a true policy")


def kill_kubelet_and_agent(trial):
    """As in an upgrade of the node. The new agent starts first."""
    trial.begin()
    kubelet.kill(trial.node)
    try:
        trial.agent.stop()
        trial.start_agent()
        trial.wait_for_complaint("reporter kubelet")
        assert trial.agent.ask("GET", "/readyz")[0] == 503
        assert cnr.zones(trial.agent.get("/v1/cnr"))["0"]["resources"]["allocatable"] == {}
    finally:
        _start_kubelet_before_its_plugin(trial)
    trial.also(lambda stored: stored["status"]["topologyPolicy"] == trial.stage.policy, "the policy")


def freeze_kubelet(trial):
    trial.begin()
    trial.node.signal_kubelet(signal.SIGSTOP)
    try:
        trial.wait_for_complaint("source kubelet: cannot ask the kubelet")
    finally:
        trial.node.signal_kubelet(signal.SIGCONT)


def damage_state_file(manager, trial):
    """Each file that the kubelet writes is damaged at once, in turn in each way. Its next write ends the fault."""
    trial.begin()
    path = trial.node.state_path(manager)
    damages = itertools.cycle([lambda text: b"", lambda text: text[:len(text) // 2],
                               lambda text: random.Random(1).randbytes(len(text)),
                               lambda text: text.translate(bytes.maketrans(b"ae", b"ea"))])
    done = []

    def rewritten():
        return not done or path.read_bytes() != done[-1]

    def damage_until_noticed():
        if rewritten():
            with open(path, "r+b") as file:  # In place, so that a newer file of the kubelet's is never replaced.
                done.append(next(damages)(file.read()))
                file.seek(0)
                file.write(done[-1])
                file.truncate()
        return len(done) >= 4 and path.name in cnr.condition(trial.node.cnr, "SourcesHealthy").get("message", "")

    until(damage_until_noticed, "the agent to name the file", PATIENCE)
    until(rewritten, "the kubelet to write the file", PATIENCE)


def black_hole(trial, acknowledging=True):
    trial.begin(trial.proxy.kubeconfig())
    with trial.proxy.black_hole(acknowledging):
        trial.endure()


def black_hole_when_idle(trial, acknowledging):
    """The worst case: the watches have just begun, and the agent has no write by which to find out."""
    trial.settle()
    trial.begin(trial.proxy.kubeconfig())
    with trial.proxy.black_hole(acknowledging):
        pass


def lose_idle_connections(trial):
    """The watches are found dead first. One that reopened on an idle connection would hear nothing for a minute."""
    trial.begin(trial.proxy.kubeconfig())
    trial.endure(16)  # libcurl tells the age of connections only to the second.
    trial.settle()
    until(trial.right, timeout=PATIENCE)
    trial.agent.wait_until_synced()
    before = len(trial.cluster.agent_requests())
    with trial.proxy.black_hole(acknowledging=True):
        watches = [exchange for exchange in list(trial.proxy.exchanges) if exchange.is_watch]
    for exchange in watches:
        exchange.cut()
    until(lambda: trial.proxy.unheard or [verb for verb, _ in trial.cluster.agent_requests()[before:]].count("watch")
          >= len(watches), "the watches to reopen", PATIENCE)
    assert not trial.proxy.unheard, f"sent on a lost connection: {trial.proxy.unheard}"


def _refuse(trial, rule, refusals):
    trial.begin(trial.proxy.kubeconfig())
    with trial.proxy.ruled_by(rule):
        trial.proxy.end_watches()
        until(lambda: len(trial.proxy.refusals) >= refusals, "the agent to keep trying", PATIENCE)
        trial.endure()


def answer_409(trial):
    _refuse(trial, lambda exchange: exchange.refuse(409) if exchange.is_write else exchange.forward(), 9)


def answer_410(trial):
    ways = itertools.cycle(["refuse", "refuse_in_stream"])
    _refuse(trial, lambda exchange: getattr(exchange, next(ways))(410) if exchange.is_watch else exchange.forward(), 12)


def answer_429(trial):
    _refuse(trial, lambda exchange: exchange.refuse(429, retry_after=2), 8)
    last = {}
    for refusal in list(trial.proxy.refusals):
        # Each watch waits by itself. The uploader's writes, and its reading after a conflict, wait together.
        kind = refusal.path.partition("?")[0] if "watch=true" in refusal.path else "the uploader"
        assert refusal.when - last.get(kind, float("-inf")) >= 2, f"{refusal} does not obey Retry-After"
        last[kind] = refusal.when


def answer_500(trial):
    _refuse(trial, lambda exchange: exchange.refuse(500), 16)


def fail_watches(trial):
    """Writes work, so a condition that followed each opening and failing of a watch would be written each time."""
    trial.begin(trial.proxy.kubeconfig())
    with trial.proxy.ruled_by(lambda exchange: exchange.refuse_in_stream(500) if exchange.is_watch
                              else exchange.forward()):
        trial.proxy.end_watches()
        trial.wait_for_complaint("a staged failure")
        trial.endure()
        health = [cnr.condition(stored, "SourcesHealthy")["status"] for stored in trial.versions]
        assert [status for status, _ in itertools.groupby(health)] == ["True", "False"]


def _rotate(trial, credentials, replace):
    """The old credential is a user's who loses all rights before the new one is in place."""
    trial.cluster.grant("stranger")
    try:
        trial.begin(trial.cluster.kubeconfig(credentials=credentials))
    finally:
        trial.cluster.revoke("stranger")
    until(lambda: "RBAC forbids" in json.dumps(trial.agent.status), "the agent to be refused", PATIENCE)
    replace()


def rotate_token(trial):
    file = trial.node.root / "token"
    file.write_text(trial.cluster.tokens["stranger"])

    def replace():
        file.write_text("expired")
        until(lambda: "does not accept our credentials" in json.dumps(trial.agent.status), "a 401", PATIENCE)
        file.write_text(trial.cluster.tokens["agent"])

    _rotate(trial, {"tokenFile": str(file)}, replace)


def rotate_certificate(trial):
    certificate, key = trial.cluster.issue("rotating", "/CN=stranger")
    new_certificate, new_key = trial.cluster.issue("rotated", "/CN=agent")

    def replace():
        shutil.copy(new_certificate, certificate)
        trial.endure()  # With a key that does not match.
        shutil.copy(new_key, key)

    _rotate(trial, {"client-certificate": str(certificate), "client-key": str(key)}, replace)


def delete_cnr(trial):
    trial.begin()
    trial.api.delete(trial.node.cnr_path)


def delete_crd(trial):
    trial.begin()
    trial.cluster.remove_crd()
    try:
        until(lambda: "is not installed" in json.dumps(trial.agent.status), "the agent to notice", PATIENCE)
        trial.endure()
    finally:
        trial.cluster.install_crd()


def delete_node(trial):
    """A kubelet registers only when it starts."""
    trial.begin()
    trial.api.delete(f"/api/v1/nodes/{trial.node.name}")
    try:
        until(lambda: "no Node named" in json.dumps(trial.agent.status), "the agent to notice")
        trial.api.delete(trial.node.cnr_path)  # As the garbage collector would.
        trial.endure()
        assert trial.node.cnr is None, "the CNR has come back without its Node"
    finally:
        kubelet.kill(trial.node)
        trial.node.start_kubelet()


def kill_agent_in_mid_write(trial):
    """First before it hears that its write was stored. Then with a write that arrives after its successor's."""
    trial.begin(trial.proxy.kubeconfig())

    def kill_at_next_write():
        writes, killed = queue.SimpleQueue(), threading.Event()

        def hold(exchange):
            if not exchange.is_write:
                return exchange.forward()
            writes.put((exchange.path, json.loads(exchange.body)))
            return killed.wait()

        with trial.proxy.ruled_by(hold):
            write = writes.get(timeout=PATIENCE)
            trial.agent.stop(signal.SIGKILL)
            killed.set()
        return write

    trial.deliver(*kill_at_next_write())
    trial.start_agent(trial.proxy.kubeconfig())
    trial.agent.wait_until_synced()
    late = kill_at_next_write()
    trial.endure()
    trial.start_agent()
    trial.agent.wait_until_synced()
    assert not trial.deliver(*late), "a dead agent's write has replaced a newer one"
    trial.agent.stop(signal.SIGKILL)
    trial.start_agent()


def roll_agents(trial):
    trial.begin()
    old, logged = trial.agent, len(trial.agent.warnings)
    trial.start_agent()
    until(lambda: any("another agent holds the lock" in line for line in old.warnings[logged:]), "the new one to wait")
    requests = len(trial.cluster.agent_requests())
    trial.endure()
    assert ("watch", "pods") not in trial.cluster.agent_requests()[requests:], "the new agent has not waited"
    assert old.stop(signal.SIGTERM) == 0


@dataclass
class Scenario:
    name: str
    stage: Callable
    target_seconds: int = 5
    in_tests: bool = True


SCENARIOS = [
    Scenario("API server killed", kill_api_server),
    Scenario("etcd killed", kill_etcd),
    Scenario("kubelet killed", kill_kubelet),
    Scenario("kubelet killed, with a new policy", change_policy),
    Scenario("kubelet and agent killed", kill_kubelet_and_agent),
    Scenario("kubelet killed, with a static pod that has no mirror", silence.restart_with_a_pod_that_has_no_mirror),
    Scenario("kubelet killed while the API server is down", silence.restart_without_the_api_server),
    *(Scenario(f"kubelet killed, and its {manager} state removed",
               partial(silence.restart_without_a_state_file, manager)) for manager in ("cpu", "memory", "device")),
    Scenario("kubelet frozen", freeze_kubelet),
    *(Scenario(f"{manager} state truncated and garbled", partial(damage_state_file, manager))
      for manager in ("cpu", "memory", "device")),
    Scenario("black hole", black_hole, 60),
    Scenario("black hole, idle node", partial(black_hole_when_idle, acknowledging=False), 60, in_tests=False),
    Scenario("hung balancer, idle node", partial(black_hole_when_idle, acknowledging=True), 60, in_tests=False),
    Scenario("watches cut, other connections silent", lose_idle_connections),
    Scenario("409 to every write", answer_409),
    Scenario("410 to every watch", answer_410),
    Scenario("429 to everything", answer_429),
    Scenario("500 to everything", answer_500),
    Scenario("500 within every watch", fail_watches),
    Scenario("token rotated", rotate_token),
    Scenario("client certificate rotated", rotate_certificate),
    Scenario("CNR deleted", delete_cnr),
    Scenario("CRD deleted", delete_crd),
    Scenario("Node deleted", delete_node),
    Scenario("agent killed in mid-write", kill_agent_in_mid_write),
    Scenario("two agents in a rolling update", roll_agents),
]
