"""Killing a kubelet so that it can start again."""
import signal
from pathlib import Path

from harness.machine import parse_cpus
from harness.wait import until


def _frozen(node):
    parent = node.kubelet.child.pid
    (child,) = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
    return all("State:\tT" in (task / "status").read_text() for task in Path(f"/proc/{child}/task").iterdir())


def _files_add_up(node):
    cpu, memory = node.state("cpu"), node.state("memory")
    shared = set(parse_cpus(cpu["defaultCpuSet"]))
    pinned = {one for pod in cpu.get("entries", {}).values() for cpus in pod.values() for one in parse_cpus(cpus)}
    blocks = sum(len(blocks) for pod in memory.get("entries", {}).values() for blocks in pod.values())
    return (len(shared | pinned) == len(shared) + len(pinned) == node.machine.cpus
            and blocks == sum(numa["numberOfAssignments"] for numa in memory["machineState"].values()))


def kill(node):
    """One allocation is several writes. Killed between them, a kubelet refuses its own files and never starts."""
    def frozen_between_allocations():
        node.signal_kubelet(signal.SIGSTOP)
        until(lambda: _frozen(node), "the kubelet to freeze")
        if _files_add_up(node):
            return True
        node.signal_kubelet(signal.SIGCONT)
        return False

    until(frozen_between_allocations, "a moment between allocations")
    node.stop_kubelet()
