"""A cap on the agent's memory, as large as the chart and the unit allow it. Past it, allocations fail."""
import os
import resource

# A sanitizer reserves terabytes, so it cannot run under one.
CAP = resource.RLIM_INFINITY if "ASAN_OPTIONS" in os.environ else 256 << 20


def capped():
    """The prefix of a command."""
    return ["prlimit", f"--data={CAP}"]


def cap(process):
    resource.prlimit(process.child.pid, resource.RLIMIT_DATA, (CAP, CAP))
    return process
