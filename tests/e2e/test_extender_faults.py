"""The same bursts while something breaks."""
import contextlib
import itertools
import threading

import pytest

from differential import bursts
from harness.api import PODS
from harness.pods import pod
from harness.proxy import Proxy
from harness.scheduling import LEASE, Extender, Scheduler, our_scheduler, stopping
from harness.wait import until

QUICK_ELECTION = {"leaderElection": {"leaderElect": True, "resourceName": "cnr-scheduler", "leaseDuration": "4s",
                                     "renewDeadline": "3s", "retryPeriod": "500ms"}}


@pytest.fixture
def lab(cluster):
    """Under single-numa-node, where most can go wrong."""
    with contextlib.ExitStack() as stack:
        lab = bursts.Lab(cluster, 0, stack)
        yield lab
        assert lab.tally.differences == []
        assert any(member.node.pods() for member in lab.members)


@pytest.fixture
def proxy(cluster):
    with contextlib.closing(Proxy(cluster)) as proxy:
        yield proxy


def is_bind(exchange):
    return exchange.path.endswith("/binding")


@pytest.mark.parametrize("carried_out", [True, False])
def test_the_extender_is_killed_in_the_middle_of_a_bind(cluster, lab, proxy, carried_out):
    binds, killed = itertools.count(1), threading.Event()

    def kill_at_the_third(exchange):
        if not is_bind(exchange) or next(binds) != 3:
            return exchange.forward()
        if carried_out:
            exchange.ask_server().read()
        extender.stop()
        killed.set()
        exchange.cut()

    def start_again():
        assert killed.wait(60)
        extender.start()

    with our_scheduler(cluster, kubeconfig=proxy.kubeconfig("admin")) as extender, proxy.ruled_by(kill_at_the_third):
        lab.burst(start_again)
        lab.burst()


def test_the_api_server_answers_429_and_500_and_loses_answers(cluster, lab, proxy):
    faults = itertools.cycle([429, 500, None, "lost", None, None])

    def now_and_then(exchange):
        fault = next(faults)
        if fault == "lost" and is_bind(exchange):
            exchange.ask_server().read()
            exchange.refuse(500)
        elif fault in (429, 500):
            exchange.refuse(fault, retry_after=1 if fault == 429 else None)
        else:
            exchange.forward()

    with our_scheduler(cluster, kubeconfig=proxy.kubeconfig("admin")) as extender, proxy.ruled_by(now_and_then):
        lab.burst()
        lab.burst(proxy.end_watches)
        assert extender.metric('api_errors_total{code="429"}') and extender.metric('api_errors_total{code="500"}')


def test_the_leader_changes(cluster, api, lab):
    def replica(stack):
        extender = stack.enter_context(stopping(Extender(cluster))).wait_for("/readyz")
        return extender, stack.enter_context(stopping(Scheduler(cluster, extender, changes=QUICK_ELECTION)))

    def kill_the_first():
        until(lambda: first[0].metric('binds_total{result="bound"}'), "the first to bind")
        for process in first:
            process.stop()

    with contextlib.ExitStack() as stack:
        stack.callback(api.delete, LEASE)
        first = replica(stack)
        until(lambda: api.get(LEASE), "a leader")
        second, _ = replica(stack)
        lab.burst(kill_the_first)
        lab.burst()
        assert second.metric('binds_total{result="bound"}')


def test_the_agents_are_killed_and_return(cluster, lab):
    def restart():
        for member in lab.members:
            member.agent.stop()
            member.agent.start()
        for member in lab.members:
            member.agent.get("/readyz")

    with our_scheduler(cluster):
        lab.burst(restart)
        lab.burst(restart)


def test_a_kubelet_is_killed_and_returns(cluster, lab):
    member = lab.members[0]

    def restart():
        member.node.stop_kubelet()
        member.node.start_kubelet()
        member.agent.get("/readyz")

    with our_scheduler(cluster):
        lab.burst()
        lab.burst(restart)


def test_the_default_scheduler_binds_unpinned_pods_to_the_same_nodes(cluster, api, lab):
    numbers = itertools.count()

    def send_others():
        for _ in range(3):
            small = {"image": "pause", "resources": {"requests": {"memory": "10Mi"}}}
            api.create(PODS, pod(f"other-{next(numbers)}", small))

    with our_scheduler(cluster), cluster.scheduling():
        lab.burst(send_others)
        lab.burst(send_others)
        others = [item for item in api.get(PODS)["items"] if item["metadata"]["name"].startswith("other-")]
        assert {item["status"]["phase"] for item in others} == {"Running"}
