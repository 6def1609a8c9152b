"""The commands and the socket, with no cluster."""
import contextlib
import json
import os
import signal
import socket
import stat
import subprocess

import pytest
import yaml

from harness import cnr, programs
from harness.agent import UnixConnection, cli
from harness.machine import Machine


@pytest.fixture
def config(folder, no_kubelet):
    (folder / "config.yaml").write_text(no_kubelet)
    return folder / "config.yaml"


@pytest.fixture
def agent(start_agent, no_kubelet):
    agent = start_agent(None, config=no_kubelet)
    agent.get("/readyz")
    return agent


def test_report_counts_every_cpu_even_when_confined_to_one(config):
    report = cli("report", "--config", config, "-o", "json", prefix=["taskset", "-c", min(os.sched_getaffinity(0))])
    assert json.loads(report.stdout)["status"]["resources"]["capacity"]["cpu"] == str(os.sysconf("SC_NPROCESSORS_ONLN"))


def test_the_three_formats(config, folder):
    Machine(hugepages={"1Gi": 2}).write(folder / "root")
    arguments = ["report", "--config", config, "--sysroot", folder / "root", "--node-name", "n1"]
    report = {form: cli(*arguments, "-o", form).stdout for form in ("json", "yaml", "tree")}
    assert yaml.safe_load(report["yaml"]) == json.loads(report["json"])
    assert report["tree"].splitlines()[:4] == [
        "n1  cpu 16, hugepages-1Gi 4Gi, memory 28Gi/32Gi",
        "├─ Socket 0  (CPUs 0-3,8-11)",
        "│  └─ Numa 0  cpu 8, hugepages-1Gi 2Gi, memory 14Gi/16Gi  (cores 4; CPUs 0-3,8-11; distances 10,32)",
        "│     └─ L3CacheGroup 0  cpu 8  (CPUs 0-3,8-11)"]


def test_a_kubelet_that_cannot_be_read_is_a_failure_and_not_an_empty_node(config, folder):
    (folder / "no-kubelet/pod-resources").mkdir(parents=True)
    result = cli("report", "--config", config, "-o", "json")
    assert result.returncode == 2 and "cannot ask the kubelet" in result.stderr
    assert all(zone["resources"]["allocatable"] == {} for zone in cnr.zones(json.loads(result.stdout)).values())


@pytest.mark.parametrize("arguments, message", [
    (["frobnicate"], "frobnicate"),
    (["report", "-o", "xml"], '"xml" is not one of tree, yaml, json'),
    (["report", "--sysroot", "/no/such/root"], "/no/such/root/sys/devices/system/cpu"),
    (["report", "--config", "/no/such/file"], "cannot read /no/such/file"),
    (["run", "--node-name", "a,b\x1b"], '"a,b\\x1b" cannot be a node\'s name'),
    (["run", "--kubeconfig", "/no/such/file", "--socket", "/no/such/s"], "cannot read /no/such/file"),
    (["run", "--socket", "/" + "x" * 200], "longer than 107 bytes"),
    (["status", "--socket", "/no/such/socket"], "cannot ask the agent at /no/such/socket")])
def test_bad_arguments(arguments, message):
    result = cli(*arguments)
    assert (result.returncode, result.stdout) == (2, "") and message in result.stderr


def test_an_unknown_setting_is_named_with_its_file(config):
    config.write_text("kubelet:\n  rootdir: /data/kubelet\n")
    result = cli("report", "--config", config)
    assert result.returncode == 2 and f"{config}: kubelet.rootdir: unknown key" in result.stderr


def test_the_shipped_config_is_valid(folder):
    Machine().write(folder)
    assert cli("report", "--config", programs.PROJECT / "packaging/config.yaml", "--sysroot", folder).returncode == 0


def test_the_socket_answers_curl_and_goes_at_sigterm(agent):
    assert stat.S_IMODE(agent.socket.stat().st_mode) == 0o660
    text = subprocess.run(["curl", "-sf", "--unix-socket", agent.socket, "http://agent/v1/cnr"],
                          check=True, capture_output=True).stdout
    assert cnr.condition(json.loads(text), "AgentReady")["status"] == "True"
    assert json.loads(cli("status", "--socket", agent.socket, "-o", "json").stdout)["mode"] == "standalone"
    assert agent.stop(signal.SIGTERM) == 0
    assert not agent.socket.exists() and agent.warnings == []


def test_errors_are_json_and_keep_the_connection(agent):
    with contextlib.closing(UnixConnection(agent.socket)) as connection:
        assert connection.ask("GET", "/healthz") == (200, "ok\n")
        link = connection.sock
        assert connection.ask("POST", "/v1/cnr", "{}") == (405, {"message": "/v1/cnr takes GET only"})
        assert connection.ask("GET", "/nowhere")[0] == 404
        assert connection.sock is link
        assert connection.ask("POST", "/v1/cnr", "x" * (2 << 20))[0] == 413


def test_rubbish_and_idle_clients_lock_nobody_out(agent):
    with contextlib.ExitStack() as stack:
        for _ in range(200):
            client = stack.enter_context(socket.socket(socket.AF_UNIX))
            client.connect(str(agent.socket))
        client.sendall(b"\x00\xff rubbish\r\n\r\n")
        assert client.recv(100).startswith(b"HTTP/1.1 400")
        assert agent.ask("GET", "/healthz") == (200, "ok\n")


def test_a_file_in_the_sockets_place_is_left_alone(config, folder):
    (folder / "notes").write_text("mine")
    result = cli("run", "--config", config, "--socket", folder / "notes")
    assert result.returncode == 2 and "is not a socket" in result.stderr
    assert (folder / "notes").read_text() == "mine"
