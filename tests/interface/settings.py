"""Finds the config file's keys and their types, by trying each of inputs/settings.yaml alone."""
import json

import yaml

from harness.agent import cli
from harness.machine import Machine

from .inputs import INPUTS
from .members import TYPE_NAMES


def _each_key(mapping):
    """Yields the path of each key at any depth, with its value."""
    for key, value in mapping.items():
        yield (key,), value
        if isinstance(value, dict):
            yield from (((key, *path), inner) for path, inner in _each_key(value))


def observe(folder):
    Machine(sockets=1, cores_per_numa=1).write(folder / "sysroot")

    def accepted(path, value):
        for key in reversed(path):
            value = {key: value}
        (folder / "settings.json").write_text(json.dumps(value))
        return cli("report", "--sysroot", folder / "sysroot", "--config", folder / "settings.json").returncode == 0

    def is_checked(path, value):
        """Else any key would pass for a setting. No setting is a list of lists."""
        return not accepted(path, [["wrong"]]) or not accepted((*path[:-1], "noSuchKey"), value)

    return {".".join(path): TYPE_NAMES[type(value)]
            for path, value in _each_key(yaml.safe_load((INPUTS / "settings.yaml").read_text()))
            if accepted(path, value) and is_checked(path, value)}
