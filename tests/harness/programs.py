"""Finds or fetches the programs under test and around it."""
import fcntl
import functools
import hashlib
import io
import os
import platform
import shutil
import subprocess
import sys
import tarfile
import urllib.request
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
AGENT = Path(os.environ.get("CNR_AGENT", PROJECT / "build/cnr-agent"))
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "cnr-agent"
ARCH = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine())
DEFAULT_VERSION = "1.34.3"
KUBERNETES = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kubectl")


def _fetched_once(find):
    """Several test processes may want the same program at the same time."""
    @functools.cache
    @functools.wraps(find)
    def find_alone(*arguments):
        CACHE.mkdir(parents=True, exist_ok=True)
        with open(CACHE / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            return find(*arguments)

    return find_alone


def _download(url):
    with urllib.request.urlopen(url, timeout=60) as body, urllib.request.urlopen(url + ".sha256") as digest:
        content = body.read()
        if hashlib.sha256(content).hexdigest() != digest.read().decode().split()[0]:
            raise RuntimeError(f"{url} does not match its checksum")
    return content


def _install(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.write_bytes(content)
    partial.chmod(0o755)
    partial.rename(path)


def _from_conda(prefix, *packages):
    """False if there is no conda client."""
    shutil.rmtree(prefix, ignore_errors=True)
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda:
        subprocess.run([conda, "create", "-q", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge",
                        *packages], check=True, stdout=sys.stderr)
    return bool(conda)


@_fetched_once
def kubernetes(name):
    """From PATH, unless CNR_KUBERNETES_VERSION asks for a release; else from conda-forge, else the official build."""
    version = os.environ.get("CNR_KUBERNETES_VERSION")
    if not version and all(map(shutil.which, {name, "kube-apiserver", "kubelet"})):
        return shutil.which(name)
    version = version or DEFAULT_VERSION
    prefix = CACHE / f"kubernetes-{version}"
    if not (all((prefix / "bin" / program).exists() for program in KUBERNETES)
            or _from_conda(prefix, f"kubernetes-server={version}", f"kubernetes-client={version}")):
        for program in KUBERNETES:
            _install(prefix / "bin" / program,
                     _download(f"https://dl.k8s.io/release/v{version}/bin/linux/{ARCH}/{program}"))
    return str(prefix / "bin" / name)


@functools.cache
def version_of(name):
    """Such as "v1.34.3". Programs from PATH need not be of one release."""
    return subprocess.run([kubernetes(name), "--version"], check=True, capture_output=True, text=True).stdout.split()[1]


def minor_of(name):
    return int(version_of(name).split(".")[1])


@_fetched_once
def helm():
    cached = CACHE / "helm/bin/helm"
    if not (shutil.which("helm") or cached.exists() or _from_conda(CACHE / "helm", "kubernetes-helm")):
        archive = _download(f"https://get.helm.sh/helm-v3.19.0-linux-{ARCH}.tar.gz")
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            _install(cached, files.extractfile(f"linux-{ARCH}/helm").read())
    return shutil.which("helm") or str(cached)


@_fetched_once
def _from_debian(package, name):
    """The package is unpacked and not installed, since installing it would start a server on the host."""
    folder = CACHE / name
    unpacked = folder / "usr/bin" / name
    if not shutil.which(name) and not unpacked.exists():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", "-qq", package], cwd=folder, check=True)
        subprocess.run(["dpkg-deb", "-x", *folder.glob(f"{package}_*.deb"), folder], check=True)
    return shutil.which(name) or str(unpacked)


def etcd():
    return _from_debian("etcd-server", "etcd")


def promtool():
    return _from_debian("prometheus", "promtool")
