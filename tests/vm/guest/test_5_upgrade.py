"""A running agent of an earlier release is upgraded, by the .deb and by the chart, and nothing is lost."""
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import cnr
from harness.api import CNRS, PODS
from harness.cluster import NODE_ADDRESS

from . import kubelet, runtime, service
from .control_plane import NODE
from .system import run, until, write

PREVIOUS = Path("/payload/previous")
UNIT_DROP_INS = Path("/etc/systemd/system/cnr-agent.service.d")
REPORT = Path("/etc/cnr-agent/reports.d/site.yaml")

pytestmark = pytest.mark.skipif(not PREVIOUS.exists(), reason="CNR_TEST_PREVIOUS names no earlier release")


def packaged(pattern):
    (file,) = (PREVIOUS / "build/dist").glob(pattern)
    return file


def version_of(deb):
    return run("dpkg-deb", "--field", deb, "Version")


@pytest.fixture(scope="module")
def pinned_pod(cluster):
    until(lambda: not cluster.api.delete(PODS)["items"], "earlier pods to go")
    return kubelet.run_pod(cluster, kubelet.guaranteed("pinned", 1))


def published_by(cluster, deb):
    """The CNR, once the agent of that package's release has written it."""
    def ready():
        status = service.ask("/v1/status")
        assert (status["version"], status["ready"]) == (version_of(deb), True), status
        stored = cluster.cnr
        assert cnr.condition(stored, "AgentReady").get("status") == "True" and cnr.allocations(stored), stored
        return stored

    return until(ready, f"the CNR of {version_of(deb)}")


def facts(stored):
    """All that a reader may rely on, as a set."""
    found = {("label", *label) for label in stored["metadata"]["labels"].items()}
    found |= {("uid", stored["metadata"]["uid"]), ("policy", stored["status"]["topologyPolicy"])}
    found |= {("property", item["propertyName"], str(item)) for item in stored["spec"]["nodeResourceProperties"]}
    found |= {("condition", item["type"], item["status"]) for item in stored["status"]["conditions"]
              if "Pressure" not in item["type"]}  # The emulator's load comes and goes.
    for zone in cnr.walk(stored["status"]["topologyZone"]):
        name = zone["type"], zone["name"]
        found |= {(*name, member, str(zone.get(member))) for member in ("resources", "allocations", "siblings")}
        found |= {(*name, *attribute) for attribute in cnr.attributes(zone).items()}
    return found


def facts_before(cluster):
    published_by(cluster, packaged("*.deb"))
    cluster.api.patch(f"{CNRS}/{NODE}?fieldManager=theirs", {"metadata": {"labels": {"theirs": "kept"}}})
    found = facts(cluster.cnr)
    assert {("label", "theirs", "kept"), ("label", "rack", "r12")} <= found
    return found


def assert_nothing_is_lost(cluster, before, pinned_pod):
    assert before - facts(published_by(cluster, service.deb())) == set()
    now = cluster.api.get(f"{PODS}/pinned")
    assert runtime.container_of(now) == runtime.container_of(pinned_pod)
    (socket, *_) = cnr.zones(cluster.cnr, "Socket").values()
    assert "admission_state" in cnr.attributes(socket)


def test_by_the_deb(cluster, pinned_pod):
    cluster.install_chart("daemonSet=false", "nodeCredentials=true")
    until(lambda: not cluster.api.get("/api/v1/namespaces/kube-system/pods")["items"], "the chart's pods to go")
    cluster.api.delete(f"{CNRS}/{NODE}")
    UNIT_DROP_INS.mkdir()
    (UNIT_DROP_INS / "node-credential.conf").symlink_to("/usr/share/cnr-agent/node-credential.conf")
    run("dpkg", "--install", "--skip-same-version", *Path("/var/cache/apt/archives").glob("*.deb"), packaged("*.deb"))
    edited = {service.CONFIG: f"{service.CONFIG.read_text()}logLevel: debug\n",
              REPORT: "metadata: {labels: {rack: r12}}\n"}
    for path, text in edited.items():
        write(path, text)
    before = facts_before(cluster)

    run("dpkg", "--install", service.deb(), stdin=subprocess.DEVNULL)  # Nobody is there to answer a question.

    assert_nothing_is_lost(cluster, before, pinned_pod)
    assert {path: path.read_text() for path in edited} == edited
    shutil.rmtree(UNIT_DROP_INS)
    REPORT.unlink()
    run("dpkg", "--purge", "cnr-agent")
    assert service.remains() == []


def test_by_the_chart(cluster, pinned_pod):
    cluster.api.delete(f"{CNRS}/{NODE}")
    runtime.ctr("images", "import", packaged("*.oci.tar"))
    cluster.install_chart("image.pullPolicy=Never", f"apiServer.host={NODE_ADDRESS}",
                          r"reports.site\.yaml.metadata.labels.rack=r12", chart=PREVIOUS / "packaging/chart")
    before = facts_before(cluster)

    cluster.install_chart(earlier_values="--reuse-values")

    assert_nothing_is_lost(cluster, before, pinned_pod)
