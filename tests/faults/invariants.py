"""What must hold of every version of the CNR, whatever goes wrong. Each raises AssertionError."""
import itertools
from collections import Counter

from harness import cnr
from harness.history import revision

from . import neighbour


def _shown_cpus(stored, lives):
    """By pod name. A consumer may lack its name or its UID while a source is down."""
    names = {life.uid: name for name, life in lives.items()}
    shown = Counter()
    for (_, consumer), requests in cnr.published_holdings(stored).items():
        _, name, uid = consumer.split("/")
        shown[names.get(uid, name)] += requests.get("cpu", 0)
    return shown


def no_held_cpu_is_free(versions, lives, allocatable):
    """A running pod's CPUs must be allocated to it, or else be missing from the `allocatable` CPUs.

    News takes time, so a pod counts from the first version that shows it, or shows a pod that was created while it ran.
    """
    known, horizon = set(), 0
    for stored in versions:
        shown = _shown_cpus(stored, lives)
        known |= {name for name, life in lives.items() if shown[name] >= life.cpus}
        horizon = max([horizon, *(lives[name].created for name in known)])
        missing = {name: life.cpus - shown[name] for name, life in lives.items()
                   if (name in known or life.first_running < horizon) and revision(stored) <= life.last_running
                   and shown[name] < life.cpus}
        offered = sum(cnr.amount(cpus or 0) for cpus in cnr.per_numa(stored, "allocatable", "cpu").values())
        assert offered == 0 or sum(missing.values()) <= allocatable - offered, (
            f"version {revision(stored)} shows held CPUs as free: {missing}, with {offered} of {allocatable} offered")


def lasting_pods_keep_all(versions):
    """In the same zones, in every version that has any."""
    def lasting(stored):
        held = {(numa, consumer.split("/")[1], resource): amount
                for (numa, consumer), requests in cnr.published_holdings(stored).items()
                for resource, amount in requests.items()}
        # A restarted kubelet gives a finished init container its memory anew, so that amount does change.
        return {key: key[1:] == ("cache", "memory") or amount for key, amount in held.items()
                if key[1] in ("db", "cache")}

    for stored in filter(cnr.zones, versions):
        assert lasting(stored) == lasting(versions[0]), (
            f"version {revision(stored)} changes what lasting pods hold: {lasting(stored)}")


def no_entry_of_the_neighbour_is_lost(versions):
    for before, after in itertools.pairwise(versions):
        if before["metadata"]["uid"] == after["metadata"]["uid"]:
            old, new = neighbour.numbers(before), neighbour.numbers(after)
            lost = [place for place in old if new[place] < old[place]]
            assert not lost, f"version {revision(after)} loses the other writer's {lost}"


def no_loop(requests, turns):
    """A turn changes a pod, which takes a write, or up to three requests after a lost race.

    It is also a quarter of a second or more, in which the four kinds of request may be retried less than once in all.
    The rest is for a start, and the quick first retries. A loop makes dozens of requests in each turn.
    """
    assert requests <= 30 + 4 * turns, f"a loop: {requests} requests in {turns} turns"
