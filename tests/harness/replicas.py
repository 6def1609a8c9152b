"""Nodes that exist only in the API server, as copies of a real one. No kubelet runs their pods."""
import copy

from .api import CNRS, NODES, PODS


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


def remove_all(api, collections=(PODS, CNRS, NODES)):
    """A page at a time, since the server gives up on a request after a minute."""
    for collection in collections:
        while api.get(f"{collection}?limit=1")["items"]:
            api.delete(f"{collection}?gracePeriodSeconds=0&limit=1000")
