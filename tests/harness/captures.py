"""Sysfs captures of real machines."""
import contextlib
import subprocess
import tempfile
from pathlib import Path


@contextlib.contextmanager
def unpacked(archive):
    """Yields its root. It is removed at once: that is slower when its thousands of files have reached the disk."""
    with tempfile.TemporaryDirectory(prefix="capture-") as folder:
        subprocess.run(["tar", "-xjf", archive, "-C", folder], check=True)
        (root,) = Path(folder).iterdir()
        yield root
