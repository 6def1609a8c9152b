"""Reading a CustomNodeResource, and working out from the kubelet's own files what it should say."""
import re
from collections import Counter, defaultdict
from fractions import Fraction

from .machine import parse_cpus

SUFFIXES = {"": 1, "m": Fraction(1, 1000), "k": 10**3, "M": 10**6, "G": 10**9,
            "Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40}


def amount(quantity):
    number, suffix = re.fullmatch(r"(-?[\d.]+)(\D*)", str(quantity)).groups()
    return Fraction(number) * SUFFIXES[suffix]


def walk(zones):
    for zone in zones:
        yield zone
        yield from walk(zone.get("children", []))


def zones(cnr, kind="Numa"):
    """By name. None while the object or its status is missing."""
    found = [zone for zone in walk((cnr or {}).get("status", {}).get("topologyZone", [])) if zone["type"] == kind]
    assert kind != "Numa" or len({zone["name"] for zone in found}) == len(found)
    return {zone["name"]: zone for zone in found}


def per_numa(cnr, field, resource):
    return {name: zone["resources"][field].get(resource) for name, zone in zones(cnr).items()}


def attributes(zone):
    return {attribute["name"]: attribute["value"] for attribute in zone.get("attributes", [])}


def condition(cnr, kind):
    return next((item for item in (cnr or {}).get("status", {}).get("conditions", []) if item["type"] == kind), {})


def allocations(cnr):
    """{(NUMA node, consumer): requests}"""
    return {(int(name), allocation["consumer"]): allocation["requests"]
            for name, zone in zones(cnr).items() for allocation in zone.get("allocations", [])}


def published_holdings(cnr):
    return {key: {resource: amount(quantity) for resource, quantity in requests.items()}
            for key, requests in allocations(cnr).items()}


def kubelet_holdings(node):
    """The same from the state files, for the unfinished pods. Memory must be on single nodes."""
    held = defaultdict(Counter)
    cpus, memory = (node.state(manager).get("entries", {}) for manager in ("cpu", "memory"))
    devices = node.state("device").get("Data", {}).get("PodDeviceEntries") or []
    for pod in node.pods():
        if pod["status"]["phase"] in ("Succeeded", "Failed"):
            continue
        metadata = pod["metadata"]
        consumer = "{namespace}/{name}/{uid}".format(**metadata)
        uid = metadata.get("annotations", {}).get("kubernetes.io/config.hash", metadata["uid"])
        for cpu in parse_cpus(",".join(cpus.get(uid, {}).values())):
            held[node.machine.numa_of(cpu), consumer]["cpu"] += 1
        for block in (block for blocks in memory.get(uid, {}).values() for block in blocks if block["size"]):
            (numa,) = block["numaAffinity"]
            held[numa, consumer][block["type"]] += block["size"]
        for numa, resource, _ in {(int(numa), entry["ResourceName"], device) for entry in devices
                                  if entry["PodUID"] == uid for numa, ids in entry["DeviceIDs"].items()
                                  for device in ids}:
            held[numa, consumer][resource] += 1
    return {key: dict(counts) for key, counts in held.items()}
