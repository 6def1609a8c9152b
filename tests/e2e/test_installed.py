"""What `cmake --install` puts beside the program: the man page, and completion for three shells."""
import contextlib
import os
import pty
import re
import select
import subprocess

import pytest

from harness import programs
from harness.agent import clean_environment, cli


@pytest.fixture(scope="module")
def prefix(scratch):
    subprocess.run(["cmake", "--install", programs.PROJECT / "build", "--prefix", "/usr"], check=True,
                   env=os.environ | {"DESTDIR": str(scratch / "installed")})
    return scratch / "installed/usr"


@pytest.fixture(scope="module")
def commands():
    names = re.findall(r"^  (\w\S*) ", cli("--help").stdout, re.MULTILINE)
    assert {"run", "doctor", "prune"} < set(names)
    return names


SCRIPTS = {"bash": "share/bash-completion/completions/cnr-agent", "zsh": "share/zsh/vendor-completions/_cnr-agent",
           "fish": "share/fish/vendor_completions.d/cnr-agent.fish"}
SHELLS = {"bash": (["bash", "--norc"], "source {script}"),
          "zsh": (["zsh", "-f"], "fpath=({script.parent} $fpath); autoload compinit; compinit -u -D"),
          "fish": (["fish", "--no-config"], "set fish_autosuggestion_enabled 0; source {script}")}


def test_cmake_installs_a_program_that_runs_and_what_goes_with_it(prefix):
    assert {str(path.relative_to(prefix)) for path in prefix.rglob("*") if path.is_file()} >= {
        "bin/cnr-agent", "lib/systemd/system/cnr-agent.service", "lib/systemd/system/cnr-agent.socket",
        "lib/sysusers.d/cnr-agent.conf", "share/cnr-agent/config.yaml", "share/cnr-agent/node-credential.conf",
        "share/man/man8/cnr-agent.8", *SCRIPTS.values()}
    assert subprocess.check_output([prefix / "bin/cnr-agent", "version"], text=True) == cli("version").stdout


@contextlib.contextmanager
def typing_into(command, folder, environment):
    """Yields a function that types a line, and returns what the shell then prints between double brackets."""
    ours, theirs = pty.openpty()
    shell = subprocess.Popen(["setsid", "--ctty", *command], stdin=theirs, stdout=theirs, stderr=theirs, cwd=folder,
                             env=environment)

    def type_line(line):
        os.write(ours, f"{line}\n".encode())
        seen = ""
        while not (found := re.search(r"\[\[([^%\n]*)\]\]", seen)):
            assert select.select([ours], [], [], 60)[0], seen
            seen += os.read(ours, 65536).decode(errors="replace")
        return found[1]

    try:
        yield type_line
    finally:
        shell.kill()
        shell.wait()
        os.close(ours)
        os.close(theirs)


@pytest.mark.parametrize("shell", SHELLS)
def test_a_shell_completes_commands_flags_values_and_files(prefix, folder, shell):
    script, (command, load) = prefix / SCRIPTS[shell], SHELLS[shell]
    assert cli("completion", shell).stdout == script.read_text()
    (folder / "database.yaml").touch()
    # It stands in for the program when the completed line is run, and shows the line.
    (folder / "cnr-agent").write_text(f'#!/bin/sh\n[ "$1" = __complete ] && exec {prefix}/bin/cnr-agent "$@"\n'
                                      'printf "[[%s]]\\n" "$*"\n')
    (folder / "cnr-agent").chmod(0o755)
    environment = clean_environment(HOME=str(folder), TERM="xterm", PATH=f"{folder}:{os.environ['PATH']}")
    with typing_into(command, folder, environment) as type_line:
        assert type_line(f"{load.format(script=script)}; cnr-agent loaded") == "loaded"
        for typed, expected in [("do", "doctor"), ("help est", "help estimate"), ("prune --d", "prune --dry-run"),
                                ("fit --policy sing", "fit --policy single-numa-node"),
                                ("fit --output=y", "fit --output=yaml"), ("fit -f data", "fit -f database.yaml"),
                                ("fit --require pinned,a", "fit --require pinned,aligned"),
                                ("fit --cpu data", "fit --cpu data")]:
            assert type_line(f"cnr-agent {typed}\t") == expected


def test_the_man_page_has_each_command_with_the_flags_of_its_help(prefix, commands):
    page = re.sub(r"\\&|\\(?=-)", "", (prefix / "share/man/man8/cnr-agent.8").read_text())
    sections = dict(re.findall(r"^\.SS\ncnr-agent (\w+)(.*?)(?=^\.S[SH])", page, re.MULTILINE | re.DOTALL))
    assert list(sections) == commands
    for command, section in sections.items():
        flags = re.findall(r"^  (-\S.*?)(?:  |$)", cli("help", command).stdout, re.MULTILINE)
        assert re.findall(r"^\.B\n(-.*)", section, re.MULTILINE) == flags
