"""Other projects' real programs read what the agent publishes. docs/development.md says which."""
import itertools
import json
import os
from pathlib import Path

import pytest
import yaml

from harness import cnr
from harness.api import PODS
from harness.cluster import API_PORT
from harness.machine import Machine, write_files
from harness.node import STATIC_MANAGERS
from harness.nrt import nrt_crd_installed
from harness.plugin import property_of
from harness.pods import container, pod
from harness.process import Process
from harness.programs import PROJECT
from harness.wait import until, until_equal

pytestmark = pytest.mark.outside_programs
_names = (f"pod-{number}" for number in itertools.count())


def program(name):
    return Path(os.environ["CNR_TEST_PROGRAMS"], name)


class Scheduler(Process):
    """With the manual's configuration, as `change` leaves its profile."""

    def __init__(self, cluster, folder, name, change):
        self.api, self.name = cluster.api, name
        config = yaml.safe_load((PROJECT / f"docs/examples/{name}.yaml").read_text())
        change(config["profiles"][0])
        kubeconfig = str(cluster.kubeconfig("admin"))
        config |= {"leaderElection": {"leaderElect": False}, "clientConnection": {"kubeconfig": kubeconfig}}
        (folder / "scheduler.yaml").write_text(yaml.safe_dump(config))
        # Katalyst's reads the CNRs with a pod's service account, whatever its kubeconfig says.
        write_files(folder / "run/secrets/kubernetes.io/serviceaccount", {"ca.crt": cluster.authority.read_text()})
        (folder / "run/secrets/kubernetes.io/serviceaccount/token").write_text(cluster.tokens["admin"])
        as_a_pod = ["env", "KUBERNETES_SERVICE_HOST=127.0.0.1", f"KUBERNETES_SERVICE_PORT={API_PORT}", "unshare",
                    "--mount", "sh", "-c", 'mount --bind "$1" /run && shift && exec "$@"', "sh", folder / "run"]
        super().__init__([*as_a_pod, program(name), f"--config={folder}/scheduler.yaml", "--secure-port=0", "--v=4"],
                         folder / f"{name}.log")

    def offer(self, *containers):
        """Returns the pod's name, and the node that it is bound to or else why there is none."""
        def decided():
            self.require_running()
            stored = self.api.get(f"{PODS}/{name}")
            return stored["spec"].get("nodeName") or stored["status"].get("conditions", [{}])[0].get("message")

        name = next(_names)
        self.api.create(PODS, pod(name, *containers, schedulerName=self.name))
        outcome = None
        try:
            outcome = until(decided, "the scheduler's verdict", timeout=60)
            return name, outcome
        finally:
            if not (outcome or "").startswith("node-"):
                self.api.delete(f"{PODS}/{name}?gracePeriodSeconds=0")

    def place(self, node, *containers):
        """Offers such pods until one is bound, as the scheduler catches up. It must be on that node, and run."""
        def bound():
            name, outcome = self.offer(*containers)
            assert outcome.startswith("node-"), outcome
            return name, outcome

        name, chosen = until(bound, "a pod to be bound", timeout=60)
        assert (chosen, node.verdict(name)) == (node.name, "")
        return name


@pytest.fixture
def start_scheduler(cluster, folder):
    started = []

    def start(name, change=lambda profile: None):
        started.append(Scheduler(cluster, folder, name, change))
        return started[-1]

    yield start
    for scheduler in started:
        scheduler.stop()


def fill(node, *cpus):
    for count in cpus:
        consumer = node.run(pod(next(_names), container(count)))
        until(lambda: consumer in str(cnr.allocations(node.cnr)), "the allocation")


@pytest.fixture
def make_pair(make_node, start_agent):
    def make(scope, *arguments, machine=None, config=None):
        nodes = [make_node(machine, STATIC_MANAGERS | {"topologyManagerScope": scope}) for _ in range(2)]
        for node in nodes:
            start_agent(node, *arguments, config=config).wait_until_synced()
        return nodes

    return make


def without_scores(profile):
    del profile["plugins"]["score"]


@pytest.mark.parametrize("scope, config, change", [
    ("container", None, lambda profile: None), ("pod", None, without_scores),
    ("pod", "katalyst: {safePolicy: true}", lambda profile: None)], ids=["container", "pod", "pod, safe policy"])
def test_katalyst_places_by_the_cnr_and_refuses_what_fits_only_by_totals(make_pair, start_scheduler, scope, config,
                                                                         change):
    split, whole = make_pair(scope, config=config)
    fill(split, 5, 6)  # Two CPUs are left on each NUMA node.
    fill(whole, 7, 4)  # Four are left on one.
    scheduler = start_scheduler("katalyst-scheduler", change)
    name, chosen = scheduler.offer(container("1"))  # Both nodes can take this one, so they are scored.
    (first,) = (node for node in (split, whole) if node.name == chosen)
    until(lambda: name in str(cnr.allocations(first.cnr)), "the allocation")
    first.delete(name)
    until(lambda: name not in str(cnr.allocations(first.cnr)), "the release")

    scheduler.place(whole, container(3))
    assert "cannot align" in scheduler.offer(container(3))[1]
    if scope == "container":
        scheduler.place(split, container(2), container(2))
    elif config is None:
        assert "cannot align" in scheduler.offer(container(2), container(2))[1]


def test_katalyst_crashes_on_scoring_the_pod_scope_as_the_manual_says(make_pair, start_scheduler):
    make_pair("pod")
    scheduler = start_scheduler("katalyst-scheduler")
    with pytest.raises(RuntimeError, match="ended with status"):
        scheduler.offer(container(2))
    assert "integer divide by zero" in scheduler.log


def test_katalyst_passes_over_ordinary_pods_by_default_as_the_manual_says(make_node, start_agent, start_scheduler):
    node = make_node()
    start_agent(node).wait_until_synced()
    scheduler = start_scheduler("katalyst-scheduler", lambda profile: profile["pluginConfig"][0]["args"].clear())
    assert node.verdict(scheduler.offer(container(10))[0]) == "TopologyAffinityError"


def test_a_plugin_made_with_katalysts_skeleton_is_published(make_node, start_agent, folder):
    node, sockets = make_node(), folder / "plugins"
    sockets.mkdir()
    agent = start_agent(node, "--plugin-dir", sockets).wait_until_synced()
    content = json.dumps([{"propertyName": "cards", "propertyValues": ["four"]}])
    plugin = Process([program("katalyst-reporter-plugin"), sockets, "cards", content], folder / "plugin.log")
    try:
        until_equal(lambda: property_of(node.cnr, "cards"), "four")
        assert agent.warnings == []
    finally:
        plugin.stop()


@pytest.fixture
def nrt_crd(api):
    with nrt_crd_installed(api):
        yield


def start_beside_odd_pods(make_node, start_agent, start_scheduler, of_agent, of_plugin):
    node = make_node()
    node.run(pod("daemon", {"image": "pause"}))
    node.run(pod("job", container(1, image="exit"), restartPolicy="Never"))
    until_equal(lambda: node.api.get(f"{PODS}/job")["status"]["phase"], "Succeeded")
    node.bind(pod("stuck", container(1), inits=[container(1)]))  # Its init container never ends.
    agent = start_agent(node, "--publish-nrt", config=f"nrt: {{informerMode: {of_agent}}}").wait_until_synced()
    until(lambda: "/stuck/" in str(cnr.allocations(node.cnr)) and agent.status["nrt"]["inSync"], "the objects")

    def set_mode(profile):
        profile["pluginConfig"][0]["args"]["cache"]["informerMode"] = of_plugin

    return node, start_scheduler("topology-scheduler", set_mode)


@pytest.mark.parametrize("mode", ["Shared", "Dedicated"])
def test_the_topology_plugins_cache_frees_a_node_again(nrt_crd, make_node, start_agent, start_scheduler, mode):
    node, scheduler = start_beside_odd_pods(make_node, start_agent, start_scheduler, mode, mode)
    first = scheduler.place(node, container(5))
    scheduler.place(node, container(5))  # Until it has resynchronised, the cache charges the first to both NUMA nodes.
    assert "cannot align" in scheduler.offer(container(4))[1]
    node.delete(first)
    scheduler.place(node, container(4))
    assert node.api.get(f"{PODS}/stuck")["status"]["phase"] == "Pending"


def test_it_does_not_where_the_informer_modes_differ(nrt_crd, make_node, start_agent, start_scheduler):
    node, scheduler = start_beside_odd_pods(make_node, start_agent, start_scheduler, "Shared", "Dedicated")
    until(lambda: scheduler.log.count("fingerprint mismatch") >= 3, "the cache to keep trying", timeout=60)
    assert "invalid node topology data" in scheduler.offer(container(1))[1]


@pytest.mark.parametrize("name", ["katalyst-scheduler", "topology-scheduler"])
def test_sparse_numa_ids_crash_neither(nrt_crd, make_pair, start_scheduler, name):
    nodes = make_pair("container", "--publish-nrt", machine=Machine(numa_id_step=8))
    for node in nodes:
        zones = until(lambda: node.api.get(node.nrt_path), "the object")["zones"]
        assert [zone["name"] for zone in zones] == ["node-0", "node-8"]
    assert start_scheduler(name).offer(container(2))[1] in [node.name for node in nodes]
