"""What the tests share. Each is made when a test first asks for it."""
import contextlib
from pathlib import Path

import pytest

from . import kubelet
from .control_plane import ControlPlane


@pytest.fixture(scope="session")
def cluster():
    with contextlib.closing(ControlPlane(Path("/etc/kubernetes/pki"))) as cluster:
        kubelet.start(cluster)
        yield cluster


@pytest.fixture(scope="session")
def pod_with_volume(cluster):
    return kubelet.run_pod(cluster, kubelet.with_volume("with-volume"))


@pytest.fixture(scope="session")
def published():
    """The zones that each form has published for the idle node."""
    return {}


def pytest_runtest_logreport(report):
    """A run is long, so a failure shows at once."""
    if report.failed:
        print(f"\n{report.longreprtext}")
