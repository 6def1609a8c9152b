"""The JSON of `fit`, `estimate`, `snapshot` and `template`, from the command line and from the socket."""
import contextlib
import http.server
import json
import socketserver
import threading

import yaml

from harness.machine import Machine, write_files

from . import hardware
from .inputs import INPUTS
from .members import members

WORDS = ("kind", "role", "qosClass", "filter", "kubeletReason")
FITTING, REJECTED, SNAPSHOT = (INPUTS / name for name in ("fitting.yaml", "rejected.yaml", "snapshot.yaml"))


@contextlib.contextmanager
def _stand_in_agent(socket, snapshot):
    """`snapshot` reads an agent's answer and writes it anew, so this makes it write members that are rare."""
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(snapshot).encode())

        def log_message(self, *_):
            pass

    with socketserver.UnixStreamServer(str(socket), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield
        finally:
            server.shutdown()


def _templates(lab, agent):
    hardware.write_irregular_machine(lab.folder / "irregular")
    unusual = lab.folder / "unusual"
    Machine(adjacent_threads=True, caches_per_numa=2).write(unusual)
    write_files(unusual / hardware.NODES, {"node0/distance": "10 17", "node1/distance": "17 10"})
    return [lab.output("template", "--sockets=2", "--cores-per-numa=4", "--memory=32Gi", "--price=1.5",
                       "--hugepages=2Mi=8", "--device=example.com/gpu=2", "--disk=100Gi", "--label=tier=low",
                       "--taint=example.com/dear=very:PreferNoSchedule"),
            lab.output("template", "--sysroot", lab.folder / "irregular"),
            lab.output("template", "--sysroot", unusual),
            lab.output("template", "--snapshot", SNAPSHOT),
            lab.output("template", "--socket", agent.socket)]


def _snapshots(lab, agent):
    socket = lab.folder / "stand-in.sock"
    with _stand_in_agent(socket, yaml.safe_load(SNAPSHOT.read_text())):
        return [lab.output("snapshot", "--socket", path) for path in (agent.socket, socket)]


def _from_commands(lab, agent):
    templates = _templates(lab, agent)
    priced = lab.folder / "priced.json"
    priced.write_text(json.dumps(templates[0]))
    closed = lab.folder / "closed.json"
    closed.write_text(json.dumps(templates[0] | {"taints": [{"key": "example.com/closed", "effect": "NoSchedule"}]}))
    nodes = [("--socket", agent.socket), ("--template", priced), ("--template", SNAPSHOT)]
    several = ("--template", priced, "--template", closed, "--template", SNAPSHOT)
    evict = ("--evict", "--priority=10")
    return {
        "output/template": templates,
        "output/snapshot": _snapshots(lab, agent),
        "output/fit": [*(lab.output("fit", "-f", FITTING, *node) for node in nodes[:2]),
                       *(lab.output("fit", "-f", REJECTED, *evict, *node, status=1) for node in nodes)],
        "output/fit-several": [lab.output("fit", "-f", FITTING, *several),
                               lab.output("fit", "-f", REJECTED, *evict, *several, status=1)],
        "output/estimate": [*(lab.output("estimate", "-f", FITTING, *node) for node in nodes[:2]),
                            *(lab.output("estimate", "-f", REJECTED, *node, status=1) for node in nodes)],
        "output/estimate-several": [lab.output("estimate", "-f", FITTING, *several),
                                    lab.output("estimate", "-f", REJECTED, *several, status=1)]}


def _from_socket(agent):
    def post(target):
        replies = [agent.ask("POST", target, manifests.read_text()) for manifests in (FITTING, REJECTED)]
        assert [status for status, _ in replies] == [200, 200], replies
        return [body for _, body in replies]

    return {"socket/fit": post("/v1/fit?evict=true&priority=10"), "socket/estimate": post("/v1/estimate"),
            "socket/snapshot": [agent.get("/v1/snapshot")],
            "socket/budgets": [agent.get("/v1/budgets?namespace=default")]}


def observe(lab, agent):
    return {subject: members(documents, WORDS)
            for subject, documents in (_from_commands(lab, agent) | _from_socket(agent)).items()}
