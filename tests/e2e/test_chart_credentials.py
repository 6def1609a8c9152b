"""With the chart installed, a pod's token or a node's certificate publishes that node, and writes no other."""
import http.client
import json
import shutil
import ssl
import urllib.request

import pytest

from harness import cnr
from harness.agent import cli
from harness.api import CNRS, EVENTS, Api, ApiError
from harness.cluster import API_PORT
from harness.nrt import NRTS, nrt_crd_installed
from harness.pods import container, pod
from harness.release import RELEASE, agent_container, blank, installed
from harness.wait import until, until_equal

DENIAL = "an agent may write only its own node's objects"


@pytest.fixture(scope="module")
def node(make_module_node):
    return make_module_node()


class CertificateClient(Api):
    def __init__(self, cluster, name):
        self.files = cluster.folder / f"{name}.crt", cluster.folder / f"{name}.key"
        super().__init__(API_PORT, cluster.authority, token="")

    def connect(self, timeout=60):
        context = ssl.create_default_context(cafile=self.authority)
        context.load_cert_chain(*self.files)
        return http.client.HTTPSConnection("127.0.0.1", self.port, context=context, timeout=timeout)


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
            # The API server takes a moment to swap an earlier release's policy for this one's.
            for client in (self.account(cluster), CertificateClient(cluster, node.name)):
                until_equal(lambda: denied_writes(client, "neighbour"), self.EVERY_WRITE)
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

    def test_an_agents_events_must_name_its_own_node(self, cluster, node):
        def event(host, component="cnr-agent"):
            return {"metadata": {"name": "trial"}, "involvedObject": {"kind": "Pod", "namespace": "default"},
                    "source": {"component": component, "host": host}}

        account, kubelet = self.account(cluster, "agent"), CertificateClient(cluster, node.name)
        cluster.api.create(EVENTS, event("neighbour") | {"metadata": {"name": "theirs"}})
        try:
            for client in (account, kubelet):
                until(lambda: "its own node's Events" in refusal(client, "POST", EVENTS, event("neighbour")),
                      "the policy")
                assert refusal(client, "POST", EVENTS, event(node.name)) == ""
                assert refusal(client, "POST", EVENTS, event(node.name) | {"reportingInstance": "neighbour"})
                assert refusal(client, "PATCH", f"{EVENTS}/theirs", {"source": {"host": node.name}})
        finally:
            cluster.api.delete(f"{EVENTS}/theirs")
        assert refusal(account, "POST", EVENTS, event("neighbour", "kubelet"))
        assert refusal(kubelet, "POST", EVENTS, event("", "kube-proxy")) == ""

    def test_a_rejected_pod_gets_its_event_under_the_policy(self, node, api, pod_environment, start_agent):
        agent = start_agent(node, kubeconfig=False, **pod_environment).wait_until_synced()
        uid = node.bind(pod("wide", container(12)))["metadata"]["uid"]
        until(lambda: api.get(f"{EVENTS}?fieldSelector=source=cnr-agent,involvedObject.uid={uid}")["items"],
              "the Event")
        node.delete("wide")
        assert agent.warnings == []

    def test_other_users_are_not_confined(self, cluster):
        assert denied_writes(Api(API_PORT, cluster.authority, cluster.tokens["agent"]), "neighbour") == set()


def test_the_policy_confines_node_resource_topologies_too(cluster, api, emptied):
    with nrt_crd_installed(api), installed(cluster, {"publishNrt": True}):
        emptied.run(pod("agent", {"image": "pause"}, serviceAccountName=RELEASE))
        client = TestInstalled.account(cluster, "agent")
        until(lambda: DENIAL in refusal(client, "POST", NRTS, blank(NRTS, "neighbour")), "the policy to refuse")
        assert refusal(client, "POST", NRTS, blank(NRTS, emptied.name)) == ""
