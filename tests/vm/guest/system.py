"""Commands, waiting, and looking into another process's mounts."""
import os
import subprocess
import time
from pathlib import Path

from harness import wait

DIST = Path("/payload/build/dist")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command} ended with {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout.strip()


def until(check, what, timeout=600):
    """Looks once a second, since an emulated CPU has little to spare. An OSError, too, counts as not yet."""
    def paced():
        result = None
        try:
            result = check()
        except OSError as error:
            raise AssertionError(f"{what}: {error}") from error
        finally:
            if not result:
                time.sleep(1)
        return result

    return wait.until(paced, what, timeout)


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def seen_by(pid, path):
    return Path(f"/proc/{pid}/root{path}")


def names_in(folder):
    return sorted(os.listdir(folder))


def mount_points(pid):
    """Those that another mount covers are included."""
    return [line.split()[4] for line in Path(f"/proc/{pid}/mountinfo").read_text().splitlines()]
