"""Boots the guest, and exits as its tests do. Arguments go to pytest."""
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import programs

from . import disks, qemu

LOGS = programs.PROJECT / "build/vm"
GIVE_UP_SECONDS = 3600


def main():
    if os.geteuid() or platform.machine() != "x86_64":
        return "the virtual machine's tests need root, on x86-64"
    shutil.rmtree(LOGS, ignore_errors=True)
    LOGS.mkdir()
    root = disks.root()
    with tempfile.TemporaryDirectory(prefix="cnr-vm-") as folder:
        command = qemu.command(root, disks.payload(Path(folder, "payload.img"), sys.argv[1:]), LOGS)
        print(f"Booting with {command[command.index('-accel') + 1]}. The logs go to {LOGS}.", flush=True)
        try:
            subprocess.run(["setpriv", "--pdeathsig", "KILL", *command], stdin=subprocess.DEVNULL, check=True,
                           timeout=GIVE_UP_SECONDS)
        except subprocess.CalledProcessError as error:
            return f"QEMU ended with status {error.returncode}"
        except subprocess.TimeoutExpired:
            return f"the guest has not finished in {GIVE_UP_SECONDS} s"
    status = (LOGS / "status").read_text().strip()
    return int(status) if status.isdigit() else "the guest stopped before its tests had ended"


sys.exit(main())
