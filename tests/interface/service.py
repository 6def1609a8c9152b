"""What a running agent tells about itself: routes, errors, metrics and its log, and what `doctor` says."""
import contextlib
import http.client
import json
import re

from harness.agent import UnixConnection

from .answers import FITTING
from .members import members

METRICS_PORT = 19464  # In the cluster's private network.
REQUESTS = ("GET /healthz", "GET /readyz", "GET /metrics", "GET /v1/cnr", "GET /v1/status", "GET /v1/snapshot",
            "GET /v1/budgets?namespace=default", "POST /v1/fit", "POST /v1/fit?evict", "POST /v1/fit?evict=true",
            "POST /v1/fit?evict=false", "POST /v1/fit?priority=10", "POST /v1/estimate")
BAD_REQUESTS = ("GET /no-such-route", "DELETE /v1/cnr", "POST /v1/fit?no-such-parameter", "POST /v1/fit?priority=high")


def _reply(connection, request):
    """Its status and media type, and its body."""
    method, target = request.split()
    with contextlib.closing(connection):
        connection.request(method, target, FITTING.read_text() if method == "POST" else None)
        response = connection.getresponse()
        return f"{response.status} {response.headers.get_content_type()}", response.read()


def _routes_and_errors(agent, refused):
    replies = {request: _reply(UnixConnection(agent.socket), request) for request in (*REQUESTS, *BAD_REQUESTS)}
    replies |= {f"{request}, over TCP": _reply(http.client.HTTPConnection("127.0.0.1", METRICS_PORT), request)
                for request in ("GET /healthz", "GET /readyz", "GET /metrics")}
    replies |= {f"{request}, before the sources are read": _reply(UnixConnection(refused.socket), request)
                for request in ("GET /readyz", "POST /v1/fit", "POST /v1/estimate", "GET /v1/snapshot")}
    errors = {request: json.loads(body) for request, (head, body) in replies.items()
              if head.endswith("json") and not head.startswith("200")}
    return {"socket/routes": {request: head for request, (head, _) in replies.items()},
            "socket/errors": members([errors])}


def metrics_listing(text):
    """Each metric with its type, the series that make up a histogram, and the names of all labels."""
    listing = dict(re.findall(r"^# TYPE (\w+) (\w+)$", text, re.M))
    for name, labels in re.findall(r"^(\w+)(?:\{(.*)\})? \S+$", text, re.M):
        listing.setdefault(name, "series")
        listing |= {f"{name}{{{label}}}": "label" for label in re.findall(r'(\w+)="(?:[^"\\]|\\.)*"', labels)}
    return listing


def observe(lab, agent, refused):
    """`agent` serves METRICS_PORT, the API server refuses `refused`, and both log JSON."""
    doctor = [lab.output("doctor", *lab.credentials(user), "--publish-nrt", "--socket", agent.socket, status=status)
              for user, status in (("agent", 0), ("stranger", 2))]
    doctor.append(lab.output("doctor", "--socket", agent.socket))
    return _routes_and_errors(agent, refused) | {
        "metrics": metrics_listing(agent.get("/metrics") + refused.get("/metrics")),
        "output/log": members(map(json.loads, (agent.log + refused.log).splitlines()), ["level"]),
        "output/doctor": members(doctor, ["result", "checks[].name"])}
