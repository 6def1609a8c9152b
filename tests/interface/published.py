"""The fields of the CustomNodeResource and the NodeResourceTopology, wherever the agent shows them."""
import itertools
import json
import signal

from harness import cnr
from harness.pods import pod
from harness.wait import until

from . import hardware
from .members import members

WORDS = ("apiVersion", "kind", "topologyPolicy", "reason", "key", "effect", "qosLevel", "QoSLevel")
NAMED_BY = ("type", "name", "propertyName")


def _fields(objects):
    return members(map(_without_the_servers_metadata, objects), WORDS, NAMED_BY) | members(map(_nested, objects))


def _without_the_servers_metadata(stored):
    metadata = {key: value for key, value in stored["metadata"].items() if key in ("name", "labels", "annotations")}
    # The owner is named after the node, and a name in an array would become part of the path.
    owners = {"ownerReferences[]": owner for owner in stored["metadata"].get("ownerReferences", [])}
    return stored | {"metadata": metadata | owners}


def _nested(stored):
    """The property `topology` holds JSON as text."""
    return {"JSON in the property topology": json.loads(text)
            for item in stored.get("spec", {}).get("nodeResourceProperties", []) if item["propertyName"] == "topology"
            for text in item["propertyValues"]}


def _wait_for_cpu_use(lab):
    """It takes two samples, between which the counters have moved."""
    def measured():
        lab.advance_cpu_counters()
        stored = lab.node.cnr
        usage = stored["status"].get("nodeMetricStatus", {}).get("nodeMetric", {}).get("genericUsage", {})
        return stored if "cpu" in usage and cnr.condition(stored, "CPUPressure").get("status") == "True" else None

    return until(measured, "the CPUs' use to be published")


def _reports_of_unusual_nodes(lab):
    """Leaves the node with a gap in its NUMA ids, so it must be the last scenario."""
    sysroot = lab.folder / "report-sysroot"
    hardware.write_irregular_machine(sysroot)
    yield lab.output("report", "--sysroot", sysroot)
    yield lab.output("report")  # Without credentials, the kubelet's configuration is unconfirmed.
    for policy, scope in itertools.product(("restricted", "best-effort", "single-numa-node"), ("container", "pod")):
        config = lab.folder / f"{policy}-{scope}.json"
        config.write_text(json.dumps({"reportsDir": "none", "kubelet": {
            "overrides": {"topologyManagerPolicy": policy, "topologyManagerScope": scope}}}))
        yield lab.output("report", config=config)
    bound = pod("bound-by-katalyst", {"image": "pause"})
    bound["metadata"]["annotations"] = {"katalyst.kubewharf.io/memory_enhancement": '{"numa_binding":"true"}'}
    lab.node.run(bound)
    hardware.leave_a_gap_in_numa_ids(lab.node.root)
    yield lab.output("report", *lab.credentials())


def observe_objects(lab, agent):
    """Stops the agent, for what it writes last."""
    running = _wait_for_cpu_use(lab)
    served = agent.get("/v1/cnr")
    topology = until(lambda: lab.node.api.get(lab.node.nrt_path), "the NodeResourceTopology")
    assert agent.stop(signal.SIGTERM) == 0
    assert cnr.condition(lab.node.cnr, "AgentReady")["status"] == "False"
    return {"published/cnr": _fields([running, lab.node.cnr]), "socket/cnr": _fields([served]),
            "published/nrt": _fields([topology])}


def observe_report(lab):
    return {"output/report": _fields([lab.output("report", *lab.credentials()), *_reports_of_unusual_nodes(lab)])}
