"""A device plugin for devices that do not exist."""
import contextlib
import queue
import threading

import grpc

from .rpc import serve, wire
from .wait import until


class DevicePlugin:
    def __init__(self, folder, resource, devices):
        """`devices` maps each id to its NUMA nodes."""
        self.folder = folder
        self.resource = resource
        self.devices = devices
        self.unhealthy = set()
        self.updates = queue.SimpleQueue()
        self.server = None
        self.gate = threading.Lock()  # Whoever holds it keeps the kubelet waiting in the middle of an admission.
        self.register()

    def register(self):
        """Again after each start of the kubelet, which removes the plugins' sockets."""
        self.stop()
        endpoint = self.resource.replace("/", "-") + ".sock"
        self.server = serve(self.folder / endpoint, {
            "ListAndWatch": (wire.Empty, self._stream),
            "Allocate": (wire.PerContainer, self._allocate)})
        request = wire.Register(version="v1beta1", endpoint=endpoint, resource=self.resource).SerializeToString()

        def accepted():
            with contextlib.suppress(grpc.RpcError), grpc.insecure_channel(f"unix:{self.folder}/kubelet.sock") as link:
                link.unary_unary("/v1beta1.Registration/Register")(request, timeout=5)
                return True

        until(accepted, "the kubelet to accept a device plugin")

    def set_unhealthy(self, *ids):
        self.unhealthy = set(ids)
        self.updates.put(True)

    def stop(self):
        if self.server:
            self.server.stop(0).wait()

    def _allocate(self, request):
        with self.gate:
            return wire.PerContainer(containers=[b""] * len(request.containers))

    def _stream(self, context):
        updates = self.updates = queue.SimpleQueue()
        context.add_callback(lambda: updates.put(False))
        while True:
            yield wire.Devices(devices=[
                {"id": name, "health": "Unhealthy" if name in self.unhealthy else "Healthy",
                 "topology": {"nodes": [{"id": node} for node in nodes]} if nodes else None}
                for name, nodes in self.devices.items()])
            if not updates.get():
                return
