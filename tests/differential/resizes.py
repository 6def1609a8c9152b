"""Pods whose resize the kubelet holds back for as long as they run."""
from harness.pods import pod

TOLERATE_ALL = [{"operator": "Exists"}]


def _run(node, name, resources):
    return node.run(pod(name, {"image": "pause", "resources": resources}, tolerations=TOLERATE_ALL)).rpartition("/")[2]


def add_deferred(node, resource):
    """One pod asks for all of the resource, of which another keeps a little. Returns their UIDs by name, in the order
    in which to delete them."""
    little = {"requests": {"cpu": "100m", "memory": "64Mi"}}
    uids = {name: _run(node, name, little) for name in (f"{node.name}-growing", f"{node.name}-anchor")}
    everything = little["requests"] | {resource: node.object["status"]["allocatable"][resource]}
    assert node.resize(f"{node.name}-growing", {"requests": everything}) == "Deferred"
    return uids


def add_infeasible(node):
    """The static CPU manager lets no Guaranteed pod change its CPUs."""
    def fixed(cpu):
        return dict.fromkeys(("requests", "limits"), {"cpu": cpu, "memory": "64Mi"})

    name = f"{node.name}-stuck"
    uid = _run(node, name, fixed("100m"))
    assert node.resize(name, fixed("700m")) == "Infeasible"
    return {name: uid}
