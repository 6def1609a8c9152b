"""The .deb on a host that has no Kubernetes."""
import grp
import os
import re
import signal
import socket
import stat
import struct
import subprocess
from pathlib import Path

from harness import cnr

from . import service
from .service import CONFIG, SOCKET
from .system import names_in, run, until, write

ERROR, WARNING, INFO = 3, 4, 6
NOBODY = 65534


def numa_zones():
    return cnr.zones(service.ask("/v1/cnr"))


def status_as(*groups):
    return subprocess.run(["cnr-agent", "status"], user=NOBODY, group=NOBODY, extra_groups=groups, capture_output=True,
                          text=True)


def test_the_package_installs_in_a_clean_root():
    assert not Path("/var/lib/kubelet").exists() and service.remains() == []
    # These are what apt chose for its Depends. apt itself takes minutes under emulation.
    run("dpkg", "--install", *Path("/var/cache/apt/archives").glob("*.deb"), service.deb())
    packages = run("dpkg-query", "--show", "--showformat=${Package}\n").split()
    assert "cnr-agent" in packages and "version: 1" in CONFIG.read_text()
    assert [name for name in packages if name.endswith("-dev")] == []


def test_the_service_is_active_with_a_status_line():
    assert (service.show("ActiveState"), service.show("UnitFileState")) == ("active", "enabled")
    assert service.show("StatusText") == "standalone on guest, as there are no cluster credentials"


def test_the_report_has_the_machines_shape():
    (interface,) = set(names_in("/sys/class/net")) - {"lo"}
    run("ip", "link", "set", interface, "up")
    until(lambda: cnr.zones(service.ask("/v1/cnr"), "NIC")[interface]["resources"], "the link's speed")
    report = service.ask("/v1/cnr")
    assert {name: cnr.attributes(zone)["cpu_lists"] for name, zone in cnr.zones(report, "Socket").items()} == {
        "0": "0-1", "1": "2-3"}
    assert [zone["name"] for zone in report["status"]["topologyZone"] if zone["type"] == "Numa"] == ["2"]
    assert cnr.attributes(cnr.zones(report, "NIC")[interface])["numa_node"] == "1"


def test_the_exposure_is_at_most_2(capsys):
    exposure = re.search(r"exposure level .*: ([\d.]+)", run("systemd-analyze", "security", "cnr-agent.service"))[1]
    with capsys.disabled():
        print(f"({exposure})", end=" ")
    assert float(exposure) <= 2.0


def test_the_watchdog_restarts_a_stalled_agent():
    assert service.show("NRestarts") == "0"
    stalled = service.pid()
    os.kill(stalled, signal.SIGSTOP)
    service.logged("Watchdog timeout")
    until(lambda: service.pid() != stalled and service.show("ActiveState") == "active", "a new agent")
    assert service.show("NRestarts") == "1"
    assert service.ask("/v1/status")["ready"]


def test_the_socket_is_systemds_and_for_members_only():
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(SOCKET))
        listener, _, _ = struct.unpack("3i", client.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    assert listener == 1
    assert (SOCKET.group(), stat.S_IMODE(SOCKET.stat().st_mode)) == ("cnr-agent", 0o660)
    member, outsider = status_as(grp.getgrnam("cnr-agent").gr_gid), status_as()
    assert member.returncode == 0 and "standalone" in member.stdout, member.stderr
    assert outsider.returncode == 2 and "denied" in outsider.stderr, outsider.stderr


def test_a_reload_takes_good_settings_and_keeps_the_old_on_bad_ones():
    def reload(settings):
        CONFIG.write_text(settings)
        run("systemctl", "reload", "cnr-agent")

    shipped, pid = CONFIG.read_text(), service.pid()
    try:
        reload("nodeName: renamed")
        until(lambda: service.ask("/v1/status")["node"] == "renamed", "the new name")
        assert service.logged("reloaded the settings") == INFO
        reload("nodeName: ignored\nnoSuchKey: 1")
        assert service.logged("keeping the old settings") == ERROR
        assert service.ask("/v1/status")["node"] == "renamed"
    finally:
        reload(shipped)
    until(lambda: "on guest" in service.show("StatusText"), "the old name")
    assert (service.pid(), service.show("ActiveState")) == (pid, "active")


def test_a_warning_has_its_priority_and_shows_in_the_status_line():
    file = CONFIG.with_name("reports.d") / "broken.yaml"
    write(file, "{")
    try:
        assert service.logged("broken.yaml is set aside") == WARNING
        until(lambda: "broken.yaml" in service.show("StatusText"), "the status line")
    finally:
        file.unlink()


def test_the_report_follows_a_cpu_that_goes_offline_and_returns():
    for online, cpus in (("0", "2"), ("1", "2-3")):
        write("/sys/devices/system/cpu/cpu3/online", online)
        until(lambda: cnr.attributes(numa_zones()["1"])["cpu_lists"] == cpus, f"CPUs {cpus}")


def test_the_report_follows_added_hugepages():
    def hugepages():
        return {name: zone["resources"]["capacity"]["hugepages-2Mi"] for name, zone in numa_zones().items()}

    assert hugepages() == {"0": "0", "1": "0", "2": "0"}
    write("/sys/devices/system/node/node1/hugepages/hugepages-2048kB/nr_hugepages", "8")
    until(lambda: hugepages() == {"0": "0", "1": "16Mi", "2": "0"}, "the hugepages")


def test_an_upgrade_restarts_the_agent():
    old = service.pid()
    run("dpkg", "--install", service.deb())
    assert service.pid() not in (0, old)
    assert service.ask("/v1/status")["ready"] and SOCKET.group() == "cnr-agent"


def test_purging_removes_the_folders_made_for_a_kubelet_that_never_came():
    assert names_in("/var/lib/kubelet") == ["pki", "plugins", "pods"]
    run("dpkg", "--purge", "cnr-agent")
    assert not Path("/var/lib/kubelet").exists()
