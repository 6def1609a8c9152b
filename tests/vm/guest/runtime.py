"""containerd, with a pod network and the two images."""
import hashlib
import io
import json
import tarfile
import tempfile
from pathlib import Path

from .system import DIST, run, write

IDLE_IMAGE = "localhost/idle:1"
CONFIG = f"""\
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{IDLE_IMAGE}"
disable_apparmor = true
cni.bin_dir = "/usr/lib/cni"
containerd.runtimes.runc.runtime_type = "io.containerd.runc.v2"
containerd.runtimes.runc.options.SystemdCgroup = true
"""
NETWORK = {"cniVersion": "0.4.0", "name": "pods", "plugins": [
    {"type": "ptp", "ipam": {"type": "host-local", "subnet": "198.51.100.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}]}


def archive(files):
    result = io.BytesIO()
    with tarfile.open(fileobj=result, mode="w") as tar:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(content), 0o755
            tar.addfile(entry, io.BytesIO(content))
    return result.getvalue()


def idle_image():
    """It does nothing until it is killed, as a sandbox or as a workload."""
    layer = archive({"busybox": Path("/bin/busybox").read_bytes()})
    config = {"architecture": "amd64", "os": "linux", "config": {"Entrypoint": ["/busybox", "sleep", "365d"]},
              "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]}}
    manifest = [{"Config": "config.json", "RepoTags": [IDLE_IMAGE], "Layers": ["layer.tar"]}]
    return archive({"layer.tar": layer, "config.json": json.dumps(config).encode(),
                    "manifest.json": json.dumps(manifest).encode()})


def ctr(*arguments):
    return run("ctr", "--namespace=k8s.io", *arguments)


def start():
    write("/etc/containerd/config.toml", CONFIG)
    write("/etc/cni/net.d/pods.conflist", json.dumps(NETWORK))
    run("systemctl", "start", "containerd")
    with tempfile.NamedTemporaryFile() as idle:
        Path(idle.name).write_bytes(idle_image())
        for image in (idle.name, *DIST.glob("*.oci.tar")):
            ctr("images", "import", image)


def container_of(pod):
    """The process id and the cgroup of its first container."""
    name = pod["status"]["containerStatuses"][0]["containerID"].removeprefix("containerd://")
    (cgroup,) = Path("/sys/fs/cgroup/kubepods.slice").rglob(f"cri-containerd-{name}.scope")
    return int((cgroup / "cgroup.procs").read_text().split()[0]), cgroup
