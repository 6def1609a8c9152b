"""Each kind of file that people write, in the forms in which they save it."""
import json

import pytest
import yaml

from harness.agent import answer, cli
from harness.machine import Machine
from harness.plugin import property_of

SAVED = {
    "windows": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "commented": lambda text: f"# Zürich\n---\n---\n{text.replace(chr(10), '  # Why' + chr(10))}\n---\n".encode(),
    "json": lambda text: json.dumps(yaml.safe_load(text), indent="\t").encode("utf-8-sig")}
SHAPE = ("--cpus", 8, "--memory", "16Gi")
NODE = """kind: NodeTemplate
version: 1
name: box
machine: {coresPerNuma: 8, memoryPerNuma: 16e9}
kubelet:
  kubeReserved: &reserved {cpu: 0.5, memory: 1e9}
  systemReserved: {<<: *reserved, cpu: "2"}
  evictionHard: {}
"""


@pytest.fixture(params=SAVED)
def save(request, folder):
    def save(name, text):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(SAVED[request.param](text))
        return folder / name

    return save


def test_a_manifest_and_a_template(save):
    manifest = save("web.yaml", """kind: Deployment
spec:
  replicas: 2.0
  template:
    spec:
      containers:
      - &first
        name: a
        resources: {requests: {cpu: 0.5, memory: 1e9}}
      - <<: *first
        name: b
      - {name: c, resources: {limits: {cpu: "1"}}}
""")
    questions = ("-f", manifest, "--template", save("box.yaml", NODE))
    workload, = answer("fit", *questions)["workloads"]
    assert (workload["wanted"], workload["replicas"], workload["warnings"]) == (2, 2, [])
    resources = answer("estimate", *questions)["plan"][0]["resources"]
    assert (resources["cpu"]["allocatable"], resources["cpu"]["used"]) == ("5500m", "4")
    assert (resources["memory"]["allocatable"], resources["memory"]["used"]) == ("13671875Ki", "3906250Ki")


def test_the_settings_and_a_drop_in(save, folder):
    Machine().write(folder / "root")
    save("reports/site.yaml", """spec:
  nodeResourceProperties:
  - {propertyName: site, propertyValues: [Zürich]}
status:
  resources:
    capacity: &all {a.io/fpga: 2, a.io/watts: 1e3}
    allocatable: {<<: *all, a.io/fpga: 0.5}
""")
    config = save("config.yaml", "nodeName: worker\nkubelet: {rootDir: none}\n")
    report = answer("report", "--reports-dir", folder / "reports", "--sysroot", folder / "root", config=config)
    assert (report["metadata"]["name"], property_of(report, "site")) == ("worker", "Zürich")
    offered = report["status"]["resources"]["allocatable"]
    assert (offered["a.io/fpga"], float(offered["a.io/watts"].replace("k", "e3"))) == ("500m", 1000)


def test_a_kubelets_configuration(save):
    file = save("kubelet.yaml", "cpuManagerPolicy: static\nreservedSystemCPUs: 0,4\nkubeReserved: {cpu: 0.5}\n")
    kubelet = answer("template", *SHAPE, "--kubelet-config", file)["kubelet"]
    assert [kubelet[key] for key in ("cpuManagerPolicy", "reservedSystemCPUs", "kubeReserved")] == [
        "static", "0,4", {"cpu": "500m"}]


def test_a_node_and_an_instance_template(save):
    node = save("node.yaml", 'status:\n  capacity: &all {cpu: 8, memory: 32Gi}\n  allocatable: {<<: *all, cpu: 7.5}\n')
    assert answer("template", "--node", node)["kubelet"]["kubeReserved"] == {"cpu": "500m"}
    pool = save("pool.yaml", """properties:
  machineType: n2-standard-4
  metadata:
    items: [{key: kube-env, value: "NODE_LABELS: a=b\\r\\nKUBELET_ARGS: --max-pods=32\\r\\n"}]
""")
    made = answer("template", "--instance-template", pool)
    assert (made["labels"]["a"], made["kubelet"]["maxPods"]) == ("b", 32)


def test_a_snapshot(save, folder, no_kubelet):
    (folder / "config.yaml").write_text(no_kubelet)
    snapshot = answer("snapshot", config=folder / "config.yaml")
    (folder / "clean.json").write_text(json.dumps(snapshot))
    saved = save("saved.yaml", yaml.safe_dump(snapshot, width=1000))
    assert answer("template", "--snapshot", saved) == answer("template", "--snapshot", folder / "clean.json")


def test_a_kubeconfig(cluster, save):
    file = save("kubeconfig", yaml.safe_dump(yaml.safe_load(cluster.kubeconfig().read_text()), width=100_000))
    result = cli("prune", "--dry-run", "--kubeconfig", file, "--node-name", "nowhere", "--config", "/dev/null")
    assert (result.returncode, result.stderr) == (0, "")


def test_an_empty_kubelet_configuration_is_not_taken_for_the_defaults():
    result = cli("template", *SHAPE, "--kubelet-config", "/dev/null", "--config", "/dev/null")
    assert result.returncode == 2 and "/dev/null: is empty" in result.stderr


@pytest.mark.parametrize("verb", ["fit", "estimate"])
@pytest.mark.parametrize("form", ["text", "json"])
def test_names_cannot_steer_the_terminal(folder, verb, form):
    name = "a\x1b[2J\x9b2J\rz"
    (folder / "box.json").write_text(json.dumps(yaml.safe_load(NODE) | {"name": name, "assumptions": [name]}))
    manifests = [{"kind": name, "metadata": {"name": name}}, {"kind": "Pod", "metadata": {"name": name}, "spec": {
        name: 1, "nodeSelector": {name: name}, "containers": [{"name": name}]}}]
    result = cli(verb, "-f", "-", "-o", form, "--template", folder / "box.json", stdin=json.dumps(manifests))
    assert result.returncode == 1 and "a\\" in result.stdout
    assert all(line.isprintable() for line in result.stdout.split("\n")) and "\nz" not in result.stdout
