"""Finds or fetches the programs under test and around it."""
import functools
import hashlib
import os
import platform
import shutil
import subprocess
import urllib.request
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
AGENT = Path(os.environ.get("CNR_AGENT", PROJECT / "build/cnr-agent"))
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "cnr-agent"
DEFAULT_VERSION = "1.34.3"
KUBERNETES = ("kube-apiserver", "kube-scheduler", "kubelet", "kubectl")


def _download_release(version, folder):
    arch = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
    folder.mkdir(parents=True, exist_ok=True)
    for name in KUBERNETES:
        url = f"https://dl.k8s.io/release/v{version}/bin/linux/{arch}/{name}"
        with urllib.request.urlopen(url, timeout=60) as body, urllib.request.urlopen(url + ".sha256") as digest:
            content = body.read()
            if hashlib.sha256(content).hexdigest() != digest.read().decode().split()[0]:
                raise RuntimeError(f"{url} does not match its checksum")
        partial = folder / f"{name}.partial"
        partial.write_bytes(content)
        partial.chmod(0o755)
        partial.rename(folder / name)


@functools.cache
def kubernetes(name):
    """From PATH, unless CNR_KUBERNETES_VERSION asks for a release; else from conda-forge, else the official build."""
    version = os.environ.get("CNR_KUBERNETES_VERSION")
    if not version and all(map(shutil.which, KUBERNETES)):
        return shutil.which(name)
    version = version or DEFAULT_VERSION
    prefix = CACHE / f"kubernetes-{version}"
    if not all((prefix / "bin" / program).exists() for program in KUBERNETES):
        shutil.rmtree(prefix, ignore_errors=True)
        if conda := next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None):
            subprocess.run([conda, "create", "-q", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge",
                            f"kubernetes-server={version}", f"kubernetes-client={version}"], check=True)
        else:
            _download_release(version, prefix / "bin")
    return str(prefix / "bin" / name)


@functools.cache
def etcd():
    """Debian's package is unpacked and not installed, since installing it would start a server on the host."""
    unpacked = CACHE / "etcd/usr/bin/etcd"
    if not shutil.which("etcd") and not unpacked.exists():
        folder = CACHE / "etcd"
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", "-qq", "etcd-server"], cwd=folder, check=True)
        subprocess.run(["dpkg-deb", "-x", *folder.glob("etcd-server_*.deb"), folder], check=True)
    return shutil.which("etcd") or str(unpacked)
