"""A person at a laptop, who has only the read-only role."""
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from . import programs
from .agent import clean_environment


class Reader:
    def __init__(self, cluster):
        self.home = Path(tempfile.mkdtemp(dir=cluster.folder))
        (self.home / ".kube").mkdir()
        self.kubeconfig = Path(shutil.copy(cluster.kubeconfig("reader"), self.home / ".kube/config"))
        for name in ("kubectl-cnr", "kubectl_complete-cnr"):
            (self.home / name).symlink_to(programs.AGENT)
        (self.home / "kubectl").symlink_to(programs.kubernetes("kubectl"))
        self.environment = clean_environment(HOME=str(self.home), PATH=f"{self.home}:{os.environ['PATH']}")
        self.environment.pop("NO_COLOR", None)

    def run(self, *command, stdin=None, **environment):
        return subprocess.run([str(word) for word in command], input=stdin, capture_output=True, text=True, timeout=120,
                              env=self.environment | environment, cwd=self.home)

    def text(self, *arguments, stdin=None, status=0):
        """What the plugin prints, if it ends with that status and no complaint."""
        result = self.run("kubectl-cnr", *arguments, stdin=stdin)
        assert (result.returncode, result.stderr) == (status, ""), result.stdout
        return result.stdout

    def json(self, *arguments, stdin=None):
        result = self.run("kubectl-cnr", *arguments, "-o", "json", stdin=stdin)
        assert result.stderr == ""
        return json.loads(result.stdout)

    def fit(self, manifest, *arguments):
        return self.json("fit", "-f", "-", *arguments, stdin=json.dumps(manifest))

    def answers(self, manifest, *arguments):
        """By node."""
        return {answer["node"]: answer for answer in self.fit(manifest, *arguments)["answers"]}
