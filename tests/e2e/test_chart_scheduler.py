"""The chart's scheduler: what it renders, and its configuration and rights on the real programs."""
import contextlib
import re
import subprocess

import pytest
import yaml

from harness import chart, programs
from harness.agent import Agent
from harness.api import PODS
from harness.pods import container, pod
from harness.reader import Reader
from harness.release import RELEASE, installed, kinds, one, rendered
from harness.scheduling import NAME, Extender, Scheduler, opted_in, stopping, why_waiting
from harness.wait import until

OURS = f"{RELEASE}-scheduler"
ENABLED = {"scheduler.enabled": True}


def pod_spec(*arguments):
    text = chart.render("--set=scheduler.enabled=true", *arguments, release=RELEASE)
    objects = filter(None, yaml.safe_load_all(text))
    return one(objects, "Deployment", OURS)["spec"]["template"]["spec"]


def test_it_is_off_by_default_and_under_an_earlier_releases_values():
    assert "Deployment" not in kinds(rendered({})) | kinds(rendered({"scheduler": None}))


def test_enabling_it_on_an_earlier_releases_values_names_the_flag_that_works(capfd):
    with pytest.raises(subprocess.CalledProcessError):
        rendered(ENABLED | {"scheduler.image": None})
    assert "--reset-then-reuse-values" in capfd.readouterr().err


@pytest.mark.parametrize("version", ["v1.34.3", "v1.34.3-eks-113cf36", "v1.34.3-gke.1200", "v1.34.3+k3s1"])
def test_the_image_is_upstreams_of_the_clusters_version(version):
    assert pod_spec(f"--kube-version={version}")["containers"][0]["image"].endswith("/kube-scheduler:v1.34.3")


def test_it_has_no_privilege_and_the_extender_keeps_its_loopback_address():
    spec = pod_spec()
    assert spec["securityContext"]["runAsNonRoot"] and "hostNetwork" not in spec
    for item in spec["initContainers"] + spec["containers"]:
        assert item["securityContext"] == {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]},
                                           "privileged": False, "readOnlyRootFilesystem": True}
    assert not any("--listen" in word for word in spec["initContainers"][0]["args"])


def test_a_mistyped_choice_is_refused(capfd):
    with pytest.raises(subprocess.CalledProcessError):
        pod_spec("--set=scheduler.staleNodes=allow")
    assert "scheduler.staleNodes must be pass or refuse" in capfd.readouterr().err


def test_with_its_own_rights_it_leads_binds_and_wakes_and_doctor_says_so(cluster, api, make_node):
    node, reader = make_node(), Reader(cluster)
    result = reader.run(programs.AGENT, "doctor", "--scheduler")
    assert result.returncode == 2 and "scheduler.enabled=true" in result.stdout
    with contextlib.ExitStack() as stack:
        stack.enter_context(Agent.on(node)).wait_until_synced()
        stack.enter_context(installed(cluster, ENABLED | {"daemonSet": False}))
        stack.callback(api.delete, f"/apis/coordination.k8s.io/v1/namespaces/default/leases/{NAME}")
        token = api.create(f"/api/v1/namespaces/default/serviceaccounts/{OURS}/token", {})["status"]["token"]
        kubeconfig = cluster.kubeconfig(OURS, {"token": token})
        config = yaml.safe_load(api.get(f"/api/v1/namespaces/default/configmaps/{OURS}")["data"]["config.yaml"])
        extender = stack.enter_context(stopping(Extender(cluster, kubeconfig=kubeconfig))).wait_for("/readyz")
        scheduler = stack.enter_context(stopping(
            Scheduler(cluster, extender, kubeconfig, {"leaderElection": config["leaderElection"]})))

        for name, cpus in (("a", 5), ("b", 5)):
            api.create(PODS, opted_in(pod(name, container(cpus))))
            assert node.verdict(name) == ""
        api.create(PODS, opted_in(pod("c", container(4))))
        until(lambda: "no NUMA node with 4 free CPUs" in why_waiting(api, "c"), "the refusal")
        result = reader.run(programs.AGENT, "doctor", "--scheduler")
        assert result.returncode == 0 and "1 pod, and none is overlooked" in result.stdout
        node.delete("a")
        assert node.verdict("c") == ""
        assert "forbids" not in extender.log and "is forbidden" not in scheduler.log


@contextlib.contextmanager
def serving_mutating_policies(cluster):
    def restart(command):
        cluster.apiserver.stop()
        cluster.apiserver.command = command
        cluster.apiserver.start()
        cluster.wait_until_ready()

    usual, minor = cluster.apiserver.command, programs.minor_of("kube-apiserver")
    version = "v1alpha1" if minor < 34 else "v1beta1"
    restart(usual + ["--feature-gates=MutatingAdmissionPolicy=true",
                     f"--runtime-config=admissionregistration.k8s.io/{version}=true"] * (minor < 36))
    try:
        yield
    finally:
        restart(usual)


def test_a_namespaces_label_opts_its_pods_in(cluster, api):
    def scheduler_of(**spec):
        return api.create(f"{PODS}?dryRun=All", pod("asked", container(1), **spec))["spec"]["schedulerName"]

    def label(value):
        api.patch("/api/v1/namespaces/default",
                  {"metadata": {"labels": {"node.katalyst.kubewharf.io/scheduler": value}}})

    with serving_mutating_policies(cluster), installed(cluster, ENABLED | {"daemonSet": False}):
        try:
            label(NAME)
            until(lambda: scheduler_of() == NAME, "the policy")
            assert scheduler_of(schedulerName="volcano") == "volcano"
        finally:
            label(None)
        until(lambda: scheduler_of() == "default-scheduler", "the label to go")


@pytest.mark.parametrize("series, values, alert", [
    ('up{job="cnr-scheduler"}', "0x30", "CnrExtenderDown"),
    ("cnr_extender_current", "0x30", "CnrExtenderDown"),
    ("cnr_extender_current", "1x17 0 0 1x10", None),
    ('cnr_extender_nodes{state="stale"}', "2x30", "CnrExtenderSeesStaleNodes"),
    ('cnr_extender_nodes{state="none"}', "2x30", None),
    ('cnr_extender_unjudged_total{cause="unreadable"}', "0x10 1x20", "CnrExtenderPassesPodsUnjudged")])
def test_the_alerts_fire_and_are_quiet(folder, series, values, alert):
    (folder / "test.yaml").write_text(yaml.safe_dump({
        "rule_files": [str(chart.CHART / "scheduler-alerts.yaml")],
        "tests": [{"interval": "1m", "input_series": [{"series": series, "values": values}], "promql_expr_test": [{
            "expr": 'count by (alertname) (ALERTS{alertstate="firing"})', "eval_time": "20m",
            "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else []}]}]}))
    result = subprocess.run([programs.promtool(), "test", "rules", folder / "test.yaml"],
                            capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_manual_has_each_metric_and_the_alerts_use_no_other(cluster):
    def names(text):
        return {re.sub("_(bucket|sum|count)$", "", name) for name in re.findall(r"cnr_extender_(\w+)", text)}

    with stopping(Extender(cluster)) as extender:
        served = names(extender.wait_for("/readyz").ask("GET", "/metrics")[1])
    # No request has failed yet.
    assert served | {"api_errors_total"} == names((programs.PROJECT / "docs/scheduling.md").read_text())
    assert names((chart.CHART / "scheduler-alerts.yaml").read_text()) <= served
