"""The guest's disks: a clean Debian root, which is cached, and a payload with all that changes."""
import hashlib
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import programs

DIST = programs.PROJECT / "build/dist"
PACKAGES = ("systemd", "systemd-sysv", "udev", "dbus", "kmod", "iproute2", "linux-image-amd64", "openssl", "containerd",
            "runc", "containernetworking-plugins", "busybox-static", "python3-pytest", "python3-yaml")
UNIT = """\
[Unit]
After=multi-user.target
SuccessAction=poweroff-force
FailureAction=poweroff-force

[Service]
ExecStartPre=mount -o ro,X-mount.mkdir LABEL=payload /payload
ExecStart=sh /payload/tests/vm/guest/start
"""


def make_disk(folder, disk, size):
    subprocess.run(["mke2fs", "-q", "-t", "ext4", "-L", disk.stem, "-d", folder, disk, size], check=True,
                   stdout=subprocess.DEVNULL)


def apt_sources():
    files = [Path("/etc/apt/sources.list"), *sorted(Path("/etc/apt/sources.list.d").glob("*"))]
    return [file for file in files if file.suffix in (".list", ".sources") and file.exists() and file.stat().st_size]


def root():
    """A folder with root.img, vmlinuz and initrd.img. The .deb's dependencies wait in apt's cache, not installed."""
    (deb,) = DIST.glob("*.deb")
    depends = subprocess.check_output(["dpkg-deb", "--field", deb, "Depends"], text=True)
    wanted = " ".join(re.findall(r"(?:^|, )([^\s,]+)", depends))
    options = ["--variant=minbase", f"--include={','.join(PACKAGES)}", "--skip=cleanup/apt",
               '--customize-hook=chroot "$1" apt-get clean',
               f"--customize-hook=APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get install -y --download-only {wanted}",
               '--customize-hook=chroot "$1" systemctl disable containerd apt-daily.timer apt-daily-upgrade.timer']
    cached = programs.CACHE / f"vm-{hashlib.sha256(repr((options, UNIT)).encode()).hexdigest()[:12]}"
    if cached.exists():
        return cached
    programs.CACHE.mkdir(parents=True, exist_ok=True)
    print("Making the guest's root file system, once.", flush=True)
    with tempfile.TemporaryDirectory(dir=programs.CACHE) as scratch:
        tree, result = Path(scratch, "tree"), Path(scratch, "result")
        Path(scratch).chmod(0o755)  # apt downloads as a user of its own.
        # It mounts /dev, /proc and /sys in the tree, where the removal after an interruption must not find them.
        subprocess.run(["unshare", "--mount", "mmdebstrap", "--quiet", *options, "bookworm", tree, *apt_sources()],
                       check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        (tree / "etc/hostname").write_text("guest\n")
        (tree / "etc/hosts").write_text("127.0.0.1 localhost guest\n")
        (tree / "etc/resolv.conf").write_text("")
        (tree / "etc/systemd/system/tests.service").write_text(UNIT)
        result.mkdir()
        for name in ("vmlinuz", "initrd.img"):
            shutil.copy(tree / name, result)
        make_disk(tree, result / "root.img", "4G")
        result.rename(cached)
    return cached


def payload(disk, arguments):
    """Laid out like the project, so that the harness finds its files, with the programs in bin/."""
    kubernetes = [*map(programs.kubernetes, programs.KUBERNETES)]
    controllers = Path(kubernetes[0]).with_name("kube-controller-manager")
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch)
        for folder in ("tests/harness", "tests/vm", "packaging", "build/dist"):
            shutil.copytree(programs.PROJECT / folder, tree / folder)
        if previous := os.environ.get("CNR_TEST_PREVIOUS"):
            for folder in ("packaging", "build/dist"):
                shutil.copytree(Path(previous, folder), tree / "previous" / folder)
        (tree / "arguments").write_text(shlex.join(arguments))
        (tree / "bin").mkdir()
        for program in (*kubernetes, controllers, programs.etcd(), programs.helm()):
            shutil.copy(program, tree / "bin")
        tree.chmod(0o755)
        make_disk(tree, disk, "1G")
    return disk
