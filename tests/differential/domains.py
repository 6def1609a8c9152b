"""Spread constraints and pod affinity across nodes, against kube-scheduler: the nodes that pass its filters, and how
many fail for each reason, must agree. An extender hears which have passed, and refuses them all."""
import contextlib
import http.server
import json
import random
import re
import threading
from collections import Counter

from harness.agent import Agent
from harness.api import ApiError
from harness.machine import Machine
from harness.node import Node
from harness.pods import pod
from harness.reader import Reader
from harness.replicas import add_replica, remove_replica
from harness.wait import until

from . import Tally
from .scheduler import APPS, HOSTNAME, REQUIRED, sometimes

WARNED = "answers listed something as not evaluated"
NAMESPACES = {"default": {}, "blue": {"team": "a"}, "green": {"team": "b"}}
KEYS = [HOSTNAME, "zone", "zone", "rack"]
PASSED = "passed"


class Listener(http.server.ThreadingHTTPServer):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.server.passed.setdefault(request["Pod"]["metadata"]["name"], set(request["NodeNames"]))
            body = json.dumps({"NodeNames": [],
                               "FailedAndUnresolvableNodes": dict.fromkeys(request["NodeNames"], PASSED)})
            self.wfile.write(f"HTTP/1.0 200 OK\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.passed = {}
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


def random_selector(choose):
    return choose.choice([{"matchLabels": {"app": choose.choice(APPS)}}] * 8 + [
        {"matchExpressions": [{"key": "app", "operator": "NotIn", "values": APPS[:1]}]}, {}, None])


def random_term(choose):
    scope = choose.choice([{}] * 3 + [{"namespaces": ["blue", "default"]}, {"namespaceSelector": {}},
                                      {"namespaceSelector": {"matchLabels": {"team": choose.choice("ab")}}}])
    return {"labelSelector": random_selector(choose), "topologyKey": choose.choice(KEYS)} | scope


def random_rule(choose, key, labels):
    selector = choose.choice([{"matchLabels": {"app": labels["app"]}}] * 3 + [random_selector(choose)])
    rule = {"topologyKey": key, "maxSkew": choose.choice([1, 1, 1, 2]), "labelSelector": selector,
            "whenUnsatisfiable": choose.choice(["DoNotSchedule"] * 9 + ["ScheduleAnyway"])}
    if rule["whenUnsatisfiable"] == "DoNotSchedule":
        rule |= sometimes(choose, 0.25, lambda: {"minDomains": choose.choice([2, 3, 4])})
    rule |= sometimes(choose, 0.2 if selector else 0, lambda: {"matchLabelKeys": ["tier"]})
    for policy in ("nodeAffinityPolicy", "nodeTaintsPolicy"):
        rule |= sometimes(choose, 0.4, lambda: {policy: choose.choice(["Honor", "Ignore"])})
    return rule


def random_pod(choose, name):
    labels = {"app": choose.choice(APPS), "tier": choose.choice("112")}
    affinity = {}
    for kind, chance in (("podAffinity", 0.25), ("podAntiAffinity", 0.15)):
        affinity |= sometimes(choose, chance, lambda: {kind: {REQUIRED: [
            random_term(choose) for _ in range(choose.choice([1, 1, 2]))]}})
    keys = choose.sample(sorted(set(KEYS)), choose.choice([0, 1, 1, 1, 2]))
    spec = sometimes(choose, 0.25, lambda: {"nodeSelector": {"disk": "ssd"}})
    spec |= sometimes(choose, 0.4, lambda: {"tolerations": [{"operator": "Exists"}]})
    made = pod(name, {"image": "pause"}, affinity=affinity,
               topologySpreadConstraints=[random_rule(choose, key, labels) for key in keys], **spec)
    made["metadata"] |= {"labels": labels, "namespace": choose.choice(["default"] * 4 + ["blue", "green"])}
    return made


def pods_of(manifest):
    return f"/api/v1/namespaces/{manifest['metadata']['namespace']}/pods"


def schedulers_view(api, listener, manifest):
    """The nodes that pass, and how many fail for each reason."""
    name = manifest["metadata"]["name"]
    api.create(pods_of(manifest), manifest)
    condition = until(lambda: next(iter(api.get(f"{pods_of(manifest)}/{name}")["status"].get("conditions", [])), None),
                      f"the scheduler's verdict on {name}", timeout=60)
    listed = re.match(r"0/\d+ nodes are available: (.*?)\.(?: |$)", condition["message"])[1]
    reasons = Counter()
    for count, reason in (part.split(" ", 1) for part in listed.split(", ")):
        reasons[re.sub(r"taint \{.*", "taint(s)", reason)] += int(count)
    return sorted(listener.passed.get(name, ())), dict(reasons)


def our_view(answers):
    first = {node: next((item["message"] for item in answer["schedulerReasons"]), PASSED)
             for node, answer in answers.items()}
    return sorted(node for node, reason in first.items() if reason == PASSED), dict(Counter(first.values()))


def play(api, listener, reader, choose, names, count, number):
    tally, bound = Tally(), []
    for index in range(count):
        if len(bound) > choose.randint(4, 16):
            # With no kubelet, a pod that is given time stays terminating.
            api.delete(f"{bound.pop(choose.randrange(len(bound)))}?gracePeriodSeconds={choose.choice([0, 0, 0, 600])}")
        manifest = random_pod(choose, f"pod-{number}-{index}")
        answers = reader.answers(manifest)
        ours, theirs = our_view(answers), schedulers_view(api, listener, manifest)
        tally.outcomes.append("" if theirs[0] else "no node passed")
        tally.covered += [f'"{reason}"' for reason in theirs[1] if reason != PASSED]
        tally.warned += any(answer["workloads"][0]["notEvaluated"] for answer in answers.values())
        if ours != theirs:
            tally.add_difference({"pod": manifest, "agent": ours, "scheduler": theirs,
                                  "snapshot": reader.json("snapshot")}, None)
        path = f"{pods_of(manifest)}/{manifest['metadata']['name']}"
        if theirs[0]:
            # Now and then against the rules, as a change of labels may leave it. But not where a kubelet would fail it,
            # since there is none to do so.
            admitting = [name for name in names if not answers[name]["kubeletReason"]]
            node = choose.choice(theirs[0] if choose.random() < 0.7 else admitting)
            api.create(f"{path}/binding",
                       {"metadata": {"name": manifest["metadata"]["name"]}, "target": {"name": node}})
            bound.append(path)
        else:
            api.delete(f"{path}?gracePeriodSeconds=0")
    return tally


def run(cluster, number, count, labels=()):
    """`number` decides the nodes' labels and taints, and all the pods."""
    choose, api = random.Random(number), cluster.api.another()
    with contextlib.closing(Node(cluster, Machine(sockets=1))) as real, Agent.on(real) as agent:
        agent.wait_until_synced()
        node, cnr = real.object, real.cnr
    for name, of_namespace in NAMESPACES.items():
        with contextlib.suppress(ApiError):  # It is left from an earlier run, since no controller removes one.
            api.create("/api/v1/namespaces", {"metadata": {"name": name, "labels": of_namespace}})
    names = [f"replica-{index}" for index in range(7)]
    with contextlib.ExitStack() as stack:
        for name in names:
            of_node = {"zone": choose.choice("aabbc"), "rack": choose.choice("1234"),
                       "disk": choose.choice(["ssd", "hdd"])}
            taints = [{"key": "dedicated", "effect": "NoSchedule"}] if choose.random() < 0.25 else []
            add_replica(api, name, node, cnr, {key: value for key, value in of_node.items() if choose.random() < 0.9},
                        {"taints": taints})
            stack.callback(remove_replica, api, name)
        for name in NAMESPACES:
            stack.callback(api.delete, f"/api/v1/namespaces/{name}/pods?gracePeriodSeconds=0")
        listener = stack.enter_context(contextlib.closing(Listener()))
        stack.enter_context(cluster.scheduling({"extenders": [
            {"urlPrefix": f"http://127.0.0.1:{listener.server_port}", "filterVerb": "filter",
             "nodeCacheCapable": True}]}))
        return play(api, listener, Reader(cluster), choose, names, count, number)
