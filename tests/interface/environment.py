"""Finds the environment variables that the agent heeds, by their effects."""
import shutil

from harness.agent import cli
from harness.cluster import API_PORT


def _heeds_the_service_address(lab):
    """As in a pod, whose credentials are mounted at a fixed place."""
    cluster = lab.node.cluster
    account = lab.node.root / "run/secrets/kubernetes.io/serviceaccount"
    account.mkdir(parents=True)
    shutil.copy(cluster.authority, account / "ca.crt")
    (account / "token").write_text(cluster.tokens["agent"])
    with lab.agent("--no-publish", KUBERNETES_SERVICE_HOST="127.0.0.1", KUBERNETES_SERVICE_PORT=str(API_PORT)) as agent:
        server = agent.status.get("apiServer")
    shutil.rmtree(account)
    return server == f"https://127.0.0.1:{API_PORT}"


def _finds_the_users_socket(lab):
    runtime_dir = lab.folder / "runtime"
    with lab.agent(socket=runtime_dir / "cnr-agent/agent.sock"):
        return cli("status", "--config", lab.config, node=lab.node, XDG_RUNTIME_DIR=str(runtime_dir)).returncode == 0


def observe(lab):
    in_a_pod = _heeds_the_service_address(lab)
    heeded = {"NODE_NAME": lab.output("report", NODE_NAME="given")["metadata"]["name"] == "given",
              "KUBECONFIG": "node" in lab.output("snapshot", KUBECONFIG=str(lab.node.cluster.kubeconfig())),
              "KUBERNETES_SERVICE_HOST": in_a_pod, "KUBERNETES_SERVICE_PORT": in_a_pod,
              "XDG_RUNTIME_DIR": _finds_the_users_socket(lab)}
    return {"environment": {name: "heeded" for name, is_heeded in heeded.items() if is_heeded}}
