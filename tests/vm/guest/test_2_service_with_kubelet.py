"""The service on a host that then joins a cluster."""
import shutil
from pathlib import Path

import pytest

from harness import cnr
from harness.api import CNRS

from . import kubelet, service
from .control_plane import NODE
from .kubelet import ROOT
from .system import names_in, run, seen_by, until, write

DROP_INS = Path("/etc/systemd/system/cnr-agent.service.d")


@pytest.fixture(scope="session")
def early_agent():
    """The id of an agent that is older than the kubelet. A test must name it before the cluster."""
    run("dpkg", "--install", service.deb())
    assert not (ROOT / "pod-resources").exists()
    assert service.ask("/v1/cnr")["status"]["topologyPolicy"] == "None"
    return service.pid()


def assert_hidden(pid, *folders):
    for folder in folders:
        assert names_in(folder) and names_in(seen_by(pid, folder)) == [], folder


def assert_host_is_out_of_reach(pid):
    assert_hidden(pid, ROOT / "pods", ROOT / "plugins", "/run/containerd", "/var/lib/containerd", "/run/dbus")
    assert Path("/etc/shadow").read_text() and seen_by(pid, "/etc/shadow").read_text() == ""
    assert Path("/run/systemd/private").is_socket() and not seen_by(pid, "/run/systemd/private").stat().st_mode & 0o777


def restart_and_see_it_publish(cluster):
    run("systemctl", "stop", "cnr-agent")
    cluster.api.delete(f"{CNRS}/{NODE}")
    run("systemctl", "daemon-reload")
    run("systemctl", "start", "cnr-agent")
    for kind in ("AgentReady", "KubeletConfigConfirmed"):
        until(lambda: cnr.condition(cluster.cnr, kind).get("status") == "True", kind)
    until(lambda: service.show("StatusText") == "publishing guest to https://127.0.0.1:6443", "a clean status line")


def test_a_later_kubelet_is_found(early_agent, cluster):
    until(lambda: service.ask("/v1/cnr")["status"]["topologyPolicy"] == "SingleNUMANodeContainerLevel", "the policy")
    until(lambda: cnr.per_numa(service.ask("/v1/cnr"), "allocatable", "cpu")["0"] == "1", "the reserved CPU")
    assert service.pid() == early_agent


def test_its_secrets_are_hidden(early_agent, pod_with_volume):
    assert (ROOT / "pki/kubelet.key").exists() and seen_by(early_agent, ROOT / "cpu_manager_state").exists()
    assert_hidden(early_agent, ROOT / "pods", ROOT / "plugins", ROOT / "pki")


def test_a_restart_hides_the_rest_and_shows_the_public_certificate(pod_with_volume):
    run("systemctl", "restart", "cnr-agent")
    pid = service.pid()
    assert names_in(seen_by(pid, ROOT / "pki")) == ["kubelet.crt"]
    assert_host_is_out_of_reach(pid)
    assert_hidden(pid, "/etc/kubernetes/pki")
    for file in (kubelet.KUBECONFIG, ROOT / "kubeconfig"):
        assert file.read_text() and seen_by(pid, file).read_text() == ""


def test_it_publishes_with_the_nodes_credential(cluster, pod_with_volume, published):
    cluster.install_chart("daemonSet=false", "nodeCredentials=true")
    assert cluster.cnr is None
    DROP_INS.mkdir()
    (DROP_INS / "node-credential.conf").symlink_to("/usr/share/cnr-agent/node-credential.conf")
    restart_and_see_it_publish(cluster)
    published["service"] = cluster.cnr["status"]["topologyZone"]
    assert cnr.per_numa(cluster.cnr, "allocatable", "cpu")["0"] == "1"
    assert_host_is_out_of_reach(service.pid())
    assert names_in(seen_by(service.pid(), "/etc/kubernetes/pki")) == ["ca.crt"]


def test_the_nodes_kubeconfig_may_name_the_clusters_certificate_as_a_file(cluster):
    write(DROP_INS / "override.conf", f"[Service]\nEnvironment=KUBECONFIG={ROOT}/kubeconfig\n")
    restart_and_see_it_publish(cluster)
    assert service.show("Environment") == f"KUBECONFIG={ROOT}/kubeconfig"


def test_purging_leaves_no_unit_config_or_socket(cluster):
    shutil.rmtree(DROP_INS)  # The operator's, and not the package's.
    pid = service.pid()
    run("dpkg", "--purge", "cnr-agent")
    assert not Path(f"/proc/{pid}").exists()
    assert service.remains() == []
    assert cnr.condition(cluster.cnr, "AgentReady")["status"] == "False"
    assert (ROOT / "pki/kubelet.key").exists()
