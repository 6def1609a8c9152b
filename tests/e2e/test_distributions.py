"""Each distribution's files, laid out around a real kubelet: on the host, and as the chart's pod would see them."""
import json
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from harness import chart
from harness.agent import cli
from harness.machine import write_files
from harness.pods import container, pod
from harness.release import agent_container, host_paths, one, pod_spec, rendered

USUAL_ROOT = "/var/lib/kubelet"
POLICY = "topologyManagerPolicy: restricted"
POLICY_JSON = json.dumps(yaml.safe_load(POLICY))
K3S, RKE2 = (f"/var/lib/rancher/{name}/agent" for name in ("k3s", "rke2"))
SNAP = "/var/snap/microk8s"


@dataclass
class Layout:
    """As each project's source has it, and not as our table does."""
    files: dict
    credentials: tuple  # A relative path is in the kubelet's root.
    root: str = USUAL_ROOT
    certificate: str = None


LAYOUTS = {
    "kubeadm": Layout({"config.yaml": "maxPods: 9", "/etc/kubernetes/kubelet.conf.d/numa.conf": POLICY},
                      ("/etc/kubernetes/kubelet.conf", "/etc/kubernetes/pki/ca.key"), certificate="pki/kubelet.crt"),
    **{name: Layout({f"{folder}/etc/kubelet.conf.d/00-{name}-defaults.conf": "maxPods: 9",
                     f"{folder}/etc/kubelet.conf.d/20-cli-config-dir/numa.conf": POLICY},
                    (f"{folder}/client-kubelet.key", f"{folder}/serving-kubelet.key"))
       for name, folder in (("k3s", K3S), ("rke2", RKE2))},
    "eks": Layout({"/etc/kubernetes/kubelet/config.json": '{"maxPods": 9}',
                   "/etc/kubernetes/kubelet/config.json.d/40-nodeadm.conf": POLICY_JSON},
                  ("kubeconfig", "bootstrap-kubeconfig")),
    "eks-al2": Layout({"/etc/kubernetes/kubelet/kubelet-config.json": f"{{maxPods: 9, {POLICY}}}"}, ("kubeconfig",)),
    "openshift": Layout({"/etc/kubernetes/kubelet.conf": POLICY,
                         "/etc/openshift/kubelet.conf.d/20-auto-sizing.conf": "maxPods: 9"},
                        ("config.json", "kubeconfig", "/etc/kubernetes/kubeconfig"),
                        certificate="/etc/kubernetes/kubelet-ca.crt"),
    "talos": Layout({"/etc/kubernetes/kubelet.yaml": f"maxPods: 9\n{POLICY}"},
                    ("/etc/kubernetes/bootstrap-kubeconfig", "/etc/kubernetes/kubeconfig-kubelet"),
                    certificate="pki/kubelet.crt"),
    "k0s": Layout({"/run/k0s/kubelet/config.yaml": f"maxPods: 9\n{POLICY}"},
                  ("/var/lib/k0s/kubelet.conf", "/var/lib/k0s/pki/admin.conf"), root="/var/lib/k0s/kubelet"),
    "microk8s": Layout({f"{SNAP}/current/args/kubelet": (
        "--root-dir=${SNAP_COMMON}/var/lib/kubelet\n--eviction-hard=\"memory.available<100Mi,nodefs.available<1Gi\"\n"
        "--max-pods=9\n--topology-manager-policy restricted")},
        (f"{SNAP}/current/credentials/client.config", f"{SNAP}/current/certs/ca.key"),
        root=f"{SNAP}/common/var/lib/kubelet"),
    "gke": Layout({"/home/kubernetes/kubelet-config.yaml": f"maxPods: 9\n{POLICY}"},
                  ("kubeconfig", "bootstrap-kubeconfig", "/home/kubernetes/kube-env"), certificate="pki/kubelet.crt"),
    "aks": Layout({"/etc/default/kubelet": "KUBELET_FLAGS=--address=0.0.0.0 --max-pods=9\nKUBELET_NODE_LABELS=a=b",
                   "/etc/default/kubeletconfig.json": POLICY_JSON, "/opt/azure/containers/kubelet.sh": ""},
                  ("kubeconfig", "bootstrap-kubeconfig", "/etc/kubernetes/certs/kubeletserver.key",
                   "/etc/kubernetes/azure.json"), certificate="/etc/kubernetes/certs/kubeletserver.crt"),
    "bottlerocket": Layout({"/etc/kubernetes/kubelet/config": f"maxPods: 9\n{POLICY}"},
                           ("/etc/kubernetes/kubelet/kubeconfig", "/etc/kubernetes/kubelet/bootstrap-kubeconfig",
                            "/etc/kubernetes/pki/private/kubelet-server.key"),
                           certificate="/etc/kubernetes/pki/kubelet-server.crt")}
each_distribution = pytest.mark.parametrize("name", LAYOUTS)


@pytest.fixture(scope="module")
def node(make_module_node):
    made = make_module_node()
    made.run(pod("db", container(2)))
    return made


def inside(tree, path):
    return tree / str(path).lstrip("/")


def lay_out(layout, host, node):
    """The kubelet's state files are copies, and its socket is mounted later."""
    secrets = dict.fromkeys((*layout.credentials, "pki/kubelet.key", "pods/uid/token", "plugins/key"), "secret")
    files = layout.files | secrets | {file.name: file.read_text() for file in node.kubelet_dir.glob("*_manager_state")}
    files |= {layout.certificate: node.cluster.authority.read_text()} if layout.certificate else {}
    write_files(host, {str(Path(layout.root, path)).lstrip("/"): text for path, text in files.items()})
    inside(host, f"{layout.root}/pod-resources").mkdir()
    inside(host, f"{USUAL_ROOT}/device-plugins").mkdir(parents=True)


def seen_in(tree, layout, node, config):
    """What an agent without credentials makes of the kubelet, where `tree` lies over the root folder."""
    steps = [["mount", "-t", "overlay", "overlay", "-o", f"lowerdir={top}:/{top.name}", f"/{top.name}"]
             for top in tree.iterdir()]
    steps.append(["mount", "--bind", str(node.kubelet_dir / "pod-resources"), f"{layout.root}/pod-resources"])
    prefix = ["sh", "-c", " && ".join([*map(shlex.join, steps), 'exec "$@"']), "sh"]
    result = cli("snapshot", "--config", config, node=node, prefix=prefix)
    assert (result.returncode, result.stderr) == (0, "")
    snapshot = json.loads(result.stdout)
    return ([holder["name"] for holder in snapshot["kubelet"]["holders"]],
            *map(snapshot["kubeletConfig"].get, ("topologyManagerPolicy", "maxPods")))


def mounted_from(host, objects, mounts, view):
    """Copies to `view` what a container with these mounts sees of the host, outside /sys."""
    paths = host_paths(objects)
    kinds = {volume["name"]: volume["hostPath"]["type"] for volume in pod_spec(objects)["volumes"]
             if "hostPath" in volume}
    for mount in sorted(mounts, key=lambda mount: mount["mountPath"]):
        target = inside(view, mount["mountPath"])
        if mount["mountPath"].startswith("/sys/"):
            continue
        if mount["name"] not in paths:
            if target.is_dir():
                shutil.rmtree(target)
            target.unlink(missing_ok=True)
            continue
        source = inside(host, paths[mount["name"]])
        assert source.exists() or kinds[mount["name"]].endswith("OrCreate"), f"the pod would wait for {source}"
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.exists():
            (shutil.copytree if source.is_dir() else shutil.copy)(source, target)


def test_every_row_of_the_table_has_a_layout():
    rows = yaml.safe_load((chart.CHART / "distributions.yaml").read_text())["distributions"]
    assert {row["name"] for row in rows} == set(LAYOUTS)


@each_distribution
def test_the_kubelet_is_found_without_a_setting(node, folder, name):
    lay_out(LAYOUTS[name], folder / "host", node)
    assert seen_in(folder / "host", LAYOUTS[name], node, "/dev/null") == (["db"], "restricted", 9)


@each_distribution
def test_the_preset_mounts_enough_and_no_credential(node, cluster, folder, name):
    layout, host, view = LAYOUTS[name], folder / "host", folder / "view"
    # The others are as a values file of 0.1.0 has them.
    objects = rendered({"distribution": name, "kubelet.rootDir": USUAL_ROOT, "kubelet.hiddenFiles": ["kubeconfig"]})
    (folder / "all.yaml").write_text(yaml.safe_dump_all(objects))
    accepted = cluster.kubectl("create", "--dry-run=server", "--validate=strict", "-f", folder / "all.yaml")
    assert len(accepted.splitlines()) == len(objects)

    lay_out(layout, host, node)
    mounted_from(host, objects, agent_container(objects)["volumeMounts"], view)
    assert [file for file in view.rglob("*") if file.is_file() and file.read_text() == "secret\n"] == []
    (folder / "config.yaml").write_text(one(objects, "ConfigMap")["data"]["config.yaml"])
    assert seen_in(view, layout, node, folder / "config.yaml") == (["db"], "restricted", 9)

    (copier,) = pod_spec(objects)["initContainers"]
    mounted_from(host, objects, copier["volumeMounts"], folder / "init")
    (folder / "init/certificate").mkdir(parents=True)
    assert cli(*(inside(folder / "init", word) if word[0] == "/" else word for word in copier["args"])).returncode == 0
    offered = [folder / "init/certificate/kubelet.crt", *view.rglob("*.crt")]
    assert any(file.exists() and "CERTIFICATE" in file.read_text() for file in offered) == bool(layout.certificate)


def test_an_unknown_distribution_is_refused_by_the_chart_and_the_agent(folder, capfd):
    with pytest.raises(subprocess.CalledProcessError):
        rendered({"distribution": "k8s"})
    assert "must be one of aks, bottlerocket" in capfd.readouterr().err
    (folder / "config.yaml").write_text("kubelet: {distribution: k8s}")
    result = cli("report", "--config", folder / "config.yaml")
    assert result.returncode == 2 and "kubelet.distribution" in result.stderr and "k3s" in result.stderr
