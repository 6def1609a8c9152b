"""Random nodes and pods for the kubelet. `choose` is a random.Random."""
from dataclasses import dataclass

from harness.machine import Machine
from harness.pods import GPU, VF, pod

POLICIES = ("single-numa-node", "restricted", "best-effort", "none")
TAINT = {"key": "example.com/drain", "effect": "NoExecute"}


@dataclass
class Setup:
    machine: Machine
    config: dict
    devices: dict
    tainted: bool
    minor: int


def random_machine(choose):
    sockets, numa = choose.choice([(1, 1), (1, 2), (2, 1), (2, 1), (2, 2), (2, 2), (1, 4), (4, 1), (2, 3), (2, 4)])
    cores = choose.choice([2, 4, 4, 6, 8] if sockets * numa <= 4 else [2, 4])
    return Machine(sockets, numa, cores, threads=choose.choice([1, 2, 2, 2, 4]), gib_per_numa=choose.choice([8, 16]),
                   hugepages=choose.choice([{}, {"1Gi": 2}, {"1Gi": 3, "2Mi": 256}]),
                   caches_per_numa=choose.choice([1, 2]), adjacent_threads=choose.random() < 0.3)


def cpu_settings(choose, machine, minor):
    if choose.random() < 0.08:
        return {"kubeReserved": {"memory": "924Mi", "cpu": "500m"}}
    # Those that are GA or beta in that release.
    placement = [None, None] + ["distribute-cpus-across-numa"] * (minor >= 33)
    placement += ["prefer-align-cpus-by-uncorecache"] * (minor >= 34)
    options = [choose.choice(placement), choose.random() < 0.3 and "full-pcpus-only",
               minor >= 33 and choose.random() < 0.2 and "strict-cpu-reservation"]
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


def random_setup(choose, index, minor):
    machine = random_machine(choose)
    if machine.numa_nodes > 6:
        machine.hugepages = {}
    config = {"topologyManagerPolicy": POLICIES[index % 4], "topologyManagerScope": choose.choice(["container", "pod"]),
              "kubeReserved": {"memory": "924Mi"}, "evictionHard": {"memory.available": "100Mi"},
              "maxPods": choose.choice([12, 110]), "allowedUnsafeSysctls": ["kernel.msg*"]}
    config |= cpu_settings(choose, machine, minor)
    if choose.random() < 0.75:
        config |= {"memoryManagerPolicy": "Static", "reservedMemory": [
            {"numaNode": choose.randrange(machine.numa_nodes), "limits": {"memory": "1Gi"}}]}
    if choose.random() < 0.4:
        config["topologyManagerPolicyOptions"] = {"prefer-closest-numa-nodes": "true"}
    return Setup(machine, config, random_devices(choose, machine), choose.random() < 0.2, minor)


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


def random_pod(choose, setup, name):
    qos = choose.choices(["Guaranteed", "Burstable", "BestEffort"], [85, 10, 5])[0]
    apps = [random_container(choose, setup, qos) for _ in range(choose.choice([1, 1, 1, 1, 2, 2, 3]))]
    roles = [{"image": "exit"}] * 2 + [{"restartPolicy": "Always"}]
    inits = [random_container(choose, setup, qos) | choose.choice(roles)
             for _ in range(choose.choice([0, 0, 0, 0, 1, 1, 2]))]
    spec = {"tolerations": [TAINT | {"operator": "Exists"}]} if choose.random() < 0.9 else {}
    if choose.random() < 0.08:
        apps[0]["ports"] = [{"containerPort": 80, "hostPort": 8080}]
    if choose.random() < 0.08:
        spec |= choose.choice([
            {"nodeSelector": {"kubernetes.io/os": "linux"}}, {"nodeSelector": {"disk": "ssd"}},
            {"os": {"name": "windows"}},
            *({"securityContext": {"sysctls": [{"name": sysctl, "value": "1"}]}}
              for sysctl in ("kernel.msgmax", "kernel/sem", "net.ipv4.tcp_syncookies"))])
    if choose.random() < 0.04:
        apps = [{"image": "pause"}]
        inits = []
        spec.pop("os", None)  # The API server refuses pod-level resources on Windows.
        spec["resources"] = {"limits": {"cpu": choose.choice([1, 2, setup.machine.cpus]), "memory": "1Gi"}}
    return pod(name, *apps, inits=inits, **spec)
