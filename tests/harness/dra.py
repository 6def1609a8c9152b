"""A DRA driver for devices that do not exist."""
import threading

from .rpc import serve, wire
from .wait import until

DRA = "/apis/resource.k8s.io/v1"
SLICES, CLASSES, CLAIMS = f"{DRA}/resourceslices", f"{DRA}/deviceclasses", f"{DRA}/namespaces/default/resourceclaims"


class DraDriver:
    """It has one pool, named after the node, and one DeviceClass, named after itself."""

    def __init__(self, node, name, devices):
        """`devices` maps each name to its attributes."""
        self.node, self.name = node, name
        self.slice_path = f"{SLICES}/{node.name}-{name}"
        self.claims = []
        self.devices = devices
        self.registered = threading.Event()
        self.server = serve(node.kubelet_dir / f"plugins_registry/{name}.sock", {
            "GetInfo": (wire.Empty, lambda _: wire.PluginInfo(type="DRAPlugin", name=name, versions=["v1.DRAPlugin"])),
            "NotifyRegistrationStatus": (wire.Empty, lambda _: self.registered.set()),
            "NodePrepareResources": (wire.Claims, self._prepare),
            "NodeUnprepareResources": (wire.Claims, lambda request: wire.PreparedClaims(
                claims={claim.uid: wire.PreparedClaims.Claim() for claim in request.claims}))})
        node.api.create(CLASSES, {"metadata": {"name": name}, "spec": {
            "selectors": [{"cel": {"expression": f"device.driver == '{name}'"}}]}})
        self.publish()

    def publish(self):
        """Again after each start of the kubelet, which removes the slices of drivers that it does not know yet."""
        until(self.registered.is_set, "the kubelet to accept a DRA driver")
        self.registered.clear()
        self.node.api.delete(self.slice_path)
        self.node.api.create(SLICES, {"metadata": {"name": f"{self.node.name}-{self.name}"}, "spec": {
            "driver": self.name, "nodeName": self.node.name,
            "pool": {"name": self.node.name, "generation": 1, "resourceSliceCount": 1},
            "devices": [{"name": device, "attributes": attributes} for device, attributes in self.devices.items()]}})

    def claim(self, name, condition="true"):
        """For one device of whose attributes, `it`, the CEL condition holds. Returns the pod spec's fields for it."""
        selector = {"cel": {"expression": f"cel.bind(it, device.attributes['{self.name}'], {condition})"}}
        self.node.api.create(CLAIMS, {"metadata": {"name": name}, "spec": {"devices": {"requests": [
            {"name": "one", "exactly": {"deviceClassName": self.name, "selectors": [selector]}}]}}})
        self.claims.append(name)
        return {"resourceClaims": [{"name": "device", "resourceClaimName": name}]}

    def _prepare(self, request):
        api = self.node.api.another()

        def devices(claim):
            results = api.get(f"{CLAIMS}/{claim.name}")["status"]["allocation"]["devices"]["results"]
            return [{"requests": [one["request"]], "pool": one["pool"], "name": one["device"]} for one in results]

        return wire.PreparedClaims(
            claims={claim.uid: wire.PreparedClaims.Claim(devices=devices(claim)) for claim in request.claims})

    def close(self):
        self.server.stop(0).wait()
        for name in self.claims:  # No controller runs here to lift the scheduler's finalizer.
            self.node.api.patch(f"{CLAIMS}/{name}", {"metadata": {"finalizers": None}})
            self.node.api.delete(f"{CLAIMS}/{name}")
        self.node.api.delete(self.slice_path)
        self.node.api.delete(f"{CLASSES}/{self.name}")
