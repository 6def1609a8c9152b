"""The JSON of the commands that ask the whole cluster, and the extender's metrics."""
import json

from harness.agent import cli
from harness.api import EVENTS, PODS
from harness.pods import container, pod
from harness.scheduling import Extender, stopping
from harness.wait import until

from .answers import FITTING, REJECTED, SNAPSHOT, WORDS
from .members import members
from .service import metrics_listing


def _answers(node):
    def output(*arguments):
        result = cli(*arguments, "--kubeconfig", node.cluster.kubeconfig("admin"), "-o", "json")
        assert result.returncode in (0, 1), f"{arguments} ended with {result.returncode}: {result.stderr}"
        return json.loads(result.stdout)

    until(lambda: any(item.get("explanation") for item in output("why", "rejected")["rejections"]), "the Event")
    return {
        "output/nodes": [output("nodes"), output("nodes", node.name)],
        "output/why": [output("why", name) for name in ("db", "waiting", "rejected")],
        "output/fit-cluster": [output("fit", "--cluster", *words) for words in (
            ("-f", FITTING), ("-f", FITTING, "--policy=none"), ("-f", REJECTED, "--evict", "--priority=10"))],
        "output/estimate-cluster": [output("estimate", "--cluster", *words) for words in (
            ("-f", FITTING, "--replicas=9"), ("-f", REJECTED), ("--drain", node.name), ("--spare=1",),
            ("-f", FITTING, "--replicas=9", "--template", SNAPSHOT))]}


def observe(lab):
    node, too_wide = lab.node, container(2, "20Gi")
    node.bind(pod("rejected", too_wide))
    node.cluster.api.create(PODS, pod("waiting", too_wide))
    try:
        listings = {subject: members(documents, (*WORDS, "conclusion", "of"))
                    for subject, documents in _answers(node).items()}
    finally:
        for name in ("rejected", "waiting"):
            node.cluster.api.delete(f"{PODS}/{name}")
        node.cluster.api.delete(f"{EVENTS}?fieldSelector=source=cnr-agent")
    with stopping(Extender(node.cluster)) as extender:
        return listings | {"extender-metrics": metrics_listing(extender.wait_for("/readyz").ask("GET", "/metrics")[1])}
