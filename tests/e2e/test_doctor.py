"""`doctor` on a good node, and with one thing broken at a time."""
import contextlib
import json
import re
import socket

import pytest
import yaml

from harness import chart
from harness.agent import cli
from harness.api import CNRS
from harness.wait import until

RULES = yaml.safe_load((chart.PACKAGING / "rbac.yaml").read_text())["rules"]
RIGHTS = {f"{verb} {resource}" for rule in RULES for resource in rule["resources"] for verb in rule["verbs"]}
NRT_RIGHTS = {right for right in RIGHTS if "noderesourcetopologies" in right}


@pytest.fixture(scope="module")
def node(make_module_node):
    return make_module_node()


@pytest.fixture
def run(node, folder):
    def run(*arguments, config="", kubeconfig=None, prefix=()):
        (folder / "config.yaml").write_text(config)
        if kubeconfig is not False:
            arguments += ("--kubeconfig", kubeconfig or node.cluster.kubeconfig())
        return cli("doctor", "--config", folder / "config.yaml", "--reports-dir", folder / "reports", *arguments,
                   node=node, prefix=prefix)

    (folder / "reports").mkdir()
    return run


@pytest.fixture
def doctor(run):
    """Returns the checks by name."""
    def doctor(*arguments, **options):
        result = run("-o", "json", *arguments, **options)
        print(result.stdout)
        answer = json.loads(result.stdout)
        failed = any(check["result"] == "failed" for check in answer["checks"])
        assert (result.returncode, answer["ok"], result.stderr) == (2 if failed else 0, not failed, "")
        return {check["name"]: check for check in answer["checks"]}

    return doctor


def named(checks, result):
    return {name for name, check in checks.items() if check["result"] == result}


def expect_failure(checks, name, detail, fix):
    assert named(checks, "failed") == {name}
    assert detail in checks[name]["detail"] and fix in checks[name].get("fix", ""), checks[name]


@contextlib.contextmanager
def replaced(file, text):
    good = file.read_text()
    file.write_text(text)
    try:
        yield
    finally:
        file.write_text(good)


def test_a_good_node_passes_every_check_and_is_left_as_it_was(node, doctor):
    checks = doctor()
    assert named(checks, "ok") == set(checks) == RIGHTS - NRT_RIGHTS | {
        "settings", "hardware", "socket", "kubelet socket", "state files", "kubelet configuration", "drop-in files",
        "credentials", "Node", "CRD of CustomNodeResource", "admission"}
    assert not any("fix" in check for check in checks.values())
    assert checks["hardware"]["detail"].startswith("16 CPUs, 2 NUMA nodes")
    assert checks["kubelet configuration"]["detail"] == "the topology policy is single-numa-node, from /configz"
    assert node.cnr is None and not (node.root / "run/cnr-agent").exists()


def test_the_text_marks_a_failure_and_puts_the_fix_below_it(run):
    result = run("--node-name", "misspelt")
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    (at,) = (index for index, line in enumerate(lines) if line.startswith("FAILED"))
    assert lines[at:at + 2] == ['FAILED Node the cluster has none named "misspelt"',
                                "Fix: set --node-name or NODE_NAME"]
    assert result.returncode == 2


def test_a_host_without_kubernetes_is_no_failure(doctor, no_kubelet):
    checks = doctor(config=no_kubelet, kubeconfig=False)
    assert named(checks, "skipped") == {"credentials", "kubelet"} and named(checks, "failed") == set()


def test_an_unknown_setting(doctor):
    expect_failure(doctor(config="nodename: a"), "settings", "nodename: unknown key", "nodeName")


@pytest.mark.parametrize("config, detail, fix", [
    ("publishNrt: true\nreporters: {kubelet: false}", "needs the kubelet reporter", "switch it on"),
    ("metricsAddress: '9464'", "not an address for metrics", "[HOST]:PORT")], ids=["nrt", "address"])
def test_settings_with_which_the_agent_would_not_start(doctor, config, detail, fix):
    expect_failure(doctor(config=config, kubeconfig=False), "settings", detail, fix)


def test_unreadable_hardware(doctor):
    hidden = ["sh", "-c", 'mount -t tmpfs none /sys/devices/system && exec "$@"', "sh"]  # In the node's namespace.
    expect_failure(doctor(prefix=hidden), "hardware", "/sys/devices/system/cpu", "/sys")


def test_a_socket_in_a_folder_that_cannot_be_written(folder, doctor):
    (folder / "locked").mkdir(0o555)
    checks = doctor("--socket", folder / "locked/agent.sock", prefix=["setpriv", "--bounding-set=-all"])
    expect_failure(checks, "socket", f"cannot write in {folder}/locked", "--socket")


def test_a_wrong_kubelet_root(doctor, no_kubelet):
    checks = doctor(config=no_kubelet)
    assert "kubelet socket" in named(checks, "failed")
    for name in named(checks, "failed"):
        assert checks[name].get("fix"), checks[name]
    assert "kubelet.rootDir" in checks["kubelet socket"]["fix"]


@pytest.mark.parametrize("text, detail", [
    ("{", "not valid JSON"),
    ('{"policyName": "dynamic", "defaultCpuSet": "0-15"}', "a policy that we do not know")],
    ids=["damaged", "newer"])
def test_an_unreadable_state_file(node, doctor, text, detail):
    with replaced(node.kubelet_dir / "cpu_manager_state", text):
        checks = doctor()
    expect_failure(checks, "state files", detail, "")
    assert checks["state files"].get("fix"), checks["state files"]


def test_a_kubelet_configuration_from_files_is_a_warning_and_none_a_failure(node, doctor):
    checks = doctor(kubeconfig=False)
    assert named(checks, "warning") == {"kubelet configuration"} and named(checks, "failed") == set()
    file = node.kubelet_dir / "config.yaml"
    moved = file.rename(file.with_suffix(".moved"))
    try:
        checks = doctor(kubeconfig=False)
    finally:
        moved.rename(file)
    expect_failure(checks, "kubelet configuration", "is unknown", "set kubelet.configFile")


def test_a_bad_drop_in_file(folder, doctor):
    (folder / "reports/rack.yaml").write_text("nonsense: true")
    expect_failure(doctor(), "drop-in files", "rack.yaml", "correct or remove it")


def test_every_bad_drop_in_file_is_named(folder, run):
    for name in ("a.yaml", "b.YAML", "c.json"):
        (folder / "reports" / name).write_text("nonsense: true")
    assert re.findall(r"FAILED +drop-in files +\S*(\w\.\w+):", run().stdout) == ["a.yaml", "b.YAML", "c.json"]


def test_no_line_ends_in_a_colon_or_overflows_the_terminal(run):
    lines = run("--node-name", "misspelt", prefix=["env", "COLUMNS=80"]).stdout.splitlines()
    assert max(map(len, lines)) <= 80
    assert not [line for line in run("--node-name", "misspelt").stdout.splitlines() if line.endswith(":")]


def test_each_way_for_credentials_to_be_wrong(cluster, folder, doctor):
    other = cluster.issue("unrelated", "/CN=unrelated", signed=False)[0]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for kubeconfig, detail, fix in [
                (folder / "missing", "cannot read", "correct the kubeconfig"),
                (cluster.kubeconfig(credentials={"token": "expired"}), "does not accept", "renew the token"),
                (cluster.kubeconfig(certificate_authority=str(other)), "cannot verify", "certificate-authority"),
                (cluster.kubeconfig(server=f"https://127.0.0.1:{closed.getsockname()[1]}"), "cannot reach", "address")]:
            expect_failure(doctor(kubeconfig=kubeconfig), "credentials", detail, fix)


def test_each_missing_right_is_named(cluster, doctor):
    checks = doctor("--publish-nrt", kubeconfig=cluster.kubeconfig("stranger"))
    optional = {"get nodes/configz", "list poddisruptionbudgets", "list resourceslices", "watch resourceslices",
                "create events", "patch events"}
    assert named(checks, "warning") & RIGHTS == optional and named(checks, "failed") & RIGHTS == RIGHTS - optional
    assert all("packaging/rbac.yaml" in checks[right]["fix"] for right in RIGHTS)


def test_an_agent_that_does_not_publish_needs_no_right_to_write(cluster, doctor):
    checks = doctor(config="publish: false", kubeconfig=cluster.kubeconfig("stranger"))
    assert set(checks) & RIGHTS == {right for right in RIGHTS - NRT_RIGHTS if not right.startswith(("create", "patch"))}


def test_another_machines_node(api, doctor):
    api.create("/api/v1/nodes", {"metadata": {"name": "elsewhere"}, "status": {"nodeInfo": {"bootID": "another"}}})
    try:
        expect_failure(doctor("--node-name", "elsewhere"), "Node", "boot id", "--node-name")
    finally:
        api.delete("/api/v1/nodes/elsewhere")


def test_a_missing_crd_for_node_resource_topologies(doctor):
    expect_failure(doctor("--publish-nrt"), "CRD of NodeResourceTopology", "noderesourcetopologies",
                   "scheduler-plugins")


def test_a_missing_crd(cluster, api, doctor):
    cluster.remove_crd()
    try:
        until(lambda: not api.get(CNRS.rpartition("/")[0]), "the API server to forget the CRD")
        expect_failure(doctor(), "CRD of CustomNodeResource", "customnoderesources", "packaging/crd.yaml")
    finally:
        cluster.install_crd()


def test_a_kubelet_that_has_died(node, doctor):
    node.stop_kubelet()
    try:
        expect_failure(doctor(), "kubelet socket", "cannot ask the kubelet", "check that it runs")
    finally:
        node.start_kubelet()
