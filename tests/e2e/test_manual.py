"""The commands of the README and the guides run as written, and their links and JSON examples are true."""
import json
import re
import shlex

import pytest
import yaml

from harness import cnr, programs
from harness.agent import Agent
from harness.machine import write_files
from harness.pods import container, deployment, pod
from harness.reader import Reader
from harness.wait import until

PAGES = [programs.PROJECT / "README.md", *sorted((programs.PROJECT / "docs").glob("*.md"))]
OURS = re.compile(r"^(?:\$ |sudo )?(?:build/)?((?:cnr-agent|kubectl cnr) .*?)(?: +#.*| &)?$", re.MULTILINE)
# These keep running, change the cluster or need other credentials, and have tests of their own.
ONLY_PARSED = re.compile(r"cnr-agent (run|extender|prune|doctor --)")


def commands_in(page):
    return [command for block in re.findall(r"^```\w*\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
            for command in OURS.findall(block)]


@pytest.fixture(scope="module")
def node(make_module_node):
    """As docs/json.md describes it, with the agent on its usual socket."""
    node = make_module_node()
    node.run(pod("cache", container(3, "1Gi")))
    agent = Agent(node.root / "run/cnr-agent/agent.sock", node.root / "agent.log", "--kubeconfig",
                  node.cluster.kubeconfig(), "--config", "/dev/null", node=node)
    try:
        until(lambda: agent.wait_until_synced() and cnr.allocations(node.cnr), "the first report")
        node.bind(pod("db-0", container(10, "1Gi")))
        until(lambda: agent.status["admissions"]["checked"], "the rejection")
        agent.wait_until_synced()
        yield node
    finally:
        agent.stop()


@pytest.fixture(scope="module")
def shell(cluster, node):
    """Runs a line on the node, in a folder with the files that the manual speaks of."""
    reader, db = Reader(cluster), deployment("db", 2, pod("", container(2, "1Gi")))
    (reader.home / "cnr-agent").symlink_to(programs.AGENT)
    write_files(reader.home, {"db.yaml": yaml.safe_dump(db), "manifests/db.yaml": yaml.safe_dump(db),
                              "snapshots/all.json": reader.text("snapshot")})
    path = "/apis/apps/v1/namespaces/default/deployments"
    cluster.api.create(path, db)

    def run(line):
        line = re.sub(r"\bnode-\d\b", node.name, line).replace("-n shop", "-n default")
        return reader.run(*node.inside(["bash", "-c", line]))

    yield run
    cluster.api.delete(f"{path}/db")


@pytest.mark.parametrize("page", [page for page in PAGES if commands_in(page)], ids=lambda page: page.name)
def test_the_commands_run(shell, page):
    for command in commands_in(page):
        if ONLY_PARSED.match(command):
            assert "does not take --unknown;" in shell(f"{command} --unknown").stderr, command
        else:
            result = shell(command)
            # 1 is an answer too: the pod does not fit.
            assert result.returncode in (0, 1) and result.stderr == "", (command, result.stderr)
            assert result.stdout or ">" in shlex.split(command), command


def cut_like(example, real):
    """`real` without the members that the example leaves out, nor the items at the end of a list that it shortens."""
    if isinstance(example, dict) and isinstance(real, dict):
        return {name: cut_like(value, real[name]) for name, value in example.items() if name in real}
    if isinstance(example, list) and isinstance(real, list) and example:
        return [cut_like(*pair) for pair in zip(example, real)]
    return real


def test_each_json_example_is_part_of_what_its_command_prints(shell, node):
    text = (programs.PROJECT / "docs/json.md").read_text()
    examples = re.findall(r"```sh\n(.*?)\n```\n\n```json\n(.*?)```", text, re.DOTALL)
    assert len(examples) == text.count("\n## ")
    for command, shown in examples:
        example = json.loads(shown.replace("node-1", node.name))
        assert cut_like(example, json.loads(shell(command).stdout)) == example, command


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors_of(target)), (file, anchor)
    assert page.name == "README.md" or f"(docs/{page.name})" in PAGES[0].read_text()
