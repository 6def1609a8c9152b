"""What the chart's tests share: a release of it, rendered or installed, and ways to read its objects."""
import contextlib
import json
import subprocess

import yaml

from . import chart, programs
from .agent import clean_environment
from .nrt import NRTS

RELEASE = "topology"  # The cluster already has a role named cnr-agent.


def value_flags(values):
    return [f"--set-json={key}={json.dumps(value)}" for key, value in values.items()]


def rendered(values):
    return list(filter(None, yaml.safe_load_all(chart.render(*value_flags(values), release=RELEASE))))


def one(objects, kind, name=RELEASE):
    (found,) = (item for item in objects if (item["kind"], item["metadata"]["name"]) == (kind, name))
    return found


def pod_spec(objects):
    return one(objects, "DaemonSet")["spec"]["template"]["spec"]


def agent_container(objects):
    (found,) = pod_spec(objects)["containers"]
    return found


def pod_labels(objects):
    return one(objects, "DaemonSet")["spec"]["template"]["metadata"]["labels"]


def settings(objects):
    return yaml.safe_load(one(objects, "ConfigMap")["data"]["config.yaml"])


def host_paths(objects):
    """By the volume's name."""
    return {volume["name"]: volume["hostPath"]["path"] for volume in pod_spec(objects)["volumes"]
            if "hostPath" in volume}


def kinds(objects):
    return {item["kind"] for item in objects}


def rights(role):
    return {(verb, resource) for rule in role["rules"] for resource in rule["resources"] for verb in rule["verbs"]}


def helm(cluster, *arguments):
    homes = {f"HELM_{name}_HOME": str(cluster.folder / "helm") for name in ("CACHE", "CONFIG", "DATA")}
    result = subprocess.run(
        [programs.helm(), "--kubeconfig", cluster.kubeconfig("admin"), "--namespace=default", *arguments],
        capture_output=True, text=True, env=clean_environment(KUBECACHEDIR=str(cluster.folder / "helm"), **homes))
    assert result.returncode == 0, result.stderr


@contextlib.contextmanager
def installed(cluster, values):
    try:
        helm(cluster, "install", RELEASE, chart.CHART, *value_flags(values))
        yield
    finally:
        helm(cluster, "uninstall", RELEASE, "--ignore-not-found")


def blank(collection, name):
    if collection == NRTS:
        return {"apiVersion": "topology.node.k8s.io/v1alpha2", "kind": "NodeResourceTopology",
                "metadata": {"name": name}, "zones": []}
    return {"apiVersion": "node.katalyst.kubewharf.io/v1alpha1", "kind": "CustomNodeResource",
            "metadata": {"name": name}}
