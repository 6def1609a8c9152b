"""Measuring processes, and printing the results."""
import os
import re
import statistics
import subprocess
from pathlib import Path


def describe_hardware():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{os.cpu_count()} CPUs, {model[1] if model else 'unknown model'}, Linux {os.uname().release}"


def show(name, value, unit, target=None, baseline=""):
    verdict = "" if target is None else f"{'met' if value <= target else 'MISSED'}: at most {target:g}"
    print(f"  {name:<46} {value:9.3g} {unit:<4} {verdict:<22} {baseline}", flush=True)


def percentile(samples, rank):
    return statistics.quantiles(samples, n=100, method="inclusive")[rank - 1]


def status_mib(pid, field):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def peak_rss_mib(pid):
    return status_mib(pid, "VmHWM")


def heap_mib(pid):
    """The resident part of malloc's memory, which is the heap and the mappings without a name."""
    mappings = re.findall(r"^\S+-\S+ \S+ \S+ \S+ \S+ *(.*)\n(?:.*\n)*?Rss: *(\d+)",
                          Path(f"/proc/{pid}/smaps").read_text(), re.MULTILINE)
    return sum(int(size) for name, size in mappings if name in ("", "[heap]")) / 1024


def cpu_ms(pid):
    return sum(int((task / "schedstat").read_text().split()[0]) for task in Path(f"/proc/{pid}/task").iterdir()) / 1e6


def command_rss_mib(*command):
    """Through GNU time, since a child of this process would start with our own peak."""
    result = subprocess.run(["/usr/bin/time", "-f", "%M", *map(str, command)], stdout=subprocess.DEVNULL,
                            stderr=subprocess.PIPE, text=True)
    return int(result.stderr.split()[-1]) / 1024
