"""The chart's scheduler, with the extender from the image."""
from pathlib import Path

import pytest

from harness import cnr, pods, programs
from harness.api import PODS
from harness.cluster import NODE_ADDRESS
from harness.scheduling import opted_in, why_waiting

from . import kubelet, runtime
from .system import until

SCHEDULERS = "/api/v1/namespaces/kube-system/pods?labelSelector=app.kubernetes.io/name=cnr-scheduler"


@pytest.fixture(scope="module")
def scheduler(cluster):
    """Its pod. The guest reaches no registry, so the image that the chart names is made here, of the same release."""
    def ready():
        found = cluster.api.get(SCHEDULERS)["items"]
        assert found and kubelet.is_ready(found[0]), [pod["status"] for pod in found]
        return found[0]

    until(lambda: not cluster.api.delete(PODS)["items"], "earlier pods to go")
    name = f"registry.k8s.io/kube-scheduler:{programs.version_of('kube-apiserver')}"
    runtime.add_image(runtime.image_of_program(name, programs.kubernetes("kube-scheduler")))
    cluster.install_chart("image.pullPolicy=Never", f"apiServer.host={NODE_ADDRESS}", "scheduler.enabled=true",
                          "scheduler.replicas=1")
    until(lambda: cnr.condition(cluster.cnr or {}, "AgentReady").get("status") == "True", "the agent")
    return until(ready, "the scheduler's pod")


def test_the_extender_has_no_privilege(scheduler):
    extender = runtime.container_of(scheduler, "initContainerStatuses")[0]
    status = dict(line.split(":\t") for line in Path(f"/proc/{extender}/status").read_text().splitlines())
    assert (status["Name"], status["Uid"].split()[0], int(status["CapBnd"], 16), status["NoNewPrivs"]) == (
        "cnr-agent", "65534", 0, "1")


def test_a_pod_that_fits_is_bound_and_pinned(cluster, scheduler):
    pod = kubelet.run_pod(cluster, opted_in(kubelet.guaranteed("fits", 2)))
    assert (runtime.container_of(pod)[1] / "cpuset.cpus.effective").read_text().strip() == "2-3"


def test_a_pod_that_fits_by_totals_alone_waits(cluster, scheduler):
    cluster.api.create(PODS, opted_in(pods.pod("wide", pods.container("100m", "2500Mi", image=runtime.IDLE_IMAGE))))
    message = until(lambda: why_waiting(cluster.api, "wide"), "the scheduler's verdict")
    assert "1 node(s) have no NUMA node with 2500Mi of free memory" in message
