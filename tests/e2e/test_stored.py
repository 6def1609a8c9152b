"""What users stored with each release still opens, whole. The files in tests/stored are never edited."""
import json

import pytest
import yaml

from harness import cnr
from harness.agent import answer, cli
from harness.api import CNRS
from harness.machine import Machine
from harness.plugin import property_of
from harness.pods import GPU, container, pod
from harness.programs import PROJECT


@pytest.fixture(params=sorted((PROJECT / "tests/stored").iterdir()), ids=lambda path: path.name)
def release(request):
    return request.param


def fit(template, *containers, status=0, **spec):
    manifest = json.dumps(pod("query", *containers, **spec))
    return answer("fit", "-f", "-", "--template", template, stdin=manifest, status=status)


def test_the_settings_and_the_drop_in(release, folder):
    Machine().write(folder)
    report = answer("report", "--sysroot", folder, "--reports-dir", release / "reports.d",
                    config=release / "config.yaml")
    metadata, spec = report["metadata"], report["spec"]
    assert (metadata["name"], metadata["labels"]) == ("worker", {"example.com/row": "4"})
    assert metadata["annotations"]["example.com/owner"] == "storage"
    assert (len(spec["nodeResourceProperties"]), property_of(report, "rack")) == (1, "r12")
    assert [taint["qosLevel"] for taint in spec["taints"]] == ["reclaimed_cores"]
    assert report["status"]["resources"]["allocatable"]["example.com/fpga"] == "1"
    assert cnr.condition(report, "Cooled")["status"] == "True"
    assert list(cnr.zones(report, "FPGA")) == ["fpga0"]


def test_the_template(release):
    template = release / "template.yaml"
    wanted = container(8, "1Gi", more={"nvidia.com/gpu": 3, "hugepages-1Gi": "2Gi"})
    assert [reason["filter"] for reason in fit(template, wanted, status=1)["schedulerReasons"]] == ["TaintToleration"]
    found = fit(template, wanted, tolerations=[{"operator": "Exists"}],
                nodeSelector={"topology.kubernetes.io/zone": "a"})
    assert (found["fits"], found["replicas"], found["containers"][0]["cpus"]) == (True, 2, "1-4,65-68")


def test_the_snapshot_gives_the_cpus_that_its_kubelet_gave(release):
    snapshot = release / "snapshot.json"
    assert fit(snapshot, container(2, "1Gi"))["containers"][0]["cpus"] == "3,11"
    found = fit(snapshot, container(4, "1Gi", more={GPU: 1}))
    assert (found["containers"][0]["cpus"], found["replicas"]) == ("4-5,12-13", 1)


def test_the_snapshot_is_an_existing_node(release):
    found = answer("fit", "--cpu", "2", "--memory", "1Gi", "--existing", release / "snapshot.json")
    assert [one["containers"][0]["cpus"] for one in found["answers"]] == ["3,11"]


def test_the_agents_part_of_the_cnr_is_told_from_anothers(release, cluster, api):
    stored = yaml.safe_load((release / "cnr.yaml").read_text())
    stored["metadata"]["name"] = "stored"
    path = f"{CNRS}/stored"
    api.create(f"{CNRS}?fieldManager=cnr-agent", stored)
    try:
        api.patch(f"{path}/status?fieldManager=cnr-agent", {"status": stored["status"]})
        api.patch(f"{path}?fieldManager=theirs", {"metadata": {"labels": {"theirs": "x"}}})
        result = cli("prune", "--node-name", "stored", "--kubeconfig", cluster.kubeconfig("admin"), "--config",
                     "/dev/null")
        assert (result.returncode, result.stderr) == (0, "")
        left = api.get(path)
        assert (left["metadata"]["labels"], left["metadata"].get("annotations")) == ({"theirs": "x"}, None)
        assert not any(left.get("spec", {}).values())
        assert [field for field, value in left["status"].items() if value] == ["topologyPolicy"]
    finally:
        api.delete(path)
