"""The metrics, the port that serves them, and the alerts on them."""
import contextlib
import http.client
import json
import os
import re
import subprocess

import pytest
import yaml

from harness import chart, programs
from harness.agent import cli
from harness.machine import GIB
from harness.pods import GPU, container, pod
from harness.wait import until, until_equal

KIND = "CustomNodeResource"
PORT = 9464  # In the cluster's private network.


@pytest.fixture(scope="module")
def node(make_module_node):
    node = make_module_node()
    node.add_devices(GPU, {f"gpu{index}": [index // 2] for index in range(4)})
    return node


class Scrape:
    def __init__(self, agent):
        self.text = agent.get("/metrics")
        self.families = set(re.findall(r"^# TYPE cnr_agent_(\w+) ", self.text, re.MULTILINE))

    def __getitem__(self, name):
        """The values, by the labels' values with spaces between."""
        samples = re.findall(rf"^cnr_agent_{name}(?:{{(.*)}})? (\S+)$", self.text, re.MULTILINE)
        values = {" ".join(re.findall(r'="((?:[^"\\]|\\.)*)"', labels)): float(value) for labels, value in samples}
        assert len(values) == len(samples), f"{name} repeats a series"
        return values


def promtool(*arguments, stdin=None):
    result = subprocess.run([programs.promtool(), *arguments], input=stdin, capture_output=True, text=True)
    return result.returncode, result.stdout + result.stderr


def documented_metrics():
    table = (programs.PROJECT / "docs/monitoring.md").read_text().partition("\n## ")[0]
    return {name for cell in re.findall(r"^\| (`.*?) \|", table, re.MULTILINE) for name in re.findall(r"\w+", cell)}


def test_a_busy_agent_has_each_documented_metric_with_its_value(emptied, cluster, folder, start_agent):
    (folder / "reports").mkdir()
    (folder / "reports/good.yaml").write_text("metadata: {labels: {rack: r1}}")
    (folder / "reports/bad.yaml").write_text("nonsense: true")
    (folder / "token").write_text("expired")
    agent = start_agent(emptied, "--reports-dir", folder / "reports",
                        kubeconfig=cluster.kubeconfig(credentials={"tokenFile": str(folder / "token")}))
    until(lambda: Scrape(agent)["api_errors_total"].get("401") and Scrape(agent)["source_up"], "a refusal")
    refused = Scrape(agent)
    assert (refused["ready"], refused["in_sync"]) == ({"": 0}, {KIND: 0})
    assert refused["source_up"]["pods"] == 0 and "pods" not in refused["source_age_seconds"]

    (folder / "token").write_text(cluster.tokens["agent"])
    agent.wait_until_synced()
    updates = Scrape(agent)["publish_lag_seconds_count"][""]
    emptied.run(pod("db", container(2, "1Gi", {GPU: 1})))
    for _ in range(3):
        assert agent.ask("POST", "/v1/fit", json.dumps(pod("wanted", container(2))))[0] == 200

    def settled():
        scrape, status = Scrape(agent), agent.status
        assert {key: value for key, value in scrape["numa_free"].items() if "hugepages" not in key} == {
            "0 cpu": 5, "0 memory": 14 * GIB, f"0 {GPU}": 1, "1 cpu": 8, "1 memory": 16 * GIB, f"1 {GPU}": 2}
        assert scrape["admissions_total"] == {"agreed": 1, "disagreed": 0, "inconclusive": 0}
        assert (scrape["in_sync"], scrape["writes_total"]) == ({KIND: 1}, {KIND: status["cnr"]["writes"]})
        assert scrape["reporter_duration_seconds"] == pytest.approx(
            {reporter["name"]: reporter["microseconds"] / 1e6 for reporter in status["reporters"]})
        return scrape

    scrape = until(settled)
    assert promtool("check", "metrics", stdin=scrape.text) == (0, "")
    assert scrape.families == documented_metrics()
    assert scrape["build_info"] == {f"{emptied.name} {cli('version').stdout.split()[1]}": 1}
    assert scrape["ready"] == scrape["publishing"] == {"": 1}
    assert scrape["source_up"] == dict.fromkeys(("hardware", "node", "pods", "kubelet", "kubelet-config"), 1)
    assert {source for source, age in scrape["source_age_seconds"].items() if age > 0} == {"hardware", "kubelet"}
    assert scrape["source_age_seconds"].keys() == scrape["source_up"].keys()
    assert scrape["reporter_success"].items() >= {"kubelet": 1, "file:good.yaml": 1, "file:bad.yaml": 0}.items()
    assert scrape["api_errors_total"]["401"] >= refused["api_errors_total"]["401"]
    assert updates < scrape["publish_lag_seconds_count"][""] <= scrape["writes_total"][KIND]
    assert scrape["fit_duration_seconds_count"] == {"": 3} and scrape["fit_duration_seconds_bucket"]["+Inf"] == 3
    assert scrape["publish_lag_seconds_sum"][""] > 0 and scrape["fit_duration_seconds_sum"][""] > 0


def test_a_disagreement_with_the_kubelet_is_counted(emptied, start_agent):
    agent = start_agent(emptied, "--no-publish", config="kubelet: {overrides: {topologyManagerPolicy: best-effort}}")
    agent.get("/readyz")
    emptied.bind(pod("wide", container(10)))
    until_equal(lambda: Scrape(agent)["admissions_total"], {"agreed": 0, "disagreed": 1, "inconclusive": 0})
    assert Scrape(agent)["publishing"] == {"": 0}


def test_what_is_free_has_no_sample_while_the_kubelet_is_unknown(emptied, start_agent, no_kubelet):
    agent = start_agent(emptied, config=no_kubelet)
    until_equal(lambda: Scrape(agent)["source_up"].get("kubelet"), 0)
    scrape = Scrape(agent)
    assert scrape["numa_free"] == {} and "kubelet" not in scrape["source_age_seconds"]
    assert scrape["ready"] == {"": 0} and scrape["reporter_success"]["kubelet"] == 0


@pytest.mark.parametrize("names", [
    [b'a"} 1\ncnr_agent_forged{b="\\.yaml'], [b"\x1b[2J\r.yaml"], [b"\xff.yaml", b"\xfe.yaml"]],
    ids=["quotes", "controls", "not-utf-8"])
def test_a_hostile_file_name_stays_text(folder, start_agent, no_kubelet, names):
    (folder / "reports").mkdir()
    for name in names:
        (folder / "reports" / os.fsdecode(name)).write_text("metadata: {labels: {rack: r1}}")
    agent = start_agent(None, "--reports-dir", folder / "reports", "--plugin-dir", folder / "plugins",
                        config=no_kubelet)
    agent.get("/readyz")
    scrape = Scrape(agent)
    assert promtool("check", "metrics", stdin=scrape.text) == (0, "")
    assert scrape["forged"] == {}
    assert sum(reporter.startswith("file:") for reporter in scrape["reporter_success"]) == len(names)


def ask_port(method, target, body=None):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", PORT, timeout=30)) as connection:
        connection.request(method, target, body)
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_the_port_serves_metrics_and_health_and_nothing_else(emptied, start_agent):
    start_agent(emptied, "--metrics-address", f"127.0.0.1:{PORT}").wait_until_synced()
    assert ask_port("GET", "/healthz") == ask_port("GET", "/readyz") == (200, "ok\n")
    status, text = ask_port("GET", "/metrics")
    assert status == 200 and "\ncnr_agent_ready 1\n" in text
    for path in ("/", "/v1/cnr", "/v1/status", "/v1/snapshot", "/v1/budgets?namespace=default", "/metrics/../v1/cnr"):
        assert ask_port("GET", path)[0] == 404, path
    for path in ("/v1/fit", "/v1/estimate"):
        assert ask_port("POST", path, json.dumps(pod("wanted", container(2))))[0] == 404, path
    assert ask_port("POST", "/metrics", "")[0] == 405
    listening = subprocess.check_output(["ss", "-Htln", f"sport = {PORT}"], text=True)
    assert [line.split()[3] for line in listening.splitlines()] == [f"127.0.0.1:{PORT}"]


def test_a_port_that_is_taken_or_misspelt_is_a_failure(emptied, start_agent):
    start_agent(emptied, "--metrics-address", f"127.0.0.1:{PORT}").get("/readyz")
    for address, message in [(f"127.0.0.1:{PORT}", "Address already in use"), (str(PORT), "write [HOST]:PORT")]:
        agent = start_agent(emptied, "--no-publish", "--metrics-address", address)
        assert agent.child.wait(timeout=30) == 2 and message in agent.log


IN_SYNC = f'cnr_agent_in_sync{{kind="{KIND}"}}'
GOOD = {"up": "1x90", "cnr_agent_ready": "1x90", "cnr_agent_publishing": "1x90",
        'cnr_agent_source_up{source="kubelet"}': "1x90", IN_SYNC: "1x90",
        'cnr_agent_admissions_total{result="agreed"}': "0+1x90",
        'cnr_agent_admissions_total{result="inconclusive"}': "0+1x90",
        'cnr_agent_admissions_total{result="disagreed"}': "0x90",
        'cnr_agent_rejections_total{reason="TopologyAffinityError"}': "0x90"}
LASTING, PASSING = "1 0x89", "1 0 0 0 1x86"
# What differs from a good agent's series, one value a minute; and the alerts that fire, by minute.
STORIES = {
    "good": ({}, {10: []}),
    "unreachable": ({"up": LASTING}, {4: [], 10: ["CnrAgentDown"]}),
    "not-ready": ({"cnr_agent_ready": LASTING}, {4: [], 10: ["CnrAgentDown"]}),
    "restarted": ({"up": PASSING, "cnr_agent_ready": PASSING}, {3: [], 10: []}),
    "another-job": ({'up{job="database"}': LASTING}, {10: []}),
    "source-failing": ({'cnr_agent_source_up{source="kubelet"}': LASTING}, {4: [], 10: ["CnrAgentStale"]}),
    "out-of-sync": ({IN_SYNC: LASTING}, {4: [], 10: ["CnrAgentStale"]}),
    "only-watching": ({IN_SYNC: LASTING, "cnr_agent_publishing": "0x90"}, {10: []}),
    "rejecting": ({'cnr_agent_rejections_total{reason="TopologyAffinityError"}': "0x4 7x85"},
                  {3: [], 10: ["CnrKubeletRejectsPods"], 30: []}),
    "rejecting-anew": ({'cnr_agent_rejections_total{reason="OutOfcpu"}': "_x5 1x84"},
                       {3: [], 10: ["CnrKubeletRejectsPods"], 30: []}),
    "disagreed": ({'cnr_agent_admissions_total{result="disagreed"}': "0x4 1x85"},
                  {3: [], 10: ["CnrAgentDisagreesWithKubelet"], 80: []})}


def as_scraped(series):
    name, _, labels = series.rstrip("}").partition("{")
    job = "" if "job=" in labels else 'job="cnr-agent",'
    return f'{name}{{instance="node:9464",{job}{labels}}}'


@pytest.mark.parametrize("story", STORIES)
def test_the_alerts_fire_and_are_quiet(folder, story):
    changes, firing = STORIES[story]
    (folder / "test.yaml").write_text(yaml.safe_dump({"rule_files": [str(chart.CHART / "alerts.yaml")], "tests": [{
        "interval": "1m",
        "input_series": [{"series": as_scraped(series), "values": values}
                         for series, values in (GOOD | changes).items()],
        "promql_expr_test": [{
            "expr": 'count by (alertname) (ALERTS{alertstate="firing"})', "eval_time": f"{minute}m",
            "exp_samples": [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in names]}
            for minute, names in firing.items()]}]}))
    status, output = promtool("test", "rules", folder / "test.yaml")
    assert status == 0, output


def test_each_alert_has_a_story_and_uses_only_documented_metrics():
    (group,) = yaml.safe_load((chart.CHART / "alerts.yaml").read_text())["groups"]
    assert {rule["alert"] for rule in group["rules"]} == {
        name for _, firing in STORIES.values() for names in firing.values() for name in names}
    assert {name for rule in group["rules"]
            for name in re.findall(r"cnr_agent_(\w+)", rule["expr"])} <= documented_metrics()
