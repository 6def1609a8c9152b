"""The check that keeps tests independent sees what a test leaves behind, and removes it."""
import pytest

from harness.api import CNRS
from harness.cluster import CNR_CRD, RBAC
from harness.leftovers import left_as_found
from harness.release import blank


def test_objects_that_are_left_are_named_and_removed(cluster, api):
    paths = f"{CNRS}/forgotten", f"{RBAC}/clusterrolebindings/stranger"
    with pytest.raises(AssertionError, match=f"left {paths[0]}, left {paths[1]}"), left_as_found(cluster):
        api.create(CNRS, blank(CNRS, "forgotten"))
        cluster.grant("stranger")
    assert [api.get(path) for path in paths] == [None, None]


def test_a_changed_crd_is_named_and_put_back(cluster, api):
    ours = api.get(CNR_CRD)["spec"]
    with pytest.raises(AssertionError, match="changed the CNR's CRD"), left_as_found(cluster):
        api.patch(CNR_CRD, {"spec": {"names": {"shortNames": ["other"]}}})
    assert api.get(CNR_CRD)["spec"] == ours
