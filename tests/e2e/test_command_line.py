"""The command line has kubectl's habits, and says what is wrong in the user's own terms."""
import json
import os
import re
import shlex
import subprocess

import pytest
import yaml

from harness import programs
from harness.agent import answer, clean_environment, cli
from harness.machine import Machine, write_files
from harness.pods import container, deployment, pod


@pytest.fixture(scope="module")
def template(scratch):
    path = scratch / "command-line-template.yaml"
    path.write_text(cli("template", "--sockets", "2", "--cores-per-numa", "8", "--memory", "64Gi", "--policy",
                        "best-effort", "--device", "nvidia.com/gpu=2", "--hugepages", "1Gi=4").stdout)
    return path


def manifest(name):
    return yaml.safe_dump(deployment(name, 1, pod("", container(1))))


def names(template, *arguments, stdin=None):
    return [one["name"] for one in answer("fit", "--template", template, *arguments, stdin=stdin)["workloads"]]


def complaint(*arguments, stdin=None):
    result = cli(*arguments, stdin=stdin)
    assert (result.returncode, result.stdout) == (2, "")
    return result.stderr


def test_several_files_and_folders_are_one_input(template, folder):
    scaler = {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "a"},
              "spec": {"scaleTargetRef": {"kind": "Deployment", "name": "a"}, "minReplicas": 3}}
    write_files(folder, {"a.yaml": manifest("a"), "b.YAML": manifest("b"), "notes.txt": "-: [", ".hidden.yaml": "[",
                         "inner/c.yml": manifest("c"), "inner/scaler.json": json.dumps(scaler), ".git/d.yaml": "["})
    (folder / "inner/loop").symlink_to(folder)
    assert names(template, "-f", folder) == ["a", "b"]
    assert names(template, "--filename", folder / "inner", "-f", "-", "--file", folder / "b.YAML", "-f", folder,
                 stdin=manifest("piped")) == ["c", "piped", "b", "a"]
    everything = answer("fit", "--template", template, "-R", "-f", folder)["workloads"]
    assert [(one["name"], one["wanted"]) for one in everything] == [("a", 3), ("b", 1), ("c", 1)]


def test_a_mistake_in_one_of_several_files_names_it(template, folder):
    write_files(folder, {"a.yaml": manifest("a"), "b.yaml": manifest("b").replace("100Mi", "100MB")})
    assert f"{folder}/b.yaml: document 1 (Deployment b): " in complaint("fit", "--template", template, "-f", folder)


def test_replicas_replace_the_count_in_a_file(template):
    found = answer("estimate", "--template", template, "-f", "-", "--replicas", "40", stdin=manifest("a"))
    assert found["nodes"] == 3


def test_replicas_do_not_multiply_a_jobs_master(template):
    role = {"template": {"spec": pod("", container(1))["spec"]}}
    job = {"apiVersion": "kubeflow.org/v1", "kind": "PyTorchJob", "metadata": {"name": "train"},
           "spec": {"pytorchReplicaSpecs": {"Master": role, "Worker": role}}}
    assert "one of several roles" in complaint("fit", "--template", template, "-f", "-", "--replicas", "4",
                                               stdin=json.dumps(job))


def test_files_share_the_limit_on_what_aliases_expand_to(template, folder):
    levels = "".join(f"  k{level + 1}: &k{level + 1} [{', '.join([f'*k{level}'] * 9)}]\n" for level in range(5))
    write_files(folder, {f"{index}.yaml": f"kind: Filler\ndata:\n  k0: &k0 [a, a, a, a, a]\n{levels}"
                         for index in range(20)})
    assert names(template, "-f", "-", "-f", folder / "0.yaml", stdin=manifest("a")) == ["a"]
    assert "aliases expand past the limit" in complaint("fit", "--template", template, "-f", folder)


def test_a_pipe_in_a_folder_is_not_waited_for(template, folder):
    write_files(folder, {"a.yaml": manifest("a")})
    os.mkfifo(folder / "b.yaml")
    assert names(template, "-f", folder) == ["a"]


def test_an_argument_may_follow_a_flag_that_can_be_repeated():
    stored = programs.PROJECT / "tests/stored/0.1.0/snapshot.json"
    assert [row["node"] for row in answer("nodes", "--existing", stored, "node-10250")["nodes"]] == ["node-10250"]


def test_the_text_begins_with_the_policy_that_is_tried(template):
    text = cli("fit", "--cpu", "2", "--template", template, "--policy", "none", "--scope", "pod").stdout
    assert text.startswith("If the kubelet had the policy none and the scope pod:\nFits on ")


def test_helms_dry_run_is_told_from_manifests(template):
    report = f"NAME: db\nLAST DEPLOYED: today\nSTATUS: pending-install\nMANIFEST:\n---\n{manifest('a')}\nNOTES:\nA: b"
    assert "use `helm template`" in complaint("fit", "--template", template, "-f", "-", stdin=report)


@pytest.mark.parametrize("command", ["fit", "estimate"])
def test_yaml_is_the_same_answer_as_json(template, command):
    question = command, "--cpu", "3", "--memory", "1Gi", "--template", template
    assert yaml.safe_load(cli(*question, "-o", "yaml").stdout) == answer(*question)


@pytest.mark.parametrize("arguments, expected", [
    ("estimte", 'there is no command "estimte"; did you mean estimate?'),
    ("help fti", 'there is no command "fti"; did you mean fit?'),
    ("frobnicate", 'there is no command "frobnicate"; see `cnr-agent help`'),
    ("fit --replica 3", "fit does not take --replica 3; did you mean --replicas?"),
    ("fit --gpu 1", "fit does not take --gpu 1; give a device as --resource nvidia.com/gpu=1"),
    ("fit db.yaml", "fit does not take db.yaml; if that is a file, put -f before it"),
    ("fit -o wide", '--output: "wide" is not one of text, json, yaml; see `cnr-agent help fit`'),
    ("fit --require pinned,fast", '--require: "fast" is not one of pinned, aligned'),
    ("fit --require= --cpu 2", "--require needs a value"),
    ("fit --replicas many", '--replicas: "many" is not a whole number from 0 to 1000000'),
    ("fit --priority high", '--priority: "high" is not a whole number'),
    ("template --price cheap", '--price: "cheap" is not a number'),
    ("fit --cpu", "--cpu needs a value"),
    ("fit --cpu 1 --cpu 2", "--cpu may be given only once"),
    ("fit --memory 8GB", '--memory: "8GB" is not a quantity'),
    ("fit --cpu=-1", "--cpu: must not be negative"),
    ("fit --resource nvidia.com/gpu=0.5", "--resource nvidia.com/gpu: must be a whole number"),
    ("fit -f https://example.com/db.yaml", "-f does not take a URL"),
    ("template --cpus 4 --memory 8Gi --hugepages 1G=4", "--hugepages: no page has the size 1G"),
    ("why", "why needs POD")])
def test_a_mistake_is_named_in_the_users_terms(arguments, expected):
    assert complaint(*arguments.split()).startswith(f"cnr-agent: {expected}")


def test_a_machine_without_a_kubelet_does_not_answer_under_another_name(folder, no_kubelet):
    (folder / "config.yaml").write_text(no_kubelet + "nodeName: laptop")
    question = "fit", "--cpu", "100m", "--config", folder / "config.yaml", "--node-name"
    assert cli(*question, "laptop").returncode == 0
    assert "this machine is laptop, and not worker" in complaint(*question, "worker")


def test_a_reader_that_has_gone_gets_no_complaint(template):
    reader, writer = os.pipe()
    os.close(reader)
    # Without restore_signals, SIGPIPE stays ignored as Python has it.
    result = subprocess.run([programs.AGENT, "fit", "--cpu", "1", "--template", template], stdout=writer,
                            stderr=subprocess.PIPE, env=clean_environment(), restore_signals=False)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.parametrize("columns", [60, 80, 100])
def test_text_fits_the_terminal_and_breaks_between_words(template, folder, columns):
    Machine(numa_per_socket=4, cores_per_numa=12, hugepages={"1Gi": 2}).write(folder)
    pods = "--memory", "1Gi", "--resource", "nvidia.com/gpu=1", "--template", template
    for arguments in [("report", "--sysroot", folder), ("fit", "--cpu", "9", *pods), ("fit", "--cpu", "99", *pods),
                      ("fit", "--cpu", "99", *pods, template), ("estimate", "--cpu", "9", "--replicas", "9", *pods),
                      ("estimate", "--cpu", "9", *pods, template), ("fit", "--gpu", "1", "--memory", "1Gi")]:
        whole, narrow = (cli(*arguments, "--config", "/dev/null", **more) for more in ({}, {"COLUMNS": str(columns)}))
        assert max(map(len, (narrow.stdout + narrow.stderr).splitlines())) <= columns, narrow.stdout
        words, kept = (set(re.findall(r"[A-Za-z]+", one.stdout + one.stderr)) for one in (whole, narrow))
        assert words == kept


@pytest.fixture(scope="module")
def programs_by_name(scratch):
    (scratch / "kubectl-cnr").symlink_to(programs.AGENT)
    return {"cnr-agent": programs.AGENT, "kubectl cnr": scratch / "kubectl-cnr"}


@pytest.mark.parametrize("name", ["cnr-agent", "kubectl cnr"])
def test_each_commands_help_has_examples_that_it_takes_and_its_exit_statuses(programs_by_name, name):
    def run(*words):
        return subprocess.run([programs_by_name[name], *words], capture_output=True, text=True, env=clean_environment())

    commands = re.findall(r"^  (\w\S*) ", run("help").stdout, re.MULTILINE)
    assert {"fit", "why", "version"} < set(commands)
    for command in commands:
        text = run("help", command).stdout
        assert text == run(command, "--help").stdout and max(map(len, text.splitlines())) <= 80
        assert re.search(r"^Exit status:\n  0  \w", text, re.MULTILINE), command
        examples = re.findall(rf"^  {name} ({command}\b.*)", text.replace("\\\n", ""), re.MULTILINE)
        assert examples, command
        for example in examples:
            # The unknown flag keeps it from running, and must be all that is wrong.
            assert "does not take --unknown;" in run(*shlex.split(example), "--unknown").stderr, example
