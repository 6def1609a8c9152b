"""Keeps the tests that share a cluster independent of each other: each must leave it as it found it."""
import contextlib

from .api import CNRS, CRDS, NODES, PODS
from .cluster import CNR_CRD, RBAC
from .dra import CLAIMS, CLASSES, SLICES
from .nrt import NRTS

ADMISSION = "/apis/admissionregistration.k8s.io/v1"
# Each kind of object that tests or the chart make. Helm keeps its releases in secrets.
COLLECTIONS = (
    PODS, CNRS, NRTS, NODES, CRDS, CLAIMS, CLASSES, SLICES, f"{RBAC}/clusterroles", f"{RBAC}/clusterrolebindings",
    f"{ADMISSION}/validatingadmissionpolicies", f"{ADMISSION}/validatingadmissionpolicybindings",
    "/apis/apps/v1/namespaces/default/daemonsets", "/apis/policy/v1/namespaces/default/poddisruptionbudgets",
    *(f"/api/v1/namespaces/default/{kind}" for kind in ("secrets", "configmaps", "serviceaccounts")))
NOT_BUILT_IN = "labelSelector=!kubernetes.io/bootstrapping"


def _paths(api):
    """Without a node's pods, CNR and NodeResourceTopology, which are the business of whoever made the node."""
    listed = {collection: (api.get(f"{collection}?{NOT_BUILT_IN}") or {}).get("items", [])
              for collection in COLLECTIONS}
    nodes = {node["metadata"]["name"] for node in listed[NODES]}

    def is_of_a_node(collection, item):
        if collection == PODS:
            return item["spec"].get("nodeName") in nodes
        return collection in (CNRS, NRTS) and item["metadata"]["name"] in nodes

    return {f"{collection}/{item['metadata']['name']}" for collection, items in listed.items() for item in items
            if not is_of_a_node(collection, item)}


def _cnr_definition(api):
    return (api.get(CNR_CRD) or {}).get("spec")


@contextlib.contextmanager
def left_as_found(cluster):
    """Fails if objects were left or removed, or the CRD changed. It tidies up first, so that no later test fails."""
    api = cluster.api
    paths_before, definition_before = _paths(api), _cnr_definition(api)
    yield
    paths_after = _paths(api)
    faults = [f"left {path}" for path in sorted(paths_after - paths_before)]
    faults += [f"removed {path}" for path in sorted(paths_before - paths_after)]
    for path in paths_after - paths_before:
        api.delete(f"{path}?gracePeriodSeconds=0")
    if _cnr_definition(api) != definition_before:
        faults.append("changed the CNR's CRD")
        cluster.install_crd()
    assert not faults, f"the cluster is not as it was found: {', '.join(faults)}"
