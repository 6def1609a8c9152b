"""Nodes that exist only in the API server, as copies of a real one. No kubelet runs their pods."""
import copy

from .api import CNRS, NODES


def add_replica(api, name, node, cnr, labels=None, spec=None):
    """`node` and `cnr` are the real node's objects. Without a `cnr`, the copy has none."""
    labels = node["metadata"]["labels"] | {"kubernetes.io/hostname": name} | (labels or {})
    api.create(NODES, {"metadata": {"name": name, "labels": labels}, "spec": spec or {}, "status": node["status"]})
    if cnr:
        stored = api.create(CNRS, {key: copy.deepcopy(cnr[key]) for key in ("apiVersion", "kind", "spec")}
                            | {"metadata": {"name": name}})
        api.request("PUT", f"{CNRS}/{name}/status", stored | {"status": cnr["status"]})


def remove_replica(api, name):
    for collection in (CNRS, NODES):
        api.delete(f"{collection}/{name}")
