"""Finds the commands and their flags by trying them. The help only suggests what to try, so it may be reworded."""
import functools
import re

from harness.agent import cli

from . import pins

UNKNOWN_FLAG = "--no-such-flag"
FORMATS = ("text", "json", "yaml", "tree")
CHOICES = {"-o": FORMATS, "--output": FORMATS, "--log-format": FORMATS,
           "--policy": ("none", "best-effort", "restricted", "single-numa-node"), "--scope": ("container", "pod"),
           "--require": ("pinned", "aligned"), "--unknown-nodes": ("pass", "refuse"),
           "--stale-nodes": ("pass", "refuse")}


@functools.cache
def _complaint(*words):
    return cli(*words).stderr


def _accepts(command, *words):
    """An unknown flag keeps the command from running. The complaint grows by whatever else is wrong with the line."""
    return _complaint(command, UNKNOWN_FLAG, *words) == _complaint(command, UNKNOWN_FLAG)


def _flag_listing(command, flag):
    values = [value for value in CHOICES.get(flag, ["1"]) if _accepts(command, flag, value)]
    if _accepts(command, flag):
        return {} if values else {f"{command} {flag}": "switch"}
    if not values:
        return {}
    listing = {f"{command} {flag}": "takes a value"}
    if flag in CHOICES:
        listing |= {f"{command} {flag} {value}": "choice" for value in values}
    if _accepts(command, flag, values[0], flag, values[0]):
        listing[f"{command} {flag} ..."] = "may be repeated"
    return listing


def _copies_a_certificate(folder):
    """The chart's init container runs this command, which the help does not show."""
    (folder / "from.crt").write_text("certificate")
    result = cli("copy-certificate", folder / "from.crt", folder / "to.crt")
    return result.returncode == 0 and (folder / "to.crt").read_text() == "certificate"


def observe(folder):
    pinned = [name.split() for release in pins.releases() for name in pins.read(release, "commands")]
    general_help = cli("--help").stdout
    listing = {flag: "switch" for flag in ("-h", "--help", "--version") if cli(flag).returncode == 0}
    if _copies_a_certificate(folder):
        listing["copy-certificate FROM TO"] = "command"
    for command in {*re.findall(r"^ +([a-z][a-z-]*) ", general_help, re.M),
                    *(words[0] for words in pinned if len(words) == 1 and not words[0].startswith("-"))}:
        own_help = cli(command, "--help")
        if own_help.returncode != 0 or own_help.stdout == general_help:
            continue
        listing[command] = "command"
        flags = {*re.findall(r"(?<![\w-])--?[a-z][a-z-]*", own_help.stdout),
                 *(words[1] for words in pinned if words[0] == command and len(words) == 2)}
        for flag in flags - {"-h", "--help"}:
            listing |= _flag_listing(command, flag)
    return listing
