"""Files in the reports folder."""
import json
import os
import re
import shutil
from datetime import datetime, timedelta, timezone

import pytest
import yaml

from harness import cnr, programs
from harness.agent import cli
from harness.machine import Machine
from harness.memory import cap
from harness.plugin import property_of, published, reporter, with_property
from harness.wait import until, until_equal

# Less than the 30 s after which the agent looks again unasked, so only a change that it noticed shows.
NOTICED = 20


@pytest.fixture
def reports(folder):
    (folder / "reports").mkdir()
    return folder / "reports"


@pytest.fixture
def start(start_agent, folder, reports, no_kubelet):
    def start(node=None):
        agent = start_agent(node, "--reports-dir", reports, "--plugin-dir", folder / "plugins",
                            config="" if node else no_kubelet + "nodeName: worker")
        agent.get("/readyz")
        return cap(agent)

    return start


def put(path, content):
    """In one step, so that the agent never sees half of it."""
    partial = path.with_name(".partial")
    partial.write_text(content if isinstance(content, str) else yaml.safe_dump(content))
    partial.rename(path)


def expect(agent, name, value):
    until_equal(lambda: published(agent, name), value, timeout=NOTICED)


def health(agent):
    return cnr.condition(agent.get("/v1/cnr"), "SourcesHealthy")


def test_a_file_is_added_edited_and_removed(start, reports):
    agent = start()
    for ignored in ("notes.txt", "rack.yaml~", ".rack.yaml"):
        put(reports / ignored, with_property("ignored", "a"))
    put(reports / "rack.yml", with_property("rack", "r1"))
    (reports / "row.json").write_text(json.dumps(with_property("row", "b")))
    expect(agent, "rack", "r1")
    expect(agent, "row", "b")
    (reports / "rack.yml").write_text(yaml.safe_dump(with_property("rack", "r2")))
    expect(agent, "rack", "r2")
    (reports / "rack.yml").unlink()
    expect(agent, "rack", None)
    assert [item["name"] for item in agent.status["reporters"] if ":" in item["name"]] == ["file:row.json"]
    assert published(agent, "ignored") is None


def test_the_folder_may_come_and_go(start, reports):
    reports.rmdir()
    agent = start()
    for value in ("r1", "r2"):
        reports.mkdir()
        put(reports / "rack.yaml", with_property("rack", value))
        expect(agent, "rack", value)
        shutil.rmtree(reports)
        expect(agent, "rack", None)
    assert health(agent)["status"] == "True"


def test_a_mounted_config_map_is_followed(start, reports):
    def mount(version, **values):
        """As the kubelet does it: only the link to the folder of files changes."""
        (reports / f"..{version}").mkdir()
        for name, value in values.items():
            put(reports / f"..{version}/{name}.yaml", with_property(name, value))
        (reports / "..data_tmp").symlink_to(f"..{version}")
        (reports / "..data_tmp").rename(reports / "..data")
        linked = {path.stem for path in reports.glob("*.yaml")}
        for name in values.keys() - linked:
            (reports / f"{name}.yaml").symlink_to(f"..data/{name}.yaml")
        for name in linked - values.keys():
            (reports / f"{name}.yaml").unlink()
        shutil.rmtree(reports / f"..{version - 1}", ignore_errors=True)

    mount(1, rack="r1", row="a")
    agent = start()
    assert published(agent, "rack") == "r1"
    mount(2, rack="r2", row="a")
    expect(agent, "rack", "r2")
    mount(3, rack="r2", room="cellar")
    expect(agent, "room", "cellar")
    expect(agent, "row", None)
    until_equal(lambda: health(agent)["status"], "True")


def test_content_is_withdrawn_when_it_expires(start, reports):
    now = datetime.now(timezone(timedelta(hours=-5)))
    for name, seconds in {"past": -60, "soon": 3, "later": 3600}.items():
        put(reports / f"{name}.yaml",
            with_property(name, "a") | {"expires": (now + timedelta(seconds=seconds)).isoformat()})
    agent = start()
    assert published(agent, "past") is None
    expect(agent, "soon", None)
    assert published(agent, "later") == "a"
    assert reporter(agent, "file:soon.yaml")["note"].startswith("expired at ")
    assert health(agent)["status"] == "True"


def test_a_lifetime_runs_from_the_last_write(start, reports):
    agent = start()
    content = with_property("job", "alive") | {"ttlSeconds": 3600}
    put(reports / "job.yaml", content)
    expect(agent, "job", "alive")
    with open(reports / "job.yaml", "a") as file:
        nearly_over = datetime.now().timestamp() - 3599
        os.utime(file.fileno(), (nearly_over, nearly_over))
    expect(agent, "job", None)
    put(reports / "job.yaml", content)
    expect(agent, "job", "alive")


def test_without_a_cluster_only_the_nodes_name_can_be_selected(start, reports):
    for name, choice in {"named": {"metadata": {"name": "worker"}}, "misnamed": {"metadata": {"name": "other"}},
                         "host": {"nodeSelector": {"kubernetes.io/hostname": "worker"}},
                         "labelled": {"nodeSelector": {"disk": "ssd"}}}.items():
        put(reports / f"{name}.yaml", with_property(name, "a") | choice)
    agent = start()
    assert [name for name in ("named", "misnamed", "host", "labelled") if published(agent, name)] == ["named", "host"]
    assert reporter(agent, "file:misnamed.yaml")["note"] == "not for this node"
    assert "the labels are unknown" in reporter(agent, "file:labelled.yaml")["error"]


@pytest.mark.parametrize("content, reason", [
    ("spec: [", "line "),
    ("status: {topologyZone: [{type: Rack, name: a, children: [{type: Slot, name: b, attributes: 1}]}]}",
     "status.topologyZone[0].children[0].attributes: expected a list"),
    ("#" * (2 << 20), "larger than the limit of 1280 KiB"),
    ("metadata: {annotations: {a: " + "x" * (128 << 10) + "}}", "larger than the limit of 128 KiB"),
    ("status: {topologyZone: " + "[{type: A, name: a, children: " * 17 + "[]" + "}]" * 17 + "}", "the limit of 16"),
    ("a: &a " + "x" * (1 << 20) + "\nb: [" + "*a, " * 1000 + "]", "expand past the limit of 5 MiB"),
    ("status: {topologyZone: [{type: Numa, name: 999}]}", 'no Numa zone "999"')],
    ids=["syntax", "child", "size", "annotations", "depth", "aliases", "zone"])
def test_a_file_that_turns_bad_is_named_and_keeps_its_last_good_content(start, reports, content, reason):
    put(reports / "bad.yaml", with_property("rack", "r1"))
    agent = start()
    put(reports / "bad.yaml", content)
    put(reports / "good.yaml", with_property("row", "b"))
    expect(agent, "row", "b")
    assert health(agent)["status"] == "False"
    assert re.fullmatch(f"reporter file:bad.yaml: .*{re.escape(reason)}.*", health(agent)["message"])
    assert re.search(f"file:bad.yaml +FAILING: .*{re.escape(reason)}", cli("status", "--socket", agent.socket).stdout)
    assert published(agent, "rack") == "r1"
    put(reports / "bad.yaml", with_property("rack", "r2"))
    expect(agent, "rack", "r2")
    assert health(agent)["status"] == "True"


def test_files_past_the_256th_are_ignored(start, reports):
    for number in range(257):
        put(reports / f"{number:03}.yaml", with_property(f"p{number}", "here"))
    agent = start()
    assert "more than the limit of 256 files" in health(agent)["message"]
    assert (published(agent, "p255"), published(agent, "p256")) == ("here", None)


def test_many_large_files_neither_fill_the_memory_nor_keep_a_small_one_out(start, reports, folder):
    agent = start()
    put(folder / "large.json", json.dumps(with_property("large", "x" * 1_200_000)))
    for number in range(250):
        (reports / f"{number:03}.json").symlink_to(folder / "large.json")
    put(reports / "small.yaml", with_property("rack", "r1"))
    expect(agent, "rack", "r1")
    errors = [reporter["error"] for reporter in agent.status["reporters"] if reporter.get("error")]
    assert sum("larger than the limit of 5 MiB" in error for error in errors) == 246


def test_what_is_no_file_holds_nothing_up(start, reports):
    os.mkfifo(reports / "pipe.yaml")
    (reports / "dangling.yaml").symlink_to("nowhere")
    put(reports / "rack.yaml", with_property("rack", "r1"))
    agent = start()
    assert published(agent, "rack") == "r1"
    assert reporter(agent, "file:pipe.yaml")["error"] == "it is not a regular file"
    assert reporter(agent, "file:dangling.yaml")["error"].startswith("cannot read it")


def test_a_file_that_is_rewritten_without_pause_is_named_while_the_others_go_on(start, reports):
    agent = start()

    def flood_until(check):
        def flood():
            for index in range(100):
                put(reports / "flood.yaml", with_property("flood", str(index)))
            return check()

        until(flood)

    flood_until(lambda: "rewritten too often" in reporter(agent, "file:flood.yaml").get("error", ""))
    put(reports / "rack.yaml", with_property("rack", "r1"))
    flood_until(lambda: published(agent, "rack") == "r1")


def test_status_shows_where_reporters_disagree(start, reports):
    put(reports / "a.yaml", with_property("rack", "r1") | {"status": {"resources": {"capacity": {"cpu": 9999}}}})
    put(reports / "b.yaml", with_property("rack", "r2"))
    agent = start()
    cpus = str(os.sysconf("SC_NPROCESSORS_ONLN"))
    assert agent.status["disagreements"] == [
        {"path": "capacity[cpu]", "published": {"reporter": "hardware", "value": cpus},
         "ignored": {"reporter": "file:a.yaml", "value": "9999"}},
        {"path": "property[rack]", "published": {"reporter": "file:a.yaml", "value": "r1"},
         "ignored": {"reporter": "file:b.yaml", "value": "r2"}}]
    assert re.search(r"property\[rack\]\s+published: +r1, from file:a.yaml\s+ignored: +r2, from file:b.yaml",
                     cli("status", "--socket", agent.socket).stdout)
    (reports / "a.yaml").unlink()
    expect(agent, "rack", "r2")
    assert agent.status["disagreements"] == []


def test_report_tries_files_out(folder, reports):
    Machine().write(folder / "root")
    arguments = ["report", "--config", "/dev/null", "--sysroot", folder / "root", "--reports-dir", reports, "-ojson"]
    put(reports / "rack.yaml", with_property("rack", "r1"))
    result = cli(*arguments)
    assert (result.returncode, property_of(json.loads(result.stdout), "rack")) == (0, "r1")
    put(reports / "typo.yaml", "spec: {taint: []}")
    result = cli(*arguments)
    assert (result.returncode, property_of(json.loads(result.stdout), "rack")) == (2, "r1")
    assert "file:typo.yaml: spec.taint: unknown key" in result.stderr


def test_the_documented_example_follows_the_nodes_labels(make_node, start, reports):
    example = re.search(r"```yaml\n(.*?)```", (programs.PROJECT / "docs/reporters.md").read_text(), re.S)[1]
    put(reports / "fpga.yaml", re.sub(r"(?<=expires: )\d{4}", str(datetime.now().year + 2), example))
    put(reports / "plain.yaml", with_property("plain", "a") | {
        "nodeSelector": {"matchExpressions": [{"key": "example.com/fpga", "operator": "DoesNotExist"}]}})
    node = make_node()

    def label(value, expected):
        node.api.patch(f"/api/v1/nodes/{node.name}", {"metadata": {"labels": {"example.com/fpga": value}}})
        until_equal(lambda: [property_of(node.cnr, name) for name in ("rack", "plain")]
                    + list(cnr.zones(node.cnr, "FPGA")), expected)

    agent = start(node)
    label(None, [None, "a"])
    label("true", ["r12", None, "fpga0"])
    amounts = {"example.com/fpga": "1"}
    assert ({"type": "FPGA", "name": "fpga0", "resources": {"capacity": amounts, "allocatable": amounts}}
            in cnr.zones(node.cnr)["1"]["children"])
    assert node.cnr["spec"]["taints"] == yaml.safe_load(example)["spec"]["taints"]
    label("false", [None, None])
    assert "taints" not in node.cnr["spec"] and agent.warnings == []
