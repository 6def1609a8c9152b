"""The image as the chart's DaemonSet."""
import json
import os
from pathlib import Path

import pytest

from harness import cnr, programs
from harness.api import CNRS, PODS, Api, ApiError
from harness.cluster import API_PORT, NODE_ADDRESS
from harness.machine import parse_cpus

from . import kubelet, runtime, service
from .control_plane import NODE
from .kubelet import ROOT
from .system import mount_points, names_in, seen_by, until

AGENTS = "/api/v1/namespaces/kube-system/pods"


@pytest.fixture(scope="module")
def agent(cluster, pod_with_volume):
    """The process id of its container, which starts after that volume is mounted."""
    def ready():
        pods = cluster.api.get(AGENTS)["items"]
        assert pods and kubelet.is_ready(pods[0]), [pod["status"] for pod in pods]
        return pods[0]

    cluster.api.delete(f"{CNRS}/{NODE}")
    cluster.install_chart("image.pullPolicy=Never", f"apiServer.host={NODE_ADDRESS}")
    return runtime.container_of(until(ready, "the agent's pod"))[0]


def inside(cluster, *arguments):
    """What the command prints in the agent's container, parsed."""
    return json.loads(cluster.client(programs.kubernetes("kubectl"), "exec", "ds/cnr-agent", "--container=agent", "--",
                                     "cnr-agent", *arguments, "--output=json"))


def test_it_is_ready_and_has_no_privilege(cluster, agent):
    until(lambda: cluster.api.get("/apis/apps/v1/namespaces/kube-system/daemonsets/cnr-agent")["status"]["numberReady"],
          "the DaemonSet")
    status = dict(line.split(":\t") for line in Path(f"/proc/{agent}/status").read_text().splitlines())
    assert (status["Name"], int(status["CapBnd"], 16), status["NoNewPrivs"], status["Seccomp"]) == (
        "cnr-agent", 0, "1", "2")


def test_both_forms_publish_the_same_zones(cluster, agent, published):
    for kind in ("AgentReady", "KubeletConfigConfirmed"):
        until(lambda: cnr.condition(cluster.cnr, kind).get("status") == "True", kind)
    (nic,) = cnr.zones(cluster.cnr, "NIC").values()
    assert cnr.attributes(nic)["numa_node"] == "1" and Path("/sys/class/net", nic["name"], "device").exists()
    assert cluster.cnr["status"]["topologyZone"] == published["service"]


def test_the_admission_policy_confines_its_token(cluster, agent):
    token = seen_by(agent, "/var/run/secrets/kubernetes.io/serviceaccount/token").read_text()
    with pytest.raises(ApiError, match="only its own node's objects"):
        Api(API_PORT, cluster.authority, token).create(CNRS, {
            "apiVersion": "node.katalyst.kubewharf.io/v1alpha1", "kind": "CustomNodeResource",
            "metadata": {"name": "another"}})


def test_the_image_has_the_plugin(cluster, agent):
    shown = cluster.client(programs.kubernetes("kubectl"), "exec", "ds/cnr-agent", "--container=agent", "--",
                           "kubectl-cnr", "nodes", "--output=json")
    assert [(row["node"], len(row["numaNodes"])) for row in json.loads(shown)["nodes"]] == [(NODE, 3)]


def test_doctor_passes(cluster, agent):
    checks = inside(cluster, "doctor")["checks"]
    assert checks and [check for check in checks if check["result"] != "ok"] == []


@pytest.mark.parametrize("numa", [0, 1])
def test_fit_names_the_cpus_that_a_pod_then_gets(cluster, agent, numa):
    """The first pod takes the last free CPU of node 0."""
    manifest = kubelet.guaranteed(f"pinned-{numa}", 1)
    answer = service.ask("/v1/fit", manifest)
    assert answer["fits"], answer
    named = parse_cpus(answer["containers"][0]["cpus"])
    pod = kubelet.run_pod(cluster, manifest)
    cgroup = runtime.container_of(pod)[1]
    assert len(named) == 1 and parse_cpus((cgroup / "cpuset.cpus.effective").read_text().strip()) == named
    consumer = "{namespace}/{name}/{uid}".format(**pod["metadata"])
    held = until(lambda: cnr.allocations(cluster.cnr).get((numa, consumer)), "the allocation")
    assert held == {"cpu": "1", "memory": "100Mi"}


def test_the_kubelets_secrets_are_hidden(agent):
    for folder, visible in (("pods", []), ("plugins", []), ("pki", ["kubelet.crt"])):
        assert names_in(seen_by(agent, ROOT / folder)) == visible != names_in(ROOT / folder)
    assert (ROOT / "kubeconfig").read_text() and seen_by(agent, ROOT / "kubeconfig").read_text() == ""
    assert not seen_by(agent, kubelet.KUBECONFIG).exists()


def test_every_host_mount_but_the_sockets_is_read_only(agent):
    reachable = {point for point in mount_points(agent) if seen_by(agent, point).exists()}
    assert {"/", str(ROOT), "/sys/devices", "/sys/fs/cgroup"} <= reachable
    writable = {point for point in reachable if not os.statvfs(seen_by(agent, point)).f_flag & os.ST_RDONLY}
    # Every container has a /dev, a /proc and a hosts file of its own.
    assert {point for point in writable if not point.startswith(("/dev", "/proc", "/etc/hosts"))} == {"/run/cnr-agent"}


def test_a_deleted_pods_volume_is_not_kept_busy(cluster, agent, pod_with_volume):
    volume = kubelet.volume_of(pod_with_volume)
    assert str(volume) in mount_points(agent)
    cluster.api.delete(f"{PODS}/{pod_with_volume['metadata']['name']}")
    until(lambda: not volume.parents[2].exists(), "the pod's folder to go")
    assert [point for point in mount_points(agent) if pod_with_volume["metadata"]["uid"] in point] == []


def test_the_agent_has_run_all_along_without_a_problem(cluster, agent):
    (pod,) = cluster.api.get(AGENTS)["items"]
    assert pod["status"]["containerStatuses"][0]["restartCount"] == 0
    status = inside(cluster, "status")
    assert [part for part in status["sources"] + status["reporters"] if not part["healthy"]] == []
    assert status["admissions"]["checked"] and not status["admissions"]["disagreements"]
