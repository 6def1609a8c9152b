"""containerd, with a pod network and the images."""
import hashlib
import io
import json
import re
import subprocess
import tarfile
import tempfile
from pathlib import Path

from .system import DIST, run, write

IDLE_IMAGE = "localhost/idle:1"
LOADER = "/lib64/ld-linux-x86-64.so.2"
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


def image(name, files, settings):
    layer = archive(files)
    config = {"architecture": "amd64", "os": "linux", "config": settings,
              "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]}}
    manifest = [{"Config": "config.json", "RepoTags": [name], "Layers": ["layer.tar"]}]
    return archive({"layer.tar": layer, "config.json": json.dumps(config).encode(),
                    "manifest.json": json.dumps(manifest).encode()})


def idle_image():
    """It does nothing until it is killed, as a sandbox or as a workload."""
    return image(IDLE_IMAGE, {"busybox": Path("/bin/busybox").read_bytes()},
                 {"Entrypoint": ["/busybox", "sleep", "365d"]})


def image_of_program(name, program):
    """The program on the PATH, as in Kubernetes' own images, with any libraries that this build of it needs."""
    libraries = re.findall(r"(/\S+) \(0x", subprocess.run(["ldd", program], capture_output=True, text=True).stdout)
    # ldd calls a program without libraries static, though it may need the loader all the same.
    files = {library.lstrip("/"): Path(library).read_bytes() for library in {*libraries, LOADER}}
    files[f"usr/local/bin/{Path(program).name}"] = Path(program).read_bytes()
    return image(name, files, {"Env": ["PATH=/usr/local/bin"]})


def add_image(content):
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(content)
        ctr("images", "import", file.name)


def ctr(*arguments):
    return run("ctr", "--namespace=k8s.io", *arguments)


def start():
    write("/etc/containerd/config.toml", CONFIG)
    write("/etc/cni/net.d/pods.conflist", json.dumps(NETWORK))
    run("systemctl", "start", "containerd")
    add_image(idle_image())
    for file in DIST.glob("*.oci.tar"):
        ctr("images", "import", file)


def container_of(pod, statuses="containerStatuses"):
    """The process id and the cgroup of its first container."""
    name = pod["status"][statuses][0]["containerID"].removeprefix("containerd://")
    (cgroup,) = Path("/sys/fs/cgroup/kubepods.slice").rglob(f"cri-containerd-{name}.scope")
    return int((cgroup / "cgroup.procs").read_text().split()[0]), cgroup
