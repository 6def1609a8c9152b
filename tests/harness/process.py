"""Child processes that log to a file and never outlive the tests."""
import signal
import subprocess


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

    @property
    def running(self):
        return self.child.poll() is None

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def require_running(self):
        if not self.running:
            raise RuntimeError(f"{self.log_path.stem} ended with status {self.child.returncode}:\n{self.log[-3000:]}")
