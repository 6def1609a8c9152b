"""`template` and `estimate`: on real kubelets, which then admit the plans, and with no cluster at all."""
import json
import os
import pty
import re
import select
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from harness.agent import Agent, clean_environment, cli
from harness.captures import unpacked
from harness.cnr import amount, per_numa
from harness.machine import GIB, Machine
from harness.memory import capped
from harness.node import STATIC_MANAGERS
from harness.pods import GPU, container, init, pod, sidecar
from harness.programs import AGENT
from harness.wait import until, until_equal

NO_SETTINGS = ("--config", "/dev/null")
TWO_BY_EIGHT = ("--sockets", 2, "--cores-per-numa", 8, "--memory", "32Gi")
FIVES = ("--cpu", 5, "--memory", "1Gi", "--replicas", 3)


def deployment(manifest, replicas):
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": manifest["metadata"],
            "spec": {"replicas": replicas, "template": {"spec": manifest["spec"]}}}


PODS = {manifest["metadata"]["name"]: manifest for manifest in (
    pod("train", container(4, "2Gi", {GPU: 2})),
    pod("packets", container(3, "1Gi", {"hugepages-1Gi": "2Gi"}), inits=[sidecar(1)]),
    pod("cache", container(2, "9Gi"), inits=[init(3)]),
    pod("pair", container(3), container(2, more={GPU: 1})),
    pod("web", container("1500m")),
    pod("wide", container(9)))}
REPLICAS = {"train": 2, "packets": 1, "cache": 2, "pair": 1, "web": 1, "wide": 1}
MIXED = yaml.safe_dump_all(deployment(PODS[name], count) for name, count in REPLICAS.items())


def command(*arguments, **options):
    return cli(*arguments, *NO_SETTINGS, prefix=capped(), **options)


def output(*arguments):
    result = command(*arguments)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def write(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_text(content if isinstance(content, str) else yaml.safe_dump(content))
    return path


def template(path, *arguments):
    return write(path, output("template", *arguments))


def estimate(*arguments, **options):
    """The answer, less its age. The exit status must agree with it."""
    result = command("estimate", "-o", "json", *arguments, **options)
    assert result.stderr == ""
    answer = json.loads(result.stdout)
    assert result.returncode == (1 if answer["unplaced"] else 0)
    return ageless(answer)


def ageless(answer):
    return {key: value for key, value in answer.items() if key != "ageSeconds"}


def allocatable(path):
    (nodes,) = estimate("--template", path, "--cpu", "1m")["plan"]
    return {resource: amount(use["allocatable"]) for resource, use in nodes["resources"].items()}


def expect_failure(result, message):
    assert (result.returncode, result.stdout) == (2, "") and message in result.stderr, result.stderr


@pytest.fixture(scope="module", params=[("single-numa-node", "container"), ("restricted", "pod")], ids="-".join)
def node(request, make_module_node):
    """With a DaemonSet's pod and a static one, which stay."""
    policy, scope = request.param
    node = make_module_node(Machine(hugepages={"1Gi": 2}),
                            STATIC_MANAGERS | {"topologyManagerPolicy": policy, "topologyManagerScope": scope})
    node.add_devices(GPU, {f"gpu{index}": [index // 2] for index in range(4)})
    daemon = pod(f"logs-{node.port}", container(1))
    daemon["metadata"]["ownerReferences"] = [
        {"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "logs", "uid": "logs", "controller": True}]
    node.run(daemon)
    (node.root / "manifests/proxy.json").write_text(json.dumps(pod("proxy", container(1))))
    until_equal(lambda: [item["status"]["phase"] for item in node.pods()], ["Running"] * 2)
    return node


def test_the_kubelet_admits_every_node_of_a_plan(node, folder):
    node.run(pod("tenant", container(8, more={GPU: 2})))
    saved = folder / "node.yaml"
    result = command("template", "--kubeconfig", node.cluster.kubeconfig(), node=node)
    assert (result.returncode, result.stderr) == (0, "")
    node.delete("tenant")
    answer = estimate("--template", write(saved, result.stdout), "-f", "-", stdin=MIXED)
    assert [item["name"] for item in answer["onEveryNode"]] == ["logs", "proxy"]
    assert answer["nodes"] >= answer["lowerBound"] >= 2 and answer["caveats"] == []

    (unplaced,) = answer["unplaced"]
    node.bind(PODS["wide"])
    assert (unplaced["name"], unplaced["kubeletReason"]) == ("wide", node.verdict("wide"))
    names = ["wide"]
    admitted = 0
    for nodes in answer["plan"]:
        node.delete(*names)
        names = []
        for name in [item["name"] for item in nodes["pods"] for _ in range(item["count"])]:
            names.append(f"{name}-{len(names)}")
            node.run(PODS[name] | {"metadata": {"name": names[-1]}})
        admitted += len(names) * nodes["count"]
    node.delete(*names)
    assert admitted == answer["placed"] == sum(REPLICAS.values()) - 1


def test_a_template_from_flags_has_the_real_nodes_allocatable(node, folder):
    made = template(folder / "flags.yaml", "--sockets", 2, "--cores-per-numa", 4, "--threads", 2, "--memory", "32Gi",
                    "--hugepages", "1Gi=4", "--device", f"{GPU}=4",
                    "--kubelet-config", node.kubelet_dir / "config.yaml")
    real = {resource: amount(value) for resource, value in node.object["status"]["allocatable"].items()}
    assert allocatable(made) == {resource: value for resource, value in real.items() if value}


def test_the_socket_the_command_and_saved_files_give_one_answer(node, folder):
    question = ("-f", write(folder / "mixed.yaml", MIXED))
    with Agent.on(node, "--no-publish") as agent:
        status, body = agent.ask("POST", "/v1/estimate", MIXED)
        assert status == 200 and body["ageSeconds"] >= 0 and body["node"] == node.name
        assert estimate(*question, "--socket", agent.socket) == ageless(body)
        snapshot = write(folder / "saved/snapshot.json", output("snapshot", "--socket", agent.socket))
        from_agent = template(folder / "node.yaml", "--socket", agent.socket)
        for target, bad in (("", "kind: Service"), ("?evict", MIXED), ("", json.dumps(deployment(PODS["web"], 10001)))):
            status, error = agent.ask("POST", "/v1/estimate" + target, bad)
            assert status == 400 and "nodes" not in error

    for saved in (snapshot, from_agent, template(folder / "again.yaml", "--snapshot", snapshot)):
        assert estimate(*question, "--template", saved) == ageless(body)
    template(folder / "saved/unaligned.yaml", "--snapshot", snapshot, "--policy", "none", "--name", "unaligned")
    best, other = estimate(*question, "--template", folder / "saved")["answers"]
    assert (best["node"], best["unplaced"], ageless(other)) == ("unaligned", [], ageless(body))


def test_a_shape_answers_fit_and_estimate(folder):
    box = template(folder / "box.yaml", *TWO_BY_EIGHT, "--name", "box", "--price", 1.5)
    answer = estimate("--template", box, *FIVES)
    assert [answer[key] for key in ("node", "nodes", "lowerBound", "cost", "placed")] == ["box", 2, 2, 3, 3]
    assert answer["caveats"] == yaml.safe_load(box.read_text())["assumptions"] != []
    text = output("estimate", "--template", box, *FIVES)
    assert re.match(r"2 nodes like box \(.*\) for 3 pods\n", text) and re.search(r"Cost:? +3 at 1.5 a node", text)
    assert re.search(r"\n +1 +2 x default/query\n +2 +1 x default/query\n", text)
    assert re.search(r"NUMA 1 +cpu +8 +31% +38%", text)

    fit = command("fit", "--template", box, *FIVES, "-o", "json")
    assert (fit.returncode, json.loads(fit.stdout)["replicas"], json.loads(fit.stdout)["ageSeconds"]) == (1, 2, None)
    loose = template(folder / "loose.yaml", *TWO_BY_EIGHT, "--policy", "best-effort")
    assert command("fit", "--template", loose, *FIVES).returncode == 0
    assert estimate("--template", loose, *FIVES)["nodes"] == 1

    too_wide = command("estimate", "--template", box, "--cpu", 9)
    assert too_wide.returncode == 1 and too_wide.stdout.startswith("No number of nodes like box")
    assert "no NUMA node has more than 8" in too_wide.stdout


def test_flags_amend_a_template(folder):
    config = write(folder / "configz.json", json.dumps({"kubeletconfig": {
        "cpuManagerPolicy": "static", "kubeReserved": {"cpu": "2"}, "evictionHard": {"memory.available": "1Gi"},
        "topologyManagerPolicy": "best-effort", "port": 10250}}))
    flags = ("--sockets", 1, "--numa-per-socket", 2, "--threads", 2, "--cpus", 16, "--memory", "64Gi",
             "--hugepages", "1Gi=5", "--device", f"{GPU}=3", "--device", "a.b/nic=2@1", "--device", "a.b/key=1@none",
             "--disk", "10Gi", "--max-pods", 20, "--kubelet-config", config, "--policy", "restricted", "--scope", "pod",
             "--label", "kubernetes.io/arch=arm64", "--taint", "spot:PreferNoSchedule")
    path = template(folder / "box.yaml", *flags)
    made = yaml.safe_load(path.read_text())
    assert made == json.loads(output("template", *flags, "-o", "json"))
    assert made["machine"] == {"sockets": 1, "numaPerSocket": 2, "coresPerNuma": 4, "threads": 2,
                               "memoryPerNuma": "32Gi", "hugepagesPerNuma": [{"1Gi": 3}, {"1Gi": 2}]}
    assert [(item["resource"], item["count"], item.get("numaNodes")) for item in made["devices"]] == [
        ("a.b/key", 1, None), ("a.b/nic", 2, [1]), (GPU, 2, [0]), (GPU, 1, [1])]
    assert [made["kubelet"][key] for key in ("topologyManagerPolicy", "topologyManagerScope")] == ["restricted", "pod"]
    assert made["labels"] == {"kubernetes.io/arch": "arm64"}
    assert made["taints"] == [{"key": "spot", "effect": "PreferNoSchedule"}]
    assert allocatable(path) == {"pods": 20, "cpu": 14, "memory": 58 * GIB, "ephemeral-storage": 10 * GIB,
                                 "hugepages-1Gi": 5 * GIB, GPU: 3, "a.b/nic": 2, "a.b/key": 1}


def test_a_sysroot_gives_the_template_of_its_shape(folder):
    Machine(numa_per_socket=2, hugepages={"2Mi": 8}).write(folder / "rack")
    probed = yaml.safe_load(output("template", "--sysroot", folder / "rack"))
    shaped = yaml.safe_load(output("template", "--sockets", 2, "--numa-per-socket", 2, "--cpus", 32, "--threads", 2,
                                   "--memory", "64Gi", "--hugepages", "2Mi=32"))
    assert (probed["name"], probed["machine"], probed["kubelet"]) == ("rack", shaped["machine"], shaped["kubelet"])


def test_hwloc_xml_gives_a_template(folder):
    def element(kind, index, cpus, inside="", more=""):
        return (f'<object type="{kind}" os_index="{index}" cpuset="{cpus:#x}" complete_cpuset="{cpus:#x}" '
                f'nodeset="0x1" complete_nodeset="0x1" {more}>{inside}</object>')

    parts = [element("NUMANode", 0, 7, more=f'local_memory="{GIB}"'), *(element("PU", n, 1 << n) for n in range(3)),
             '<object type="PCIDev" pci_busid="0000:01:00.0" pci_type="0302 [10de:27b8] [0000:0000] 01"/>']
    xml = write(folder / "edge.xml", f'<topology version="2.0">{element("Machine", 0, 7, "".join(parts))}</topology>')
    made = template(folder / "edge.yaml", "--hwloc", xml)
    assert yaml.safe_load(made.read_text())["name"] == "edge"
    assert allocatable(made) == {"pods": 110, "cpu": 2, "memory": amount("924Mi"), "nvidia.com/gpu": 1}


def test_hwloc_xml_gives_the_architecture_and_the_cpus_of_a_node_without_memory(folder):
    def element(kind, index, cpus, nodes, inside="", more=""):
        sets = " ".join(f'{prefix}cpuset="{cpus:#x}" {prefix}nodeset="{nodes:#x}"' for prefix in ("", "complete_"))
        return f'<object type="{kind}" os_index="{index}" {sets} {more}>{inside}</object>'

    def package(index, inside):
        threads = "".join(element("PU", cpu, 1 << cpu, 1 - index) for cpu in (2 * index, 2 * index + 1))
        return element("Package", index, 3 << 2 * index, 1 - index, inside + threads)

    parts = ['<info name="Architecture" value="aarch64"/>',
             package(0, element("NUMANode", 0, 3, 1, more=f'local_memory="{GIB}"')), package(1, "")]
    machine = element("Machine", 0, 15, 1, "".join(parts))
    xml = write(folder / "arm.xml", f'<topology version="2.0">{machine}</topology>')
    made = template(folder / "arm.yaml", "--hwloc", xml)
    assert yaml.safe_load(made.read_text())["labels"] == {"kubernetes.io/arch": "arm64"}
    assert allocatable(made)["cpu"] == 3


def test_a_kubelet_configuration_replaces_the_reservations_of_a_node_that_it_names(folder):
    manifest = write(folder / "node.yaml", {"kind": "Node", "metadata": {"name": "old"}, "status": {
        "capacity": {"cpu": "2", "memory": "8Gi"}, "allocatable": {"cpu": "1900m", "memory": "6Gi"}}})
    wrapped = write(folder / "wrapped.yaml", {"kind": "KubeletConfig", "spec": {
        "kubeletConfig": {"kubeReserved": {"cpu": "500m"}, "evictionHard": {"memory.available": "1Gi"}}}})
    amounts = allocatable(template(folder / "made.yaml", "--node", manifest, "--kubelet-config", wrapped))
    assert (amounts["cpu"], amounts["memory"]) == (amount("1500m"), 6 * GIB)


def test_a_mix_is_cheaper_than_either_template(folder):
    shape = ("--cpus", 17, "--memory", "64Gi")
    template(folder / "pools/cpu.yaml", *shape, "--name", "cpu", "--price", 1)
    template(folder / "pools/gpu.yaml", *shape, "--name", "gpu", "--price", 10, "--device", f"{GPU}=2")
    manifests = yaml.safe_dump_all([deployment(PODS["train"], 2), deployment(pod("web", container(4)), 14)])
    question = ("-f", "-", "--template", folder / "pools")
    assert estimate(*question, stdin=manifests)["cost"] == 40
    mix = estimate(*question, "--mix", stdin=manifests)
    assert (mix["nodes"], mix["cost"], [(kind["node"], kind["nodes"]) for kind in mix["templates"]]) == (
        4, 22, [("cpu", 2), ("gpu", 2)])


def test_what_is_not_counted_is_said_at_the_top(folder):
    database = {"apiVersion": "postgresql.cnpg.io/v1", "kind": "Cluster", "metadata": {"name": "db"}}
    manifests = write(folder / "all.yaml", yaml.safe_dump_all([PODS["web"], database]))
    for verb in ("estimate", "fit"):
        text = output(verb, "-f", manifests, "--template", template(folder / "box.yaml", *TWO_BY_EIGHT))
        assert re.match(r".*\nNOT COUNTED: Cluster db: .*`kubectl get pods -n default -l cnpg.io/cluster=db", text)


def test_a_node_manifest_gives_a_template(folder):
    given = {"cpu": "7910m", "memory": "29Gi", "pods": "58", GPU: "2"}
    manifest = write(folder / "node.yaml", {"kind": "Node", "metadata": {"name": "old"}, "status": {
        "capacity": given | {"cpu": "8", "memory": "32Gi"}, "allocatable": given}})
    made = template(folder / "made.yaml", "--node", manifest, "--sockets", 2, "--device", f"{GPU}=2")
    assert allocatable(made) == {resource: amount(value) for resource, value in given.items()}
    assert [item["numaNodes"] for item in yaml.safe_load(made.read_text())["devices"]] == [[0], [1]]


def test_gce_gives_a_template_however_its_size_is_told(folder):
    zone = ("--zone", "us-east1-c")
    listed = write(folder / "types.txt", "NAME ZONE CPUS MEMORY_GB\nc9-big-4 us-east1-c 4 16.00\n")
    described = write(folder / "pool.yaml", {"name": "pool", "properties": {
        "machineType": "c9-big-4", "guestAccelerators": [{"acceleratorType": "nvidia-l4", "acceleratorCount": 2}]}})
    gpus = ("--accelerator", "nvidia-l4=2")
    amounts = [allocatable(template(folder / "made.yaml", *zone, *flags)) for flags in (
        ("--machine-type", "n2-standard-4", *gpus),
        ("--machine-type", "n2-custom-4-16384", *gpus),
        ("--machine-type", "c9-big-4", "--cpus", 4, "--memory", "16Gi", *gpus),
        ("--instance-template", described, "--machine-types", listed))]
    assert amounts == amounts[:1] * 4
    assert (amounts[0]["cpu"], amounts[0]["nvidia.com/gpu"]) == (amount("3920m"), 2)
    assert amounts[0]["memory"] // amount("1Mi") == 16384 - 365 - 2623 - 100

    def placed_in(name):
        manifest = pod("zonal", container(1), nodeSelector={"topology.kubernetes.io/zone": name})
        return estimate("--template", folder / "made.yaml", "-f", "-", stdin=json.dumps(manifest))["placed"]

    assert (placed_in("us-east1-c"), placed_in("us-east1-d")) == (1, 0)


@pytest.mark.parametrize("flags, message", [
    (("--sockets", 2), "a shape needs --memory"),
    (("--sockets", 2, "--cpus", 7, "--memory", "8Gi"), "7 CPUs do not divide"),
    (("--cpus", 8, "--memory", 64), "--memory: is below 1Mi"),
    ((*TWO_BY_EIGHT, "--hwloc", "/dev/null"), "give one origin only"),
    ((*TWO_BY_EIGHT, "--zone", "us-east1-c"), "go with --machine-type"),
    ((*TWO_BY_EIGHT, "--hugepages", "1Gi=40"), "the hugepages are more than"),
    ((*TWO_BY_EIGHT, "--device", f"{GPU}=1@2"), "the machine has no NUMA node 2"),
    ((*TWO_BY_EIGHT, "--device", f"{GPU}=many"), '--device: "many" is not a whole number'),
    ((*TWO_BY_EIGHT, "--policy", "strict"), "is not one of none, best-effort"),
    ((*TWO_BY_EIGHT, "--price", -1), "price: must be a plain number above 0"),
    ((*TWO_BY_EIGHT, "--taint", "spot"), "is not a taint"),
    (("--hwloc", "/dev/null"), "/dev/null: hwloc cannot read it"),
    (("--machine-type", "n2-standard-4"), "--machine-type needs --zone"),
    (("--machine-type", "m6i.32xlarge", "--cpus", 128, "--memory", "512Gi"), "start from one of its Nodes"),
    (("--machine-type", "c9-big-4", "--zone", "us-east1-c"), "--machine-types FILE"),
    (("--machine-type", "n2-standard-4", "--zone", "us-east1-c", "--label", "kubernetes.io/os=windows"), "conflict")])
def test_bad_flags_write_no_template(flags, message):
    expect_failure(command("template", *flags), message)


def test_templates_are_ranked_by_nodes_or_else_by_cost(folder):
    def ranking(kind, **prices):
        for name, cpus in (("tiny", 4), ("small", 8), ("large", 16)):
            template(folder / kind / f"{name}.yaml", "--cpus", cpus, "--memory", "32Gi", "--name", name,
                     *(("--price", prices[name]) if prices else ()))
        answer = estimate("--template", folder / kind, *FIVES)
        assert (answer["node"], answer["unplaced"]) == (answer["answers"][0]["node"], [])
        return [(item["node"], item["nodes"], item["cost"]) for item in answer["answers"]]

    assert ranking("plain") == [("large", 1, None), ("small", 3, None), ("tiny", 0, None)]
    assert ranking("priced", tiny=1, small=2, large=7) == [("small", 3, 6), ("large", 1, 7), ("tiny", 0, 0)]
    table = output("estimate", *FIVES, "--template", folder / "priced/tiny.yaml",
                   "--template", folder / "priced/small.yaml")
    assert [line.split()[:5] for line in table.splitlines()[1:3]] == [
        ["small", "3", "3", "6", "0"], ["tiny", "-", "-", "-", "3"]]
    assert command("estimate", "--template", folder / "priced", "--cpu", 16).returncode == 1


@pytest.mark.parametrize("verb", ["fit", "estimate"])
def test_a_bad_template_is_refused_with_its_file_and_field(folder, verb):
    good = yaml.safe_load(template(folder / "all/good.yaml", *TWO_BY_EIGHT).read_text())
    bad = write(folder / "all/typo.yaml", good | {"machine": good["machine"] | {"memoryPerNuma": "16GB"}})
    for path in (bad, bad.parent):
        expect_failure(command(verb, "--template", path, *FIVES, "-o", "json"), f"{bad}: machine.memoryPerNuma: ")
    expect_failure(command(verb, "--template", write(bad, good | {"kubeletVersion": 1.33}), *FIVES),
                   f"{bad}: kubeletVersion: ")
    expect_failure(command(verb, "--template", write(bad, "kind: [Node"), *FIVES), f"{bad}: line ")
    expect_failure(command(verb, "--template", folder / "absent.yaml", *FIVES), f"{folder}/absent.yaml")


def test_a_million_pods_are_placed_and_one_more_is_refused(folder):
    box = ("--template", template(folder / "box.yaml", *TWO_BY_EIGHT))
    million = [deployment(pod(name, container(5)), 500_000) for name in ("a", "b")]
    assert estimate(*box, "-f", "-", stdin=json.dumps(million))["nodes"] == 500_000
    expect_failure(command("estimate", *box, "-f", "-", stdin=json.dumps([*million, PODS["web"]])),
                   "more than the limit of 1000000 pods")
    expect_failure(command("estimate", *box, "--cpu", 1, "--replicas", 1_000_001), "--replicas")


def test_a_long_run_shows_progress_on_a_terminal_and_not_on_a_pipe(folder):
    box = template(folder / "box.yaml", *TWO_BY_EIGHT)
    screen, terminal = pty.openpty()
    shown = bytearray()

    def start(stderr):
        return subprocess.Popen([AGENT, "estimate", "--template", box, "-f", "-", *NO_SETTINGS], text=True,
                                stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr, env=clean_environment())

    def read_screen():
        while select.select([screen], [], [], 0)[0]:
            shown.extend(os.read(screen, 4096))
        return shown

    try:
        # The one on a pipe starts first and ends last, so it too has run for long enough.
        with start(subprocess.PIPE) as piped, start(terminal) as watched:
            until(lambda: read_screen().count(b"Reading the manifests...") >= 2, "the progress line")
            answer, _ = watched.communicate(json.dumps(PODS["web"]), timeout=60)
            assert piped.communicate(json.dumps(PODS["web"]), timeout=60) == (answer, "")
        assert (watched.returncode, piped.returncode) == (0, 0) and answer.startswith("1 node like")
        until(lambda: read_screen().endswith(b"\r\033[K"), "the line to be wiped")
        assert b"\n" not in shown
    finally:
        os.close(screen)
        os.close(terminal)


@pytest.mark.outside_data
def test_every_capture_gives_a_template_that_reads_back(data, folder):
    def cpus_reported_and_offered(archive):
        with unpacked(archive) as root:
            report = json.loads(output("report", "--sysroot", root, "-o", "json"))
            made = template(folder / f"{archive.name}.yaml", "--sysroot", root)
        return sum(map(amount, per_numa(report, "capacity", "cpu").values())), allocatable(made)["cpu"]

    archives = sorted((data / "machines").glob("*.tar.bz2"))
    assert archives
    with ThreadPoolExecutor(4) as pool:
        for archive, (reported, offered) in zip(archives, pool.map(cpus_reported_and_offered, archives)):
            assert offered == reported - 1, archive.name
