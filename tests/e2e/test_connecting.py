"""Each way to present credentials, and each way for that to go wrong."""
import base64
import contextlib
import json
import shutil

import pytest

from harness import cnr
from harness.cluster import API_PORT, NODE_ADDRESS, RBAC
from harness.proxy import Proxy
from harness.wait import until, until_equal


@pytest.fixture(scope="module")
def node(make_module_node):
    return make_module_node()


def expect_publishing(node, agent):
    agent.wait_until_synced()
    until_equal(lambda: cnr.condition(node.cnr, "KubeletConfigConfirmed").get("status"), "True")


def expect_repair(node):
    node.api.delete(node.cnr_path)
    until(lambda: cnr.zones(node.cnr), "the object to come back")


def test_a_client_certificate_given_as_data(emptied, cluster, start_agent):
    certificate, key = (base64.b64encode(file.read_bytes()).decode() for file in cluster.issue("client", "/CN=agent"))
    kubeconfig = cluster.kubeconfig(credentials={"client-certificate-data": certificate, "client-key-data": key})
    expect_publishing(emptied, start_agent(emptied, kubeconfig=False, KUBECONFIG=str(kubeconfig)))


def test_a_token_file_that_is_mended_later(emptied, cluster, folder, start_agent):
    (folder / "token").write_text("expired-secret\n")
    agent = start_agent(emptied, kubeconfig=cluster.kubeconfig(credentials={"tokenFile": str(folder / "token")}))
    until(lambda: agent.warnings)
    (folder / "token").write_text(cluster.tokens["agent"] + "\n")
    expect_publishing(emptied, agent)
    assert agent.warnings == ["the API server does not accept our credentials; renew the token or client certificate"]
    assert "expired-secret" not in agent.log and cluster.tokens["agent"] not in agent.log


@pytest.mark.parametrize("expiry, runs_again", [("2001-01-01T00:00:00.5+01:00", True), ("9999-01-01T00:00:00Z", False)])
def test_an_exec_plugin_runs_again_when_its_token_expires(emptied, cluster, folder, start_agent, expiry, runs_again):
    version = "client.authentication.k8s.io/v1"
    answer = {"apiVersion": version, "status": {"token": cluster.tokens["agent"], "expirationTimestamp": expiry}}
    agent = start_agent(emptied, kubeconfig=cluster.kubeconfig(credentials={"exec": {
        "apiVersion": version, "command": "sh", "env": [{"name": "ANSWER", "value": json.dumps(answer)}],
        "args": ["-c", f'echo "$KUBERNETES_EXEC_INFO" >> {folder}/runs; echo "$ANSWER"']}}))
    expect_publishing(emptied, agent)
    runs = (folder / "runs").read_text().splitlines()
    assert json.loads(runs[0]) == {"apiVersion": version, "kind": "ExecCredential", "spec": {"interactive": False}}
    assert (len(runs) > 1) == runs_again


def test_a_missing_exec_plugin_gives_its_hint(emptied, cluster, start_agent):
    agent = start_agent(emptied, kubeconfig=cluster.kubeconfig(credentials={"exec": {
        "apiVersion": "client.authentication.k8s.io/v1", "command": "no-such-plugin", "installHint": "Install it"}}))
    until(lambda: agent.warnings)
    assert "exec plugin no-such-plugin: No such file or directory. Install it" in agent.warnings[0]


@pytest.fixture
def mount_token(node, cluster, api):
    """Makes the service account "old" or "new", with the agent's rights, and mounts its token as in a pod."""
    accounts = "/api/v1/namespaces/default/serviceaccounts"
    mount = node.root / "run/secrets/kubernetes.io/serviceaccount"
    mount.mkdir(parents=True)
    shutil.copy(cluster.authority, mount / "ca.crt")
    api.create(f"{RBAC}/clusterrolebindings", {
        "metadata": {"name": "accounts"}, "roleRef": {"kind": "ClusterRole", "name": "cnr-agent"},
        "subjects": [{"kind": "ServiceAccount", "namespace": "default", "name": name} for name in ("old", "new")]})

    def mount_token(name):
        api.create(accounts, {"metadata": {"name": name}})
        (mount / "token").write_text(api.create(f"{accounts}/{name}/token", {"spec": {}})["status"]["token"])

    yield mount_token
    shutil.rmtree(node.root / "run/secrets")
    for path in (f"{RBAC}/clusterrolebindings/accounts", f"{accounts}/old", f"{accounts}/new"):
        api.delete(path)


def test_in_a_pod_the_service_accounts_token_rotates(emptied, api, mount_token, start_agent):
    mount_token("old")
    agent = start_agent(emptied, kubeconfig=False, KUBERNETES_SERVICE_HOST="127.0.0.1",
                        KUBERNETES_SERVICE_PORT=str(API_PORT), NODE_NAME=emptied.name)
    expect_publishing(emptied, agent)
    mount_token("new")
    api.patch(f"{RBAC}/clusterrolebindings/accounts",
              {"subjects": [{"kind": "ServiceAccount", "namespace": "default", "name": "new"}]})
    expect_repair(emptied)
    assert agent.warnings == []


def test_the_server_is_verified_by_authority_and_by_name(emptied, cluster, start_agent):
    before = len(cluster.agent_requests())
    other = cluster.issue("other-authority", "/CN=other", signed=False)[0]
    for wrong in ({"certificate_authority": str(other)}, {"tls_server_name": "elsewhere.test"}):
        agent = start_agent(emptied, kubeconfig=cluster.kubeconfig(**wrong))
        until(lambda: agent.warnings)
        assert len(agent.warnings) == 1 and "check certificate-authority" in agent.warnings[0]
    assert len(cluster.agent_requests()) == before
    right = cluster.kubeconfig(server=f"https://{NODE_ADDRESS}:{API_PORT}/", tls_server_name="api.test")
    expect_publishing(emptied, start_agent(emptied, kubeconfig=right))


def wait_for_retries(cluster, request):
    before = cluster.agent_requests().count(request)
    until(lambda: cluster.agent_requests().count(request) >= before + 3, "the agent to keep trying")


def test_a_missing_crd(emptied, cluster, start_agent):
    cluster.remove_crd()
    agent = start_agent(emptied)
    wait_for_retries(cluster, ("list", "customnoderesources"))
    assert agent.ask("GET", "/readyz")[0] == 503
    cluster.install_crd()
    expect_publishing(emptied, agent)
    assert len(agent.warnings) == 1 and "kubectl apply -f packaging/crd.yaml" in agent.warnings[0]


def test_denied_rbac(emptied, cluster, start_agent):
    agent = start_agent(emptied, kubeconfig=cluster.kubeconfig("stranger"))
    wait_for_retries(cluster, ("list", "pods"))
    assert sorted(agent.warnings) == [
        f'RBAC forbids user "stranger" to list and watch {resource}; bind it to the ClusterRole in packaging/rbac.yaml'
        for resource in ("customnoderesources.node.katalyst.kubewharf.io", "nodes", "pods")]
    cluster.grant("stranger")
    expect_publishing(emptied, agent)
    cluster.revoke("stranger")


def test_a_wrong_node_name(emptied, api, start_agent):
    agent = start_agent(emptied, "--node-name", "misspelt")
    until(lambda: agent.warnings)
    assert len(agent.warnings) == 1 and 'no Node named "misspelt"; set --node-name' in agent.warnings[0]
    path = emptied.cnr_path.replace(emptied.name, "misspelt")
    assert agent.ask("GET", "/readyz")[0] == 503 and api.get(path) is None
    api.create("/api/v1/nodes", {"metadata": {"name": "misspelt"}})
    until(lambda: api.get(path), "the object")
    agent.wait_until_synced().stop()
    api.delete("/api/v1/nodes/misspelt")
    api.delete(path)


def test_a_server_that_is_unreachable_at_first(emptied, cluster, start_agent):
    address = f"https://127.0.0.1:{API_PORT + 1}"
    agent = start_agent(emptied, kubeconfig=cluster.kubeconfig(server=address))
    until(lambda: agent.warnings)
    assert len(agent.warnings) == 1 and f"cannot reach the API server at {address}" in agent.warnings[0]
    with contextlib.closing(Proxy(cluster, API_PORT + 1)):
        expect_publishing(emptied, agent)
