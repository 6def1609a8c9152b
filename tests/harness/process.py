"""Child processes that log to a file and never outlive the tests."""
import contextlib
import signal
import subprocess
from pathlib import Path

from .wait import until


class Process:
    def __init__(self, command, log, **options):
        self.command = ["setpriv", "--pdeathsig", "KILL", *map(str, command)]
        self.log_path = log
        self.options = options
        self.child = None
        self.start()

    def start(self):
        with open(self.log_path, "a") as log:
            self.child = subprocess.Popen(self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                          **self.options)

    def stop(self, how=signal.SIGKILL):
        """Returns the exit status."""
        self.child.send_signal(how)
        return self.child.wait(timeout=30)

    def pause(self):
        """Returns once every thread has stopped, which is some time after the signal. SIGCONT ends the pause."""
        def has_stopped(thread):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                return "\nState:\tT" in (thread / "status").read_text()

        self.child.send_signal(signal.SIGSTOP)
        until(lambda: all(map(has_stopped, Path(f"/proc/{self.child.pid}/task").iterdir())), "the process to pause")

    @property
    def running(self):
        return self.child.poll() is None

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def require_running(self):
        if not self.running:
            raise RuntimeError(f"{self.log_path.stem} ended with status {self.child.returncode}:\n{self.log[-3000:]}")
