import contextlib
import itertools
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from harness.agent import Agent
from harness.cluster import Cluster, leave_host_network, why_no_namespaces
from harness.leftovers import left_as_found
from harness.node import Node

_numbers = itertools.count()


# The variable that names the folder which the tests of each marker need.
OUTSIDE = {"outside_data": "CNR_TEST_DATA", "outside_programs": "CNR_TEST_PROGRAMS"}


def _unset_variables(item):
    return [name for marker, name in OUTSIDE.items() if item.get_closest_marker(marker) and not os.environ.get(name)]


def pytest_runtest_setup(item):
    for name in _unset_variables(item):
        pytest.skip(f"{name} names no folder; see docs/development.md")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI") and not _unset_variables(item):
        report.outcome, report.longrepr = "failed", f"a skip is a failure in CI: {report.longrepr[-1]}"


def _roomy_memory_folder():
    """The simulated machines are a hundred thousand small files, which a slow disk takes minutes to remove."""
    stats = os.statvfs("/dev/shm")
    usable = stats.f_bavail * stats.f_frsize >= 4 << 30 and not stats.f_flag & os.ST_NOEXEC
    return "/dev/shm" if usable else None


@pytest.fixture(scope="session")
def scratch(request):
    """Short, unlike pytest's own folders, since it holds sockets. It is kept after a failure, for its logs."""
    folder = Path(tempfile.mkdtemp(prefix="cnr-", dir=_roomy_memory_folder()))
    yield folder
    if not request.session.testsfailed:
        shutil.rmtree(folder)


@pytest.fixture
def folder(scratch):
    return Path(tempfile.mkdtemp(dir=scratch))


@pytest.fixture
def data(request):
    assert request.node.get_closest_marker("outside_data"), "mark this test with outside_data, or CI will not run it"
    return Path(os.environ["CNR_TEST_DATA"])


@pytest.fixture(scope="session")
def control_plane(scratch):
    if reason := why_no_namespaces():
        pytest.skip(reason)
    leave_host_network()
    cluster = Cluster(scratch)
    yield cluster
    cluster.close()


@pytest.fixture(scope="module")
def cluster(control_plane):
    """One for all tests. A module's fixtures must leave it as they found it."""
    with left_as_found(control_plane):
        yield control_plane


@pytest.fixture(autouse=True)
def cluster_left_as_found(request):
    """And so must each test."""
    uses_cluster = "cluster" in request.fixturenames
    with left_as_found(request.getfixturevalue("cluster")) if uses_cluster else contextlib.nullcontext():
        yield


@pytest.fixture
def api(cluster):
    return cluster.api


def _node_factory(cluster):
    nodes = []

    def make(*arguments, **options):
        nodes.append(Node(cluster, *arguments, **options))
        return nodes[-1]

    yield make
    for node in nodes:
        node.close()


@pytest.fixture
def make_node(cluster):
    yield from _node_factory(cluster)


@pytest.fixture(scope="module")
def make_module_node(cluster):
    yield from _node_factory(cluster)


@pytest.fixture
def start_agent(folder):
    """On a node it has that cluster's credentials, unless `kubeconfig` is given or False."""
    agents = []

    def start(node, *arguments, kubeconfig=None, socket=None, config=None, prefix=(), **environment):
        number = next(_numbers)
        if node and kubeconfig is not False:
            arguments += ("--kubeconfig", kubeconfig or node.cluster.kubeconfig())
        (folder / f"{number}.yaml").write_text(config or "")
        agents.append(Agent(socket or folder / f"{number}/agent.sock", folder / f"{number}.log", *arguments,
                            "--config", folder / f"{number}.yaml", node=node, prefix=prefix, **environment))
        return agents[-1]

    yield start
    for agent in agents:
        agent.stop()
        print(agent.log)


@pytest.fixture
def no_kubelet(folder):
    """Settings under which a kubelet on the host, if there is one, is not found."""
    return f"kubelet: {{rootDir: {folder}/no-kubelet}}\n"


@pytest.fixture
def emptied(node):
    """The module's node, without pods or a CNR afterwards. Ask for it before `start_agent`."""
    yield node
    node.delete(*(pod["metadata"]["name"] for pod in node.pods()))
    node.api.delete(node.cnr_path)
