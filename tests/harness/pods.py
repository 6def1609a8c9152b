"""Short ways to write pods."""

GPU = "example.com/gpu"
VF = "example.com/vf"


def container(cpu, memory="100Mi", more=None, **fields):
    """Limits only, which makes its pod Guaranteed."""
    return {"image": "pause", "resources": {"limits": {"cpu": str(cpu), "memory": memory} | (more or {})}} | fields


def init(*amounts, **fields):
    return container(*amounts, image="exit", **fields)


def sidecar(*amounts):
    return container(*amounts, restartPolicy="Always")


def pod(name, *containers, inits=(), **spec):
    def named(prefix, items):
        return [{"name": f"{prefix}{index}"} | item for index, item in enumerate(items)]

    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name},
            "spec": {"containers": named("app", containers), "initContainers": named("init", inits),
                     "terminationGracePeriodSeconds": 1} | spec}


def deployment(name, replicas, template):
    """`template` is a pod."""
    labels = {"app": name}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name},
            "spec": {"replicas": replicas, "selector": {"matchLabels": labels},
                     "template": {"metadata": {"labels": labels}, "spec": template["spec"]}}}
