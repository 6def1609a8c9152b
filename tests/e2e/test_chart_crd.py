"""The chart installs the CRD where there is none, and never changes or removes one."""
import pytest
import yaml

from harness import chart
from harness.api import CNRS
from harness.cluster import CNR_CRD, RBAC
from harness.release import RELEASE, blank, helm, installed
from harness.wait import until


@pytest.fixture
def our_crd_afterwards(cluster):
    yield
    cluster.install_crd()


def test_the_crd_comes_with_the_chart_and_stays_with_its_objects(our_crd_afterwards, cluster, api):
    ours = api.get(CNR_CRD)["spec"]
    cluster.remove_crd()
    with installed(cluster, {"crd": False}):
        assert api.get(CNR_CRD) is None
    with installed(cluster, {}):
        assert api.get(CNR_CRD)["spec"] == ours
        until(lambda: api.get(CNRS), "the CRD")
        api.create(CNRS, blank(CNRS, "kept"))
        helm(cluster, "upgrade", RELEASE, chart.CHART)
        helm(cluster, "rollback", RELEASE)
    assert api.get(f"{RBAC}/clusterroles/{RELEASE}") is None
    assert "deletionTimestamp" not in api.get(CNR_CRD)["metadata"] and api.get(f"{CNRS}/kept")


def expect_it_left_alone(cluster, definition):
    api = cluster.api
    cluster.install_crd(definition)
    before = api.get(CNR_CRD)
    with installed(cluster, {}):
        assert api.get(CNR_CRD) == before
    assert api.get(CNR_CRD) == before


def test_a_crd_that_is_already_there_is_left_alone(our_crd_afterwards, cluster):
    anothers = yaml.safe_load((chart.PACKAGING / "crd.yaml").read_text())
    anothers["spec"]["names"]["shortNames"] = ["anothers"]
    expect_it_left_alone(cluster, anothers)


@pytest.mark.outside_data
def test_katalysts_crd_is_left_alone(data, our_crd_afterwards, cluster):
    expect_it_left_alone(cluster, yaml.safe_load((data / "crds/cnr-2026.yaml").read_text()))
