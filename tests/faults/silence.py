"""Faults in which a kubelet answers, but leaves out pods that run."""
import contextlib
import json
import signal
import time

from harness import cnr, history
from harness.agent import Agent
from harness.machine import parse_cpus
from harness.pods import GPU, container, pod
from harness.wait import until

from . import kubelet
from .trial import PATIENCE


def restart_with_a_pod_that_has_no_mirror(trial):
    """Its namespace does not exist, so the API server never hears of it."""
    # The same manifest would give the same UID, and the kubelet would restart that pod without admitting it again.
    name = f"unseen-{trial.churn.turns}"

    def held(stored):
        return sorted((numa, requests.get("cpu"), requests.get(GPU))
                      for (numa, consumer), requests in cnr.allocations(stored).items() if f"/{name}-" in consumer)

    def admitted():
        """The kubelet gives the device first, and a CNR may be written before it has given the CPUs."""
        stored = trial.node.cnr
        assert [one[1:] for one in held(stored)] == [("4", "1")], held(stored)
        return stored

    trial.begin()
    static = pod(name, container(4, more={GPU: 1}))
    static["metadata"]["namespace"] = "nowhere"
    manifest = trial.node.root / "manifests/unseen.json"
    manifest.write_text(json.dumps(static))
    try:
        first = until(admitted, "the static pod", PATIENCE)
        for _ in range(3):
            kubelet.kill(trial.node)
            trial.node.start_kubelet()
            trial.endure(2)
        for stored in history.versions(first, trial.node.cnr):
            assert held(stored) == held(first), f"version {history.revision(stored)} has lost the static pod"
    finally:
        manifest.unlink()


def _shown_cpus(agent):
    holders = agent.get("/v1/snapshot")["kubelet"]["holders"]
    return {cpu for holder in holders for cpu in parse_cpus(holder.get("cpus", ""))}


def restart_without_the_api_server(trial):
    """The kubelet then lists no pod for as long as that lasts. One agent runs on, and one is reloaded. Two more, which
    have no credentials, start meanwhile, and from one of those the pods' folders are hidden."""
    node = trial.node
    trial.begin()
    trial.settle()
    until(trial.right, timeout=PATIENCE)
    held = _shown_cpus(trial.agent)
    assert len(held) >= 10
    others = []

    def start_standalone(name, hidden=False):
        hide = ["sh", "-c", 'mount -t tmpfs none /var/lib/kubelet/pods && exec "$@"', "sh"] if hidden else []
        others.append(Agent(node.root / f"{name}/agent.sock", node.root / f"{name}.log", "--config", "/dev/null",
                            node=node, prefix=hide))
        return others[-1]

    try:
        reloaded = start_standalone("reloaded")
        reloaded.get("/readyz")
        kubelet.kill(node)
        trial.cluster.apiserver.stop()
        node.start_kubelet(until_ready=False)
        # Beyond the time that any kubelet needs to start.
        until(lambda: time.time() - node.pod_resources_socket.stat().st_mtime > 8, "the kubelet to age")
        reloaded.child.send_signal(signal.SIGHUP)
        until(lambda: "reloaded the settings" in reloaded.log, "the reload")
        for agent in (start_standalone("late"), start_standalone("blind", hidden=True), reloaded, trial.agent):
            until(lambda: agent.status["ready"], "the agent to read the kubelet", PATIENCE)
            assert _shown_cpus(agent) >= held, f"{agent.log_path.stem} shows held CPUs as free"
    finally:
        for agent in others:
            agent.stop()
        trial.cluster.apiserver.stop()
        trial.cluster.apiserver.start()
        trial.cluster.wait_until_ready()
        # Sooner than its own backoff would find the API server.
        kubelet.kill(node)
        node.start_kubelet()


def restart_without_a_state_file(manager, trial):
    """The kubelet hears of no pod, and so admits none again. The file is then put back."""
    node, path = trial.node, trial.node.state_path(manager)
    trial.begin()
    trial.settle()
    until(trial.right, timeout=PATIENCE)
    alone = Agent(node.root / "alone/agent.sock", node.root / "alone.log", "--config", "/dev/null", node=node)
    with contextlib.ExitStack() as stack:
        stack.callback(alone.stop)
        until(lambda: _shown_cpus(alone) == _shown_cpus(trial.agent), "both agents to know the pods")
        holders = {agent: agent.get("/v1/snapshot")["kubelet"]["holders"] for agent in (alone, trial.agent)}
        kubelet.kill(node)
        saved = path.read_bytes()
        path.unlink()
        node.kubelet.command.append(f"--kubeconfig={trial.cluster.kubeconfig('nobody', {'token': 'unknown'})}")
        try:
            node.start_kubelet(until_ready=False)
            for agent, before in holders.items():
                until(lambda: "has yet to admit again" in json.dumps(agent.status), "a complaint", PATIENCE)
                assert agent.get("/v1/snapshot")["kubelet"]["holders"] == before
        finally:
            node.stop_kubelet()
            node.kubelet.command.pop()
            path.write_bytes(saved)
            node.start_kubelet()
