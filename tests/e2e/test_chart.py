"""The Helm chart: what it renders, and what an agent can and cannot do with the rights that it grants."""
import contextlib
import http.client
import itertools
import json
import shutil
import ssl
import subprocess
import urllib.request

import pytest
import yaml

from harness import chart, cnr, programs
from harness.agent import clean_environment, cli
from harness.api import CNRS, PODS, Api, ApiError
from harness.cluster import API_PORT, CNR_CRD, RBAC
from harness.machine import Machine
from harness.pods import container, pod
from harness.wait import until, until_equal

RELEASE = "topology"  # The cluster already has a role named cnr-agent.
NRTS = "/apis/topology.node.k8s.io/v1alpha2/noderesourcetopologies"
DENIAL = "an agent may write only its own node's objects"
_users = (f"limited-{number}" for number in itertools.count())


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


@pytest.fixture(scope="module")
def node(make_module_node):
    return make_module_node()


@pytest.fixture(scope="module")
def nrt_crd(cluster, data):
    cluster.kubectl("create", "-f", data / "crds/nrt.yaml")
    until(lambda: cluster.api.get(NRTS), "the CRD")
    yield
    cluster.kubectl("delete", "-f", data / "crds/nrt.yaml")


def blank(collection, name):
    if collection == NRTS:
        return {"apiVersion": "topology.node.k8s.io/v1alpha2", "kind": "NodeResourceTopology",
                "metadata": {"name": name}, "zones": []}
    return {"apiVersion": "node.katalyst.kubewharf.io/v1alpha1", "kind": "CustomNodeResource",
            "metadata": {"name": name}}


class CertificateClient(Api):
    def __init__(self, cluster, name):
        self.files = cluster.folder / f"{name}.crt", cluster.folder / f"{name}.key"
        super().__init__(API_PORT, cluster.authority, token="")

    def _connect(self):
        context = ssl.create_default_context(cafile=self.authority)
        context.load_cert_chain(*self.files)
        return http.client.HTTPSConnection("127.0.0.1", self.port, context=context, timeout=60)


def refusal(client, method, path, body):
    """Empty if the API server would accept the write."""
    try:
        client.request(method, f"{path}?dryRun=All", body)
        return ""
    except ApiError as error:
        return str(error)


def denied_writes(client, name):
    """Of the ways to write that CNR, which exists, those that the policy stops."""
    refusals = {"create": refusal(client, "POST", CNRS, blank(CNRS, name)),
                "patch": refusal(client, "PATCH", f"{CNRS}/{name}", {"metadata": {"labels": {"a": "b"}}}),
                "status": refusal(client, "PATCH", f"{CNRS}/{name}/status", {"status": {"topologyPolicy": "None"}})}
    assert all(DENIAL in text or "AlreadyExists" in text for text in filter(None, refusals.values())), refusals
    return {write for write, text in refusals.items() if DENIAL in text}


class TestInstalled:
    EVERY_WRITE = {"create", "patch", "status"}

    @pytest.fixture(scope="class", autouse=True)
    def release(self, cluster, node):
        cluster.api.create(CNRS, blank(CNRS, "neighbour"))
        with installed(cluster, {"nodeCredentials": True, "publishNrt": False, "pluginDir": str(node.root / "socks")}):
            node.run(pod("agent", {"image": "pause"}, serviceAccountName=RELEASE))
            until_equal(lambda: denied_writes(self.account(cluster), "neighbour"), self.EVERY_WRITE)
            yield
            node.delete("agent")
        cluster.api.delete(f"{CNRS}/neighbour")

    @pytest.fixture(autouse=True)
    def without_a_cnr_afterwards(self, node):
        yield
        node.api.delete(node.cnr_path)

    @staticmethod
    def account(cluster, pod_name=None):
        """A client with a token of the chart's service account."""
        spec = {"boundObjectRef": {"apiVersion": "v1", "kind": "Pod", "name": pod_name}} if pod_name else {}
        answer = cluster.api.create(f"/api/v1/namespaces/default/serviceaccounts/{RELEASE}/token", {"spec": spec})
        return Api(API_PORT, cluster.authority, answer["status"]["token"])

    @pytest.fixture
    def node_kubeconfig(self, cluster, node):
        certificate, key = (str(cluster.folder / f"{node.name}.{suffix}") for suffix in ("crt", "key"))
        return cluster.kubeconfig(node.name, {"client-certificate": certificate, "client-key": key})

    @pytest.fixture
    def pod_environment(self, cluster, node):
        """Also mounts the pod's token."""
        mount = node.root / "run/secrets/kubernetes.io/serviceaccount"
        mount.mkdir(parents=True)
        shutil.copy(cluster.authority, mount / "ca.crt")
        (mount / "token").write_text(self.account(cluster, "agent").token)
        yield {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(API_PORT), "NODE_NAME": node.name}
        shutil.rmtree(node.root / "run/secrets")

    @staticmethod
    def expect_publishing(node, agent):
        agent.wait_until_synced()
        consumer = node.run(pod("db", container(2)))
        until_equal(lambda: list(cnr.allocations(node.cnr)), [(0, consumer)])
        node.delete("db")
        until_equal(lambda: cnr.condition(node.cnr, "KubeletConfigConfirmed")["status"], "True")
        assert agent.warnings == []

    def test_an_agent_with_its_pods_token_and_config_publishes_and_passes_its_probes(
            self, node, api, pod_environment, start_agent):
        config = api.get(f"/api/v1/namespaces/default/configmaps/{RELEASE}")["data"]["config.yaml"]
        self.expect_publishing(node, start_agent(node, kubeconfig=False, config=config, **pod_environment))
        spec = agent_container([api.get(f"/apis/apps/v1/namespaces/default/daemonsets/{RELEASE}")])
        ports = {port["name"]: port["containerPort"] for port in spec["ports"]}
        for probe in (spec["livenessProbe"]["httpGet"], spec["readinessProbe"]["httpGet"]):
            with urllib.request.urlopen(f"http://127.0.0.1:{ports[probe['port']]}{probe['path']}") as response:
                assert response.read() == b"ok\n"

    def test_a_pods_token_writes_its_own_nodes_object_and_no_other(self, cluster, node):
        client = self.account(cluster, "agent")
        client.create(CNRS, blank(CNRS, node.name))
        assert denied_writes(client, node.name) == set()
        assert denied_writes(client, "neighbour") == self.EVERY_WRITE

    def test_a_token_that_is_bound_to_no_pod_writes_nothing_and_the_agent_says_why(self, cluster, node, start_agent):
        client = self.account(cluster)
        agent = start_agent(node, kubeconfig=cluster.kubeconfig(credentials={"token": client.token}))
        assert DENIAL in until(lambda: agent.warnings)[0]
        assert node.cnr is None
        node.api.create(CNRS, blank(CNRS, node.name))
        assert denied_writes(client, node.name) == self.EVERY_WRITE

    def test_an_agent_with_the_nodes_certificate_publishes_and_doctor_passes(self, node, node_kubeconfig, start_agent):
        self.expect_publishing(node, start_agent(node, kubeconfig=node_kubeconfig))
        result = cli("doctor", "--config", "/dev/null", "--kubeconfig", node_kubeconfig, "-o", "json", node=node)
        assert result.returncode == 0, result.stdout
        assert {check["name"]: check["result"] for check in json.loads(result.stdout)["checks"]
                if check["result"] != "ok"} == {"list poddisruptionbudgets": "warning"}

    def test_a_nodes_certificate_writes_its_own_object_and_no_other(self, cluster, node):
        client = CertificateClient(cluster, node.name)
        client.create(CNRS, blank(CNRS, node.name))
        assert denied_writes(client, node.name) == set()
        assert denied_writes(client, "neighbour") == self.EVERY_WRITE

    def test_other_users_are_not_confined(self, cluster):
        assert denied_writes(Api(API_PORT, cluster.authority, cluster.tokens["agent"]), "neighbour") == set()


def test_the_policy_confines_node_resource_topologies_too(nrt_crd, cluster, emptied):
    with installed(cluster, {"publishNrt": True}):
        emptied.run(pod("agent", {"image": "pause"}, serviceAccountName=RELEASE))
        client = TestInstalled.account(cluster, "agent")
        until(lambda: DENIAL in refusal(client, "POST", NRTS, blank(NRTS, "neighbour")), "the policy to refuse")
        assert refusal(client, "POST", NRTS, blank(NRTS, emptied.name)) == ""


def source_is_refused(name):
    return lambda node, agent: any(source["name"] == name and "RBAC forbids" in source.get("error", "")
                                   for source in agent.status["sources"])


def upload_is_refused(kind, action):
    return lambda node, agent: f" to {action};" in agent.status.get(kind, {}).get("error", "")


def budgets_are_unknown(node, agent):
    status, body = agent.ask("GET", "/v1/budgets?namespace=default")
    return status == 503 and "RBAC forbids" in body["message"]


def config_is_unconfirmed(node, agent):
    return "nodes/configz" in cnr.condition(node.cnr, "KubeletConfigConfirmed").get("message", "")


CNR_NAME, NRT_NAME = "customnoderesources.node.katalyst.kubewharf.io", "noderesourcetopologies.topology.node.k8s.io"
# What goes wrong without each right.
SYMPTOMS = {
    **{(verb, resource): symptom for verb in ("list", "watch") for resource, symptom in {
        "nodes": source_is_refused("node"), "pods": source_is_refused("pods"),
        "customnoderesources": upload_is_refused("cnr", f"list and watch {CNR_NAME}"),
        "noderesourcetopologies": upload_is_refused("nrt", f"list and watch {NRT_NAME}")}.items()},
    **{(verb, name.partition(".")[0]): upload_is_refused(kind, f"{verb} {name}")
       for verb in ("create", "patch") for kind, name in (("cnr", CNR_NAME), ("nrt", NRT_NAME))},
    ("patch", "customnoderesources/status"): upload_is_refused("cnr", f"patch the status of {CNR_NAME}"),
    ("get", "nodes/configz"): config_is_unconfirmed,
    ("list", "poddisruptionbudgets"): budgets_are_unknown}


class TestEachVerb:
    @pytest.fixture(scope="class")
    def role(self):
        return one(rendered({"publishNrt": True}), "ClusterRole")

    @pytest.fixture(scope="class", autouse=True)
    def bystander(self, node):
        """Budgets are read only for the namespaces of the node's pods."""
        node.run(pod("bystander", {"image": "pause"}))
        yield
        node.api.delete(f"{PODS}/bystander?gracePeriodSeconds=0")

    @pytest.fixture
    def kubeconfig_without(self, nrt_crd, cluster, api, node, role):
        """For a new user each time, since the kubelet remembers what a user may do."""
        user = next(_users)

        def make(right):
            rules = [{"apiGroups": rule["apiGroups"], "resources": [resource], "verbs": [verb]}
                     for rule in role["rules"] for resource in rule["resources"] for verb in rule["verbs"]
                     if (verb, resource) != right]
            api.create(f"{RBAC}/clusterroles", {"metadata": {"name": user}, "rules": rules})
            api.create(f"{RBAC}/clusterrolebindings", {
                "metadata": {"name": user}, "subjects": [{"kind": "User", "name": user}],
                "roleRef": {"kind": "ClusterRole", "name": user}})
            granted = {"resource": rules[0]["resources"][0], "verb": rules[0]["verbs"][0]}
            until(lambda: api.create("/apis/authorization.k8s.io/v1/subjectaccessreviews", {
                "spec": {"user": user, "resourceAttributes": granted}})["status"]["allowed"], "the role to count")
            certificate, key = cluster.issue(user, f"/CN={user}")
            return cluster.kubeconfig(user, {"client-certificate": str(certificate), "client-key": str(key)})

        yield make
        for path in (f"{RBAC}/clusterrolebindings/{user}", f"{RBAC}/clusterroles/{user}", node.cnr_path,
                     f"{NRTS}/{node.name}"):
            api.delete(path)

    def test_every_granted_verb_has_a_known_use(self, role):
        assert rights(role) == set(SYMPTOMS)
        assert rights(one(rendered({}), "ClusterRole")) == {
            right for right in SYMPTOMS if right[1] != "noderesourcetopologies"}

    def test_with_all_of_them_nothing_goes_wrong(self, node, api, kubeconfig_without, start_agent):
        agent = start_agent(node, "--publish-nrt", kubeconfig=kubeconfig_without(None)).wait_until_synced()
        until(lambda: agent.status["nrt"]["inSync"], "the NodeResourceTopology")
        api.patch(node.cnr_path, {"spec": None})
        api.patch(f"{NRTS}/{node.name}", {"zones": []})
        until(lambda: node.cnr.get("spec") and api.get(f"{NRTS}/{node.name}")["zones"], "the repairs")
        assert [right for right, symptom in SYMPTOMS.items() if symptom(node, agent)] == []
        assert agent.warnings == []

    @pytest.mark.parametrize("right", SYMPTOMS, ids="-".join)
    def test_without_any_one_something_breaks(self, node, api, kubeconfig_without, start_agent, right):
        if right[0] == "patch":
            for collection in (CNRS, NRTS):
                api.create(collection, blank(collection, node.name))
        agent = start_agent(node, "--publish-nrt", kubeconfig=kubeconfig_without(right))
        agent.get("/healthz")
        assert until(lambda: SYMPTOMS[right](node, agent), f"the lack of {right} to show")


@pytest.fixture
def our_crd_afterwards(cluster):
    yield
    cluster.install_crd()


def test_the_crd_comes_with_the_chart_and_stays_with_its_objects(our_crd_afterwards, cluster, api):
    ours = api.get(CNR_CRD)["spec"]
    cluster.remove_crd()
    with installed(cluster, {"crd": False}):
        assert api.get(CNR_CRD) is None
    with installed(cluster, {}):
        assert api.get(CNR_CRD)["spec"] == ours
        until(lambda: api.get(CNRS), "the CRD")
        api.create(CNRS, blank(CNRS, "kept"))
        helm(cluster, "upgrade", RELEASE, chart.CHART)
        helm(cluster, "rollback", RELEASE)
    assert api.get(f"{RBAC}/clusterroles/{RELEASE}") is None
    assert "deletionTimestamp" not in api.get(CNR_CRD)["metadata"] and api.get(f"{CNRS}/kept")


def test_a_crd_that_is_already_there_is_left_alone(data, our_crd_afterwards, cluster, api):
    cluster.install_crd(yaml.safe_load((data / "crds/cnr-2026.yaml").read_text()))
    before = api.get(CNR_CRD)
    with installed(cluster, {}):
        assert api.get(CNR_CRD) == before
    assert api.get(CNR_CRD) == before
