"""Random nodes and pods for the kubelet. `choose` is a random.Random."""
import math
from dataclasses import dataclass

from harness import programs
from harness.cnr import amount
from harness.machine import Machine
from harness.pods import GPU, VF, pod

POLICIES = ("single-numa-node", "restricted", "best-effort", "none")
TAINT = {"key": "example.com/drain", "value": "5", "effect": "NoExecute"}
COMPARISONS = "TaintTolerationComparisonOperators"
POD_LEVEL_MANAGERS = "PodLevelResourceManagers"
RESTART_ALL = "RestartAllContainersOnContainerExits"
USER_NAMESPACES = "UserNamespacesHostNetworkSupport"
# With this gate on, as it is from 1.36, a kubelet without cgroups crashes on any pod with pod-level resources.
WITHOUT_CGROUPS = {"InPlacePodLevelResourcesVerticalScaling": False}
RESTARTS_ALL = {"restartPolicy": "Never", "restartPolicyRules": [
    {"action": "RestartAllContainers", "exitCodes": {"operator": "In", "values": [42]}}]}


def control_plane_gates():
    """Those under which the API server takes all that the pods may ask for."""
    return (COMPARISONS, USER_NAMESPACES) if programs.minor_of("kube-apiserver") >= 36 else ()


@dataclass
class Setup:
    machine: Machine
    config: dict
    devices: dict
    tainted: bool
    minor: int
    newer_fields: bool  # The API server takes those of `control_plane_gates`.

    @property
    def gates(self):
        return self.config["featureGates"]

    @property
    def declares_features(self):
        return self.gates.get("NodeDeclaredFeatures", self.minor >= 36)


def random_machine(choose):
    sockets, numa = choose.choice([(1, 1), (1, 2), (2, 1), (2, 1), (2, 2), (2, 2), (1, 4), (4, 1), (2, 3), (2, 4)])
    cores = choose.choice([2, 4, 4, 6, 8] if sockets * numa <= 4 else [2, 4])
    return Machine(sockets, numa, cores, threads=choose.choice([1, 2, 2, 2, 4]), gib_per_numa=choose.choice([8, 16]),
                   hugepages=choose.choice([{}, {"1Gi": 2}, {"1Gi": 3, "2Mi": 256}]),
                   caches_per_numa=choose.choice([1, 2]), adjacent_threads=choose.random() < 0.3)


def cpu_settings(choose, machine, minor, policy):
    if choose.random() < 0.08:
        return {"kubeReserved": {"memory": "924Mi", "cpu": "500m"}}
    placement = [None, None, "distribute-cpus-across-cores"] + ["distribute-cpus-across-numa"] * (minor >= 33)
    placement += ["prefer-align-cpus-by-uncorecache"] * (minor >= 34)
    options = [choose.choice(placement), minor >= 33 and choose.random() < 0.2 and "strict-cpu-reservation"]
    # The kubelet refuses the combinations that are left out.
    options += [choose.random() < 0.3 and "distribute-cpus-across-cores" not in options and "full-pcpus-only",
                choose.random() < 0.4 and policy != "single-numa-node" and "align-by-socket"]
    settings = {"cpuManagerPolicy": "static", "cpuManagerPolicyOptions": dict.fromkeys(filter(None, options), "true")}
    if choose.random() < 0.4:
        return settings | {"kubeReserved": {"memory": "924Mi", "cpu": choose.choice(["500m", "1", "1500m"])}}
    reserved = choose.sample(range(machine.cpus), min(choose.choice([1, 1, 2, 3]), machine.cpus - 1))
    return settings | {"reservedSystemCPUs": ",".join(map(str, reserved))}


def random_devices(choose, machine):
    def layout(prefix):
        kind = choose.choice(["even", "even", "uneven", "one node", "no topology", "pairs"])
        nodes = range(machine.numa_nodes)
        places = {"even": [[node] for node in nodes] * choose.choice([1, 2, 4]),
                  "uneven": [[choose.choice(nodes)] for _ in range(2 * len(nodes))] + [[]],
                  "one node": [[choose.choice(nodes)]] * 4, "no topology": [[]] * 4,
                  "pairs": [sorted({node, min(node ^ 1, nodes[-1])}) for node in nodes] * 2}[kind]
        return {f"{prefix}{index}": place for index, place in enumerate(places)}

    # The kubelet's own merge takes minutes with many resources on many nodes.
    names = choose.choice([[], [GPU], [GPU], [GPU, VF]] if machine.numa_nodes <= 4 else [[]])
    return {name: layout(name.split("/")[1]) for name in names}


def random_gates(choose, minor):
    gates = {"CPUManagerPolicyAlphaOptions": True}
    if minor >= 35:
        gates[COMPARISONS] = choose.random() < 0.6
    if minor == 35 and choose.random() < 0.5:
        gates |= {"NodeDeclaredFeatures": True, RESTART_ALL: choose.random() < 0.5}
    if minor >= 36:
        gates |= {POD_LEVEL_MANAGERS: choose.random() < 0.6, RESTART_ALL: choose.random() < 0.6} | WITHOUT_CGROUPS
    return gates


def random_setup(choose, index, minor, newer_fields):
    machine = random_machine(choose)
    if machine.numa_nodes > 6:
        machine.hugepages = {}
    config = {"topologyManagerPolicy": POLICIES[index % 4], "topologyManagerScope": choose.choice(["container", "pod"]),
              "kubeReserved": {"memory": "924Mi"}, "evictionHard": {"memory.available": "100Mi"},
              "maxPods": choose.choice([12, 110]), "allowedUnsafeSysctls": ["kernel.msg*"]}
    config |= cpu_settings(choose, machine, minor, config["topologyManagerPolicy"])
    config["featureGates"] = random_gates(choose, minor)
    if choose.random() < 0.75:
        config |= {"memoryManagerPolicy": "Static", "reservedMemory": [
            {"numaNode": choose.randrange(machine.numa_nodes), "limits": {"memory": "1Gi"}}]}
    if choose.random() < 0.4:
        config["topologyManagerPolicyOptions"] = {"prefer-closest-numa-nodes": "true"}
    return Setup(machine, config, random_devices(choose, machine), choose.random() < 0.25, minor, newer_fields)


def random_container(choose, setup, qos):
    machine = setup.machine
    per_node = machine.cpus // machine.numa_nodes
    cpu = choose.choice([1, 1, 2, 2, 3, 4, machine.threads, "500m", "1500m", choose.randint(1, per_node), per_node,
                         choose.randint(1, 2 * per_node), choose.randint(1, machine.cpus)])
    memory = choose.choice(["256Mi", "256Mi", "1Gi", "1Gi", "2Gi", "3Gi",
                            f"{choose.randint(1, machine.gib_per_numa)}Gi",
                            f"{choose.randint(1, 2 * machine.gib_per_numa)}Gi"])
    limits = {} if qos == "BestEffort" else {"cpu": cpu, "memory": "1.1Gi" if choose.random() < 0.005 else memory}
    if limits and machine.numa_nodes <= 6 and choose.random() < (0.25 if machine.hugepages else 0.02):
        limits |= choose.choice([{"hugepages-1Gi": f"{choose.choice([0, 1, 1, 2, 4])}Gi"}, {"hugepages-2Mi": "128Mi"}])
    for name in setup.devices:
        if choose.random() < 0.3:
            limits[name] = choose.choice([0, 1, 1, 1, 2, 2, 3, 5])
    if choose.random() < 0.01:
        limits["example.com/unheard-of"] = 1
    return {"image": "pause", "resources": {"limits": limits} | (
        {"requests": {"cpu": "100m"}} if qos == "Burstable" else {})}


def random_tolerations(choose, setup):
    if setup.newer_fields and choose.random() < 0.3:
        return [TAINT | {"operator": choose.choice(["Gt", "Lt"]), "value": choose.choice(["4", "5", "6"])}]
    return [TAINT] if choose.random() < 0.9 else []


def add_pod_level(choose, setup, apps, inits, spec):
    """Some containers keep resources of their own. The pod's are what those come to, and perhaps more."""
    machine = setup.machine
    for item in apps + inits:
        devices = {name: count for name, count in item["resources"]["limits"].items() if name in setup.devices}
        own = {"cpu": choose.choice([1, 1, 2, 2, machine.threads, "500m"]), "memory": choose.choice(["256Mi", "1Gi"])}
        item["resources"] = choose.choice([{"limits": own | devices}] * 3 + [{"limits": devices}] * 2
                                          + [{"limits": devices, "requests": own}])

    def peak(resource):
        running = most = 0
        for item in inits + apps:
            resources = item["resources"]
            own = amount((resources["limits"] | resources.get("requests", {})).get(resource, 0))
            most = max(most, running + own)
            running += own if item["image"] != "exit" else 0
        return most

    per_node = machine.cpus // machine.numa_nodes
    cpus = max(math.ceil(peak("cpu")) + choose.choice([0, 0, 1, 2, 2, per_node]), 1)
    mebibytes = max(int(peak("memory")) // 2**20 + choose.choice([0, 256, 256, 2048, 1024 * machine.gib_per_numa]), 256)
    limits = {"cpu": f"{cpus}500m" if choose.random() < 0.1 else cpus, "memory": f"{mebibytes}Mi"}
    if machine.hugepages and choose.random() < 0.2:
        limits["hugepages-1Gi"] = choose.choice(["1Gi", "3Gi"])
    # With limits alone, the requests are the containers', and the pod is seldom Guaranteed.
    spec["resources"] = {"limits": limits} | ({"requests": limits} if choose.random() < 0.85 else {})
    spec.pop("os", None)  # The API server refuses pod-level resources on Windows.


def random_pod(choose, setup, name):
    qos = choose.choices(["Guaranteed", "Burstable", "BestEffort"], [85, 10, 5])[0]
    apps = [random_container(choose, setup, qos) for _ in range(choose.choice([1, 1, 1, 1, 2, 2, 3]))]
    roles = [{"image": "exit"}] * 2 + [{"restartPolicy": "Always"}]
    inits = [random_container(choose, setup, qos) | choose.choice(roles)
             for _ in range(choose.choice([0, 0, 0, 0, 1, 1, 2]))]
    spec = {"tolerations": random_tolerations(choose, setup)}
    if choose.random() < 0.08:
        apps[0]["ports"] = [{"containerPort": 80, "hostPort": 8080}]
    if choose.random() < 0.08:
        spec |= choose.choice([
            {"nodeSelector": {"kubernetes.io/os": "linux"}}, {"nodeSelector": {"disk": "ssd"}},
            {"os": {"name": "windows"}},
            *({"securityContext": {"sysctls": [{"name": sysctl, "value": "1"}]}}
              for sysctl in ("kernel.msgmax", "kernel/sem", "net.ipv4.tcp_syncookies"))])
    if setup.minor >= 34 and choose.random() < (0.5 if setup.gates.get(POD_LEVEL_MANAGERS) else 0.05):
        add_pod_level(choose, setup, apps, inits, spec)
    if setup.newer_fields and choose.random() < 0.08:
        apps[0] |= RESTARTS_ALL
    # A kubelet that does not check this admits the pod, and then cannot start it.
    if setup.newer_fields and setup.declares_features and choose.random() < 0.02 and "os" not in spec:
        spec |= {"hostNetwork": True, "hostUsers": False, "securityContext": {}}
        apps[0].pop("ports", None)
    return pod(name, *apps, inits=inits, **spec)
