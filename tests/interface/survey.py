"""Runs all scenarios, in an order in which none disturbs the next."""
from harness.wait import until

from . import answers, commands, environment, published, service, settings, status
from . import cluster as whole_cluster
from .lab import open_lab

SUBJECTS_WITHOUT_A_CLUSTER = {"commands": commands.observe, "settings": settings.observe}


def _is_refused(agent):
    state = agent.status
    parts = [*(state.get(kind, {}) for kind in status.KINDS),
             *(source for source in state["sources"] if source["name"] in ("node", "pods"))]
    return len(parts) == 4 and all("RBAC" in part.get("error", "") for part in parts) and "kubeletConfig" in state


def observe_on_a_node(cluster, folder):
    """The listings of all other subjects."""
    options = ("--publish-nrt", "--log-format=json")
    with open_lab(cluster, folder) as lab, lab.agent(*lab.credentials("stranger"), *options) as refused:
        until(lambda: _is_refused(refused), "the API server to refuse the agent")
        with lab.agent(*lab.credentials(), *options, f"--metrics-address=127.0.0.1:{service.METRICS_PORT}") as agent:
            agent.wait_until_synced()
            listings = answers.observe(lab, agent)
            listings |= service.observe(lab, agent, refused)
            listings |= published.observe_objects(lab, agent)
        listings |= status.observe(lab, refused)
        listings |= environment.observe(lab)
        listings |= published.observe_report(lab)
        with lab.agent(*lab.credentials()) as agent:
            agent.wait_until_synced()
            return listings | whole_cluster.observe(lab)
