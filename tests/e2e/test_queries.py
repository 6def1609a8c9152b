"""Bad questions, questions at the limits, and clients that do not behave."""
import contextlib
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from harness import cnr
from harness.agent import UnixConnection, cli
from harness.memory import cap, capped
from harness.pods import container, pod
from harness.wait import until_equal

MIB = 1 << 20
SMALL = json.dumps(pod("small", container("10m")))
SERVICE = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}}


@pytest.fixture
def agent(start_agent, no_kubelet):
    agent = start_agent(None, config=no_kubelet)
    agent.get("/readyz")
    return cap(agent)


def fit(agent, *arguments, stdin=None):
    return cli("fit", "--config", "/dev/null", "--socket", agent.socket, *arguments, stdin=stdin, prefix=capped())


def expect_failure(result, message):
    assert (result.returncode, result.stdout) == (2, "") and message in result.stderr


def expect_refusal(agent, body, message, query=""):
    status, answer = agent.ask("POST", "/v1/fit" + query, body)
    assert status == 400 and message in answer["message"]
    assert agent.ask("POST", "/v1/fit", SMALL)[0] == 200


def expect_refusal_by_both(agent, text, message):
    expect_refusal(agent, text, message)
    expect_failure(fit(agent, "-f", "-", stdin=text), message)


def deployment(name, replicas=1, **resources):
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": {
        "replicas": replicas, "template": {"spec": {"containers": [{"name": "app", "resources": resources}]}}}}


def test_with_no_kubelet_an_empty_node_is_assumed_and_that_is_said(agent):
    status, answer = agent.ask("POST", "/v1/fit", SMALL)
    assert (status, answer["fits"]) == (200, True)
    assert "there is no kubelet, so this assumes an empty node" in answer["caveats"][0]
    assert "there is no kubelet" in fit(agent, "-f", "-", stdin=SMALL).stdout


@pytest.mark.parametrize("resources, problem", [
    ({"limits": {"memory": "1GB"}}, 'limits.memory: "1GB" is not a quantity'),
    ({"requests": {"cpu": -1}}, "requests.cpu: must not be negative"),
    ({"requests": {"cpu": 2}, "limits": {"cpu": 1}}, "requests.cpu: 2 is above its limit of 1")])
def test_a_bad_amount_is_named_with_its_document_and_field(agent, folder, resources, problem):
    text = yaml.safe_dump_all([SERVICE, deployment("good"), deployment("bad", **resources)])
    message = f"document 3 (Deployment bad): spec.template.spec.containers[0].resources.{problem}"
    expect_refusal(agent, text, message)
    expect_failure(fit(agent, "-f", "-", stdin=text), f"standard input: {message}")
    (folder / "chart.yaml").write_text(text)
    expect_failure(fit(agent, "-f", folder / "chart.yaml"), f"{folder}/chart.yaml: {message}")


@pytest.mark.parametrize("text, message", [
    ("", "the input has no Pod"),
    (json.dumps(SERVICE), "it begins with a Service"),
    ("kind: Pod\nspec: [\n", "line 3: not valid YAML"),
    ("metadata: {name: web}", "document 1: kind")], ids=["empty", "no_workload", "cut_off", "no_kind"])
def test_input_without_a_workload_is_refused(agent, text, message):
    expect_refusal_by_both(agent, text, message)


@pytest.mark.parametrize("query, message", [
    ("?evcit", 'unknown parameter "evcit"'), ("?evict=maybe", "evict must be true or false"),
    ("?evict&priority=high", "priority must be a whole number")])
def test_bad_parameters(agent, query, message):
    expect_refusal(agent, SMALL, message, query)


@pytest.mark.parametrize("arguments, message", [
    ([], "give either -f FILE, or --cpu and --memory"),
    (["-f", "-", "--cpu", "1"], "give either -f FILE, or --cpu and --memory"),
    (["-f", "/no/such/file"], "cannot read /no/such/file"),
    (["--memory", "1GB"], '"1GB" is not a quantity'),
    (["--resource", "gpu"], '--resource: "gpu" is not of the form NAME=VALUE'),
    (["--cpu", "1", "--template", "/no/such/file"], "cannot read /no/such/file")])
def test_bad_arguments(agent, arguments, message):
    expect_failure(fit(agent, *arguments, stdin=""), message)


@pytest.mark.parametrize("method, path, allowed", [
    ("GET", "/v1/fit", "POST"), ("POST", "/v1/snapshot", "GET"), ("DELETE", "/v1/budgets", "GET")])
def test_the_wrong_method_is_told_the_right_one(agent, method, path, allowed):
    with contextlib.closing(UnixConnection(agent.socket)) as connection:
        connection.request(method, path)
        response = connection.getresponse()
        assert (response.status, response.getheader("Allow")) == (405, allowed)
        assert json.load(response) == {"message": f"{path} takes {allowed} only"}


@pytest.mark.parametrize("chunked", [False, True])
def test_the_socket_takes_a_mebibyte_and_no_more(agent, chunked):
    def ask(size):
        body = SMALL.ljust(size).encode()
        return agent.ask("POST", "/v1/fit", (body[at:at + 4096] for at in range(0, size, 4096)) if chunked else body)

    assert ask(MIB)[0] == 200
    assert ask(MIB + 1) == (413, {"message": "the body is larger than the limit of 1 MiB"})


def test_a_body_that_is_too_large_is_refused_before_it_is_sent(agent):
    with contextlib.closing(UnixConnection(agent.socket)) as connection:
        connection.request("POST", "/v1/fit", headers={"Content-Length": str(1 << 40)})
        assert connection.getresponse().status == 413


def test_the_command_takes_64_mebibytes_and_no_more(agent, folder):
    file = folder / "large.json"
    file.write_text(SMALL.ljust(64 * MIB))
    assert fit(agent, "-f", file).returncode == 0
    text = SMALL.ljust(64 * MIB + 1)
    file.write_text(text)
    expect_failure(fit(agent, "-f", file), f"{file} is larger than the limit of 64 MiB")
    file.unlink()
    expect_failure(fit(agent, "-f", "-", stdin=text), "standard input is larger than the limit of 64 MiB")


@pytest.mark.parametrize("form", [SMALL[:-1] + ', "more": LISTS}', yaml.safe_dump(json.loads(SMALL)) + "more: LISTS"],
                         ids=["json", "yaml"])
def test_nesting_may_be_100_deep_and_no_more(agent, form):
    def nested(depth):
        return form.replace("LISTS", "[" * (depth - 1) + "]" * (depth - 1))

    assert agent.ask("POST", "/v1/fit", nested(100))[0] == 200
    for depth in (101, 400_000):
        expect_refusal_by_both(agent, nested(depth), "nested deeper than the limit of 100")


def test_aliases_may_not_expand_past_the_limit(agent):
    def laughs(levels):
        return yaml.safe_dump(json.loads(SMALL)) + "a0: &a0 laugh\n" + "".join(
            f"a{level + 1}: &a{level + 1} [{', '.join([f'*a{level}'] * 10)}]\n" for level in range(levels))

    assert agent.ask("POST", "/v1/fit", laughs(2))[0] == 200
    expect_refusal(agent, laughs(12), "its aliases expand past the limit of 1 MiB")
    expect_failure(fit(agent, "-f", "-", stdin=laughs(12)), "its aliases expand past the limit of 64 MiB")


def test_the_socket_takes_10000_pods_and_the_command_more(agent):
    def pods(count):
        return yaml.safe_dump_all([deployment("a", 5000), deployment("b", count - 5000)])

    status, answer = agent.ask("POST", "/v1/fit", pods(10_000))
    assert (status, [item["wanted"] for item in answer["workloads"]]) == (200, [5000, 5000])
    expect_refusal(agent, pods(10_001), "more than the limit of 10000 pods")
    assert fit(agent, "-f", "-", stdin=pods(10_001)).returncode == 1


@pytest.fixture
def connect():
    """Opens a connection that sends `data`, and then does nothing until the test ends."""
    with contextlib.ExitStack() as stack:
        def open_one(agent, data=b""):
            client = stack.enter_context(socket.socket(socket.AF_UNIX))
            client.connect(str(agent.socket))
            client.settimeout(30)
            client.sendall(data)
            return client

        yield open_one


def post(body, cut=None):
    return f"POST /v1/fit HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n{body[:cut]}".encode()


def test_stalled_uploads_do_not_hold_up_a_large_question(agent, connect):
    large = SMALL.ljust(100_000)
    for _ in range(8):
        connect(agent, post(large, cut=50_000))
    for _ in range(20):  # Each round trip lets the agent read more of those.
        assert agent.ask("POST", "/v1/fit", SMALL)[0] == 200
    assert connect(agent, post(large)).recv(100).startswith(b"HTTP/1.1 200")


@pytest.fixture(scope="module")
def node(make_module_node):
    return make_module_node()


def expect_a_report_and_an_answer(node, agent):
    def replicas():
        return agent.ask("POST", "/v1/fit", json.dumps(pod("query", container(7))))[1]["replicas"]

    until_equal(replicas, 2)
    consumer = node.run(pod("db", container(2)))
    until_equal(lambda: cnr.allocations(node.cnr), {(0, consumer): {"cpu": "2", "memory": "100Mi"}})
    assert replicas() == 1
    assert agent.warnings == []


def test_idle_and_slow_clients_stop_neither_reports_nor_answers(emptied, start_agent, connect):
    agent = cap(start_agent(emptied).wait_until_synced())
    for _ in range(200):
        connect(agent)
    for _ in range(5):
        connect(agent, b"POST /v1/fit HTTP/1.1\r\nContent-Le")
        connect(agent, post(SMALL.ljust(MIB), cut=50_000))
        connect(agent, b"GET /v1/snapshot HTTP/1.1\r\n\r\n" * 1000)  # More answers than the socket holds unread.
    slow = connect(agent, post(SMALL, cut=-1))
    assert agent.ask("POST", "/v1/fit", SMALL)[0] == 200
    slow.sendall(SMALL[-1].encode())
    assert slow.recv(100).startswith(b"HTTP/1.1 200")
    expect_a_report_and_an_answer(emptied, agent)


def test_many_busy_clients_stop_neither_reports_nor_answers(emptied, start_agent):
    agent = cap(start_agent(emptied).wait_until_synced())
    clients = 24
    started, done = threading.Barrier(clients + 1, timeout=60), threading.Event()

    def keep_asking(number):
        name = f"client-{number}"
        body = json.dumps(pod(name, container(1))).ljust(200_000 if number % 3 == 0 else 0)
        with contextlib.closing(UnixConnection(agent.socket)) as connection:
            def ask():
                status, answer = connection.ask("POST", "/v1/fit", body)
                assert (status, answer["workloads"][0]["name"]) == (200, name)

            ask()
            started.wait()
            while not done.is_set():
                ask()

    with ThreadPoolExecutor(clients) as pool:
        results = pool.map(keep_asking, range(clients))
        try:
            started.wait()
            expect_a_report_and_an_answer(emptied, agent)
        finally:
            done.set()
            list(results)
