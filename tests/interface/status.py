"""The agent's status in each of its modes, and in each kind of trouble."""
import shutil

from harness.wait import until

from .inputs import INPUTS
from .members import members

WORDS = ("mode", "sources[].name", "reporters[].name")
KINDS = ("cnr", "nrt")


def _provoke_repairs_until_named(lab, agent):
    def named(kind, path, change):
        lab.node.api.patch(f"{path}?fieldManager=rival", change)
        return agent.status[kind].get("rival")

    until(lambda: named("cnr", f"{lab.node.cnr_path}/status", {"status": {"topologyPolicy": "None"}}), "a rival")
    until(lambda: named("nrt", lab.node.nrt_path, {"topologyPolicies": ["None"]}), "a rival")


def _add_what_the_agent_lacks(lab):
    """With these, each object has a value that only it has, lacks one that the agent has, and differs in a third."""
    api = lab.node.api
    api.patch(f"{lab.node.cnr_path}/status", {"status": {
        "topologyPolicy": "None", "resources": {"capacity": {"cpu": None, "example.com/theirs": "1"}}}})
    api.patch(lab.node.nrt_path, {"topologyPolicies": ["None"], "zones": [{"name": "theirs", "type": "Node"}]})


def observe(lab, refused):
    """No other agent may be publishing. The API server refuses `refused`."""
    served, printed = [], []

    def look_at(agent):
        served.append(agent.status)
        printed.append(lab.output("status", "--socket", agent.socket))

    look_at(refused)
    reports = shutil.copytree(INPUTS / "reports.d", lab.folder / "reports-with-a-fault")
    (reports / "40-broken.yaml").write_text("noSuchSection: true")
    with lab.agent("--reports-dir", reports) as standalone:
        standalone.get("/readyz")
        look_at(standalone)
    _add_what_the_agent_lacks(lab)
    with lab.agent(*lab.credentials(), "--publish-nrt", "--no-publish") as trial:
        trial.get("/readyz")
        until(lambda: all(trial.status[kind]["differences"] for kind in KINDS), "the differences")
        look_at(trial)
    with lab.agent(*lab.credentials(), "--publish-nrt") as contested:
        contested.wait_until_synced()
        until(lambda: contested.status["nrt"]["inSync"], "the NodeResourceTopology")
        _provoke_repairs_until_named(lab, contested)
        look_at(contested)
    return {"socket/status": members(served, WORDS), "output/status": members(printed, WORDS)}
