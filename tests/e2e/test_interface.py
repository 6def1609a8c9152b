"""Nothing that a release has offered goes missing or changes its type. The pins are in tests/interface."""
import tempfile
from pathlib import Path

import pytest

from interface import pins, survey
from interface.members import members
from interface.service import metrics_listing

PINNED = [pytest.param(release, subject, id=f"{release.name}-{subject}")
          for release in pins.releases() for subject in pins.subjects(release)]


@pytest.fixture(scope="module")
def found_on_a_node(cluster, scratch):
    return survey.observe_on_a_node(cluster, Path(tempfile.mkdtemp(dir=scratch)))


@pytest.mark.parametrize("release, subject", PINNED)
def test_the_released_interface_stands(request, folder, release, subject):
    observe = survey.SUBJECTS_WITHOUT_A_CLUSTER.get(subject)
    found = observe(folder) if observe else request.getfixturevalue("found_on_a_node")[subject]
    pinned = pins.read(release, subject)
    assert pinned
    breaches = pins.breaches(pinned, found)
    assert not breaches, "\n".join(breaches)


def breaches_in_json(before, after):
    return pins.breaches(*(members([document], words=["mode"], named_by=["type"]) for document in (before, after)))


@pytest.mark.parametrize("before, after, expected", [
    ({"pods": [{"name": "a", "count": 1}]}, {"pods": [{"name": "a"}]}, "pods[].count was integer, and is missing"),
    ({"pods": [{"count": 1}]}, {"pods": [{"count": "1"}]}, "pods[].count was integer, and is string"),
    ({"count": 1}, {"count": 1.0}, "count was integer, and is number"),
    ({"count": 1}, {"count": True}, "count was integer, and is boolean"),
    ({"ids": [1]}, {"ids": [1, None]}, "ids[] was integer, and is integer or null"),
    ({"caveats": ["stale"]}, {"caveats": [{"text": "stale"}]}, "caveats[] was string, and is object"),
    ({"mode": "standalone"}, {"mode": "Standalone"}, "mode = standalone was string, and is missing"),
    ({"zones": [{"type": "Numa", "id": 0}]}, {"zones": [{"type": "Numa"}, {"type": "Socket", "id": 0}]},
     "zones[Numa].id was integer, and is missing")])
def test_a_missing_member_or_a_changed_type_is_a_breach(before, after, expected):
    assert breaches_in_json(before, after) == [expected]


def test_an_added_member_or_another_value_is_no_breach():
    assert breaches_in_json({"pods": [{"name": "a"}]}, {"pods": [{"name": "b", "count": 1}], "codes": []}) == []


@pytest.mark.parametrize("after, expected", [
    ('# TYPE writes counter\nwrites{kind="b",verb="c"} 2\n# TYPE more gauge\nmore 1', []),
    ('# TYPE writes gauge\nwrites{kind="a"} 1', ["writes was counter, and is gauge"]),
    ('# TYPE writes counter\nwrites{object="a"} 1', ["writes{kind} was label, and is missing"])])
def test_a_metric_keeps_its_type_and_its_labels(after, expected):
    before = '# TYPE writes counter\nwrites{kind="a"} 1'
    assert pins.breaches(metrics_listing(before), metrics_listing(after)) == expected
