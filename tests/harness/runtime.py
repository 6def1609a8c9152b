"""A container runtime that keeps records and runs nothing. A container of the image `exit` ends as it starts.

Usage: python3 -m harness.runtime SOCKET
"""
import secrets
import sys
import time

from .rpc import serve, wire

SANDBOX_STOPPED = 1
RUNNING, EXITED = 1, 2
CGROUPFS = 1

sandboxes = {}  # By id: the status.
containers = {}  # By id: the sandbox's id and the status.


def new_record(config):
    return {"id": secrets.token_hex(16), "created_at": time.time_ns(), "metadata": config.metadata,
            "labels": dict(config.labels), "annotations": dict(config.annotations)}


def summary(status, *more):
    fields = {name: getattr(status, name) for name in ("id", "metadata", "state", "created_at", *more)}
    return fields | {"labels": dict(status.labels), "annotations": dict(status.annotations)}


def matches(status, wanted):
    return (wanted.id in ("", status.id) and (not wanted.HasField("state") or wanted.state.state == status.state)
            and all(status.labels.get(key) == value for key, value in wanted.labels.items()))


def run_sandbox(request):
    status = wire.SandboxStatusReply.Status(
        **new_record(request.config), network={"ip": "127.0.0.2"},
        linux={"namespaces": {"options": request.config.linux.security.namespace_options}})
    sandboxes[status.id] = status
    return wire.Id(id=status.id)


def stop_sandbox(request):
    if request.id in sandboxes:
        sandboxes[request.id].state = SANDBOX_STOPPED


def list_sandboxes(request):
    return wire.Sandboxes(items=[summary(status) for status in list(sandboxes.values())
                                 if matches(status, request.filter)])


def create_container(request):
    status = wire.ContainerStatusReply.Status(**new_record(request.config), image=request.config.image,
                                              image_ref="image")
    # On removing a container the kubelet deletes every file whose path begins with this, so it must not be empty.
    status.log_path = f"/var/log/{status.id}.log"
    containers[status.id] = request.sandbox, status
    return wire.Id(id=status.id)


def start_container(request):
    status = containers[request.id][1]
    status.started_at, status.state = time.time_ns(), RUNNING
    if status.image.id.partition(":")[0] == "exit":
        stop_container(request)


def stop_container(request):
    _, status = containers.get(request.id, (None, None))
    if status and status.state != EXITED:
        status.finished_at, status.state = time.time_ns(), EXITED


def list_containers(request):
    return wire.Containers(items=[
        summary(status, "image", "image_ref") | {"sandbox": sandbox} for sandbox, status in list(containers.values())
        if request.filter.sandbox in ("", sandbox) and matches(status, request.filter)])


def remover(records):
    def remove(request):
        records.pop(request.id, None)

    return remove


def image_file_system(_):
    usage = {"timestamp": time.time_ns(), "mountpoint": {"id": "/var/lib/kubelet"}, "bytes": {"value": 1},
             "inodes": {"value": 1}}
    return wire.ImageFsReply(images=[usage], containers=[usage])


METHODS = {
    "Version": (wire.Empty, lambda _: wire.Version(version="0.1.0", runtime_name="records", runtime_version="1.0.0",
                                                   runtime_api_version="v1")),
    "Status": (wire.Empty, lambda _: wire.RuntimeStatusReply(status={"conditions": [
        {"type": "RuntimeReady", "status": True}, {"type": "NetworkReady", "status": True}]})),
    "RuntimeConfig": (wire.Empty, lambda _: wire.RuntimeConfigReply(linux={"cgroup_driver": CGROUPFS})),
    "RunPodSandbox": (wire.RunSandbox, run_sandbox),
    "StopPodSandbox": (wire.Id, stop_sandbox),
    "RemovePodSandbox": (wire.Id, remover(sandboxes)),
    "PodSandboxStatus": (wire.Id, lambda request: wire.SandboxStatusReply(status=sandboxes[request.id])),
    "ListPodSandbox": (wire.ListSandboxes, list_sandboxes),
    "CreateContainer": (wire.CreateContainer, create_container),
    "StartContainer": (wire.Id, start_container),
    "StopContainer": (wire.Id, stop_container),
    "RemoveContainer": (wire.Id, remover(containers)),
    "ContainerStatus": (wire.Id, lambda request: wire.ContainerStatusReply(status=containers[request.id][1])),
    "ListContainers": (wire.ListContainers, list_containers),
    "ImageStatus": (wire.ImageRequest, lambda asked: wire.ImageStatusReply(image={"id": asked.image.id, "size": 1})),
    "PullImage": (wire.ImageRequest, lambda request: request.image),
    "ImageFsInfo": (wire.Empty, image_file_system),
}

if __name__ == "__main__":
    serve(sys.argv[1], METHODS).wait_for_termination()
