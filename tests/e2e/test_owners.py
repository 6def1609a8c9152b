"""Where the API server enforces owners' permissions, as OpenShift's does."""
import pytest

from harness import cnr
from harness.api import CNRS
from harness.nrt import NRTS, nrt_crd_installed
from harness.release import blank
from harness.wait import until


@pytest.fixture(scope="module", autouse=True)
def enforcing(cluster):
    def restart():
        cluster.apiserver.stop()
        cluster.apiserver.start()
        cluster.wait_until_ready()

    cluster.apiserver.command.append("--enable-admission-plugins=OwnerReferencesPermissionEnforcement")
    restart()
    with nrt_crd_installed(cluster.api):
        yield
    cluster.apiserver.command.pop()
    restart()


@pytest.mark.parametrize("adopted", [False, True], ids=["new", "another's"])
def test_both_objects_are_published_with_the_plain_role(make_node, api, start_agent, adopted):
    node = make_node()
    for collection in (CNRS, NRTS) if adopted else ():
        api.create(collection, blank(collection, node.name))
    agent = start_agent(node, "--publish-nrt").wait_until_synced()
    until(lambda: agent.status["nrt"]["inSync"], "the NodeResourceTopology")
    stored, nrt = node.cnr, api.get(node.nrt_path)
    assert (len(cnr.zones(stored)), len(nrt["zones"]), bool(stored["spec"]), agent.warnings) == (2, 2, True, [])
    assert ["ownerReferences" in each["metadata"] for each in (stored, nrt)] == [not adopted] * 2
