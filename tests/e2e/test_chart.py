"""What the Helm chart renders."""
import json
import subprocess

import pytest
import yaml

from harness import chart, programs
from harness.agent import cli
from harness.machine import Machine
from harness.release import (RELEASE, agent_container, host_paths, kinds, one, pod_labels, pod_spec, rendered, rights,
                             settings)


def test_the_plain_manifests_are_in_step_with_the_chart():
    for path, text in chart.plain_files().items():
        assert path.read_text() == text, "run ./dev manifest"


def test_the_charts_version_is_the_binarys():
    version = cli("version").stdout.split()[1]
    facts = yaml.safe_load((chart.CHART / "Chart.yaml").read_text())
    assert (facts["version"], facts["appVersion"]) == (version, version)
    assert agent_container(rendered({}))["image"].endswith(f":{version}")


def test_helm_finds_nothing_to_complain_of():
    result = subprocess.run([programs.helm(), "lint", "--strict", chart.CHART], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


AFFINITY = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {
    "nodeSelectorTerms": [{"matchExpressions": [{"key": "numa", "operator": "Exists"}]}]}}}
RACK = {"spec": {"nodeResourceProperties": [{"propertyName": "rack", "propertyValues": ["r1"]}]}}
# The values, how to see their effect, and that effect.
OPTIONS = {
    "defaults": ({}, kinds, {"ServiceAccount", "ConfigMap", "ClusterRole", "ClusterRoleBinding", "DaemonSet",
                             "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"}),
    "image": ({"image.repository": "registry.test/agent", "image.tag": "9", "image.pullPolicy": "Never",
               "image.pullSecrets": [{"name": "key"}]},
              lambda objects: (agent_container(objects)["image"], agent_container(objects)["imagePullPolicy"],
                               pod_spec(objects)["imagePullSecrets"]),
              ("registry.test/agent:9", "Never", [{"name": "key"}])),
    "config": ({"config": {"kubelet": {"configFile": "/etc/kubelet.yaml"}}},
               lambda objects: settings(objects)["kubelet"],
               {"configFile": "/etc/kubelet.yaml", "rootDir": "/var/lib/kubelet"}),
    "reports": ({"reports": {"text.yaml": yaml.safe_dump(RACK), "mapping.yaml": RACK}},
                lambda objects: list(map(yaml.safe_load,
                                         one(objects, "ConfigMap", f"{RELEASE}-reports")["data"].values())),
                [RACK, RACK]),
    **{key: ({key: True},
             lambda objects: (settings(objects)["publishNrt"],
                              ("create", "noderesourcetopologies") in rights(one(objects, "ClusterRole"))),
             (True, True)) for key in ("publishNrt", "config.publishNrt")},
    "rootDir": ({"kubelet.rootDir": "/data/kubelet"},
                lambda objects: (settings(objects)["kubelet"]["rootDir"],
                                 host_paths(objects)["kubelet"], host_paths(objects)["device-plugins"]),
                ("/data/kubelet", "/data/kubelet", "/var/lib/kubelet/device-plugins")),
    "hidden": ({"kubelet.hiddenFolders": ["secrets"], "kubelet.hiddenFiles": ["a.conf", "b.conf"]},
               lambda objects: {mount["mountPath"].removeprefix("/var/lib/kubelet/")
                                for mount in agent_container(objects)["volumeMounts"]
                                if mount["mountPath"].startswith("/var/lib/kubelet/")},
               {"pki", "secrets", "a.conf", "b.conf"}),
    "seLinuxOptions": ({"seLinuxOptions": {"type": "container_device_plugin_t"}, "distribution": "openshift"},
                       lambda objects: pod_spec(objects)["securityContext"]["seLinuxOptions"],
                       {"type": "container_device_plugin_t"}),
    "openshift": ({"distribution": "openshift"}, lambda objects: pod_spec(objects)["securityContext"]["seLinuxOptions"],
                  {"type": "spc_t"}),
    "extraVolumes": ({"extraVolumes": [{"name": "mine", "hostPath": {"path": "/srv/kubelet"}}],
                      "extraVolumeMounts": [{"name": "mine", "mountPath": "/mine", "readOnly": True}]},
                     lambda objects: (host_paths(objects)["mine"], agent_container(objects)["volumeMounts"][-1]),
                     ("/srv/kubelet", {"name": "mine", "mountPath": "/mine", "readOnly": True})),
    "katalystAllocator": ({"katalystAllocator": True},
                          lambda objects: "/var/lib/katalyst/pod-resources" in host_paths(objects).values(), True),
    "pluginDir": ({"pluginDir": "/run/plugins"},
                  lambda objects: (settings(objects)["pluginDir"], "/run/plugins" in host_paths(objects).values()),
                  ("/run/plugins", True)),
    "cgroupV1": ({"cgroupV1": True},
                 lambda objects: {path for path in host_paths(objects).values() if "cgroup" in path},
                 {"/sys/fs/cgroup/cpuacct", "/sys/fs/cgroup/memory"}),
    "apiServer": ({"apiServer.host": "api.test", "apiServer.port": 8443},
                  lambda objects: {item["name"]: item["value"] for item in agent_container(objects)["env"]
                                   if item["name"].startswith("KUBERNETES")},
                  {"KUBERNETES_SERVICE_HOST": "api.test", "KUBERNETES_SERVICE_PORT": "8443"}),
    "port": ({"metrics.port": 9100},
             lambda objects: (settings(objects)["metricsAddress"], agent_container(objects)["ports"]),
             (":9100", [{"name": "metrics", "containerPort": 9100}])),
    "no-port": ({"metrics.port": 0},
                lambda objects: ("metricsAddress" in settings(objects), "ports" in agent_container(objects),
                                 "exec" in agent_container(objects)["livenessProbe"]),
                (False, False, True)),
    "katalystHealthLabel": ({"katalystHealthLabel": True}, lambda objects: pod_labels(objects)["app"],
                            "katalyst-agent"),
    "no-policy": ({"admissionPolicy": False}, kinds,
                  {"ServiceAccount", "ConfigMap", "ClusterRole", "ClusterRoleBinding", "DaemonSet"}),
    "nodes-only": ({"daemonSet": False, "nodeCredentials": True}, kinds,
                   {"ClusterRole", "ClusterRoleBinding", "ValidatingAdmissionPolicy",
                    "ValidatingAdmissionPolicyBinding"}),
    "placement": ({"priorityClassName": "", "nodeSelector.pool": "big", "affinity": AFFINITY, "tolerations": []},
                  lambda objects: [pod_spec(objects).get(key)
                                   for key in ("priorityClassName", "nodeSelector", "affinity", "tolerations")],
                  [None, {"kubernetes.io/os": "linux", "pool": "big"}, AFFINITY, None]),
    "pod": ({"podLabels.team": "a", "podAnnotations.note": "b", "resources.limits.memory": "1Gi"},
            lambda objects: (pod_labels(objects)["team"],
                             one(objects, "DaemonSet")["spec"]["template"]["metadata"]["annotations"]["note"],
                             agent_container(objects)["resources"]["limits"]),
            ("a", "b", {"memory": "1Gi"}))}


@pytest.mark.parametrize("option", OPTIONS)
def test_each_option_has_its_effect_and_the_api_server_accepts_it(cluster, folder, option):
    values, effect, expected = OPTIONS[option]
    objects = rendered(values)
    assert effect(objects) == expected
    (folder / "all.yaml").write_text(yaml.safe_dump_all(objects))
    accepted = cluster.kubectl("create", "--dry-run=server", "--validate=strict", "-f", folder / "all.yaml")
    assert len(accepted.splitlines()) == len(objects)


def test_the_prometheus_operators_objects_find_the_pods_and_carry_the_alerts():
    objects = rendered({"metrics.podMonitor": True, "metrics.alerts": True})
    monitor = one(objects, "PodMonitor")["spec"]
    assert monitor["selector"]["matchLabels"].items() <= pod_labels(objects).items()
    assert pod_labels(objects)[monitor["jobLabel"]] == "cnr-agent"
    assert monitor["podMetricsEndpoints"][0]["port"] == agent_container(objects)["ports"][0]["name"]
    assert one(objects, "PrometheusRule")["spec"] == yaml.safe_load((chart.CHART / "alerts.yaml").read_text())


def test_nodes_get_no_rights_without_the_policy_that_confines_them(capfd):
    with pytest.raises(subprocess.CalledProcessError):
        rendered({"nodeCredentials": True, "admissionPolicy": False})
    assert "nodeCredentials needs admissionPolicy" in capfd.readouterr().err


@pytest.mark.parametrize("values", [{}, {"kubelet.rootDir": "/data/kubelet", "cgroupV1": True}])
def test_the_daemon_set_is_unprivileged_and_writes_only_beside_its_socket(values):
    objects = rendered(values)
    spec, paths = pod_spec(objects), host_paths(objects)
    assert not any(spec.get(key) for key in ("hostNetwork", "hostPID", "hostIPC"))
    writable = set()
    for item in spec["containers"] + spec.get("initContainers", []):
        assert item["securityContext"] == {"privileged": False, "allowPrivilegeEscalation": False,
                                           "capabilities": {"drop": ["ALL"]}, "readOnlyRootFilesystem": True}
        assert all(mount.get("mountPropagation") != "Bidirectional" for mount in item["volumeMounts"])
        writable |= {paths[mount["name"]] for mount in item["volumeMounts"]
                     if mount["name"] in paths and not mount.get("readOnly")}
    assert writable == {"/run/cnr-agent"}


def test_the_kubelets_secrets_are_covered_and_its_volumes_are_not_kept_busy():
    objects = rendered({})
    mounts = {mount["mountPath"]: mount for mount in agent_container(objects)["volumeMounts"]}
    assert mounts["/var/lib/kubelet"]["mountPropagation"] == "HostToContainer"
    for name in ("pods", "plugins", "pki", "kubeconfig"):
        assert mounts[f"/var/lib/kubelet/{name}"]["name"] not in host_paths(objects)


def test_no_role_reaches_through_the_kubelet_and_nodes_may_read_no_more_pods_than_before():
    objects = rendered({"nodeCredentials": True, "publishNrt": True})
    account, nodes = (rights(one(objects, "ClusterRole", name)) for name in (RELEASE, f"{RELEASE}-nodes"))
    assert not any(resource == "nodes/proxy" or "*" in verb + resource for verb, resource in account)
    assert nodes <= account and not any(resource in ("pods", "nodes") for _, resource in nodes)


def test_the_binary_accepts_the_config_file_and_the_reports(folder):
    objects = rendered({"publishNrt": True, "kubelet.rootDir": str(folder / "kubelet"), "reports": {"rack.yaml": RACK},
                        "config": {"reporters": {"headroom": True}, "usage": {"intervalSeconds": 30}}})
    (folder / "config.yaml").write_text(one(objects, "ConfigMap")["data"]["config.yaml"])
    (folder / "reports").mkdir()
    (folder / "reports/rack.yaml").write_text(one(objects, "ConfigMap", f"{RELEASE}-reports")["data"]["rack.yaml"])
    Machine().write(folder / "root")
    result = cli("report", "--config", folder / "config.yaml", "--sysroot", folder / "root", "-o", "json",
                 "--reports-dir", folder / "reports")
    assert (result.returncode, result.stderr) == (0, "")
    assert RACK["spec"]["nodeResourceProperties"][0] in json.loads(result.stdout)["spec"]["nodeResourceProperties"]
