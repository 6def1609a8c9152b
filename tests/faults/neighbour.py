"""Another writer of the CNR. It keeps a rising number in each of the places that writers share."""

NAME = "neighbour"


def _others(items, key):
    return [item for item in items or [] if item[key] != NAME]


def _own(items, key):
    return next((item for item in items or [] if item[key] == NAME), {})


def write(api, path, number):
    """Raises ApiError if it loses a race."""
    if not (stored := api.get(path)):
        return
    text, spec = str(number), stored.get("spec", {})
    stored = api.patch(path, {
        "metadata": {"resourceVersion": stored["metadata"]["resourceVersion"], "labels": {NAME: text},
                     "annotations": {NAME: text}},
        "spec": {"taints": _others(spec.get("taints"), "key") + [
                     {"key": NAME, "value": text, "effect": "NoSchedule", "qosLevel": "shared_cores"}],
                 "nodeResourceProperties": _others(spec.get("nodeResourceProperties"), "propertyName") + [
                     {"propertyName": NAME, "propertyValues": [text]}]}})
    api.patch(f"{path}/status", {
        "metadata": {"resourceVersion": stored["metadata"]["resourceVersion"]},
        "status": {"conditions": _others(stored.get("status", {}).get("conditions"), "type") + [
            {"type": NAME, "status": "True", "message": text}]}})


def numbers(stored):
    """By place; -1 where there is none."""
    metadata, spec = stored["metadata"], stored.get("spec", {})
    found = {"label": metadata.get("labels", {}).get(NAME),
             "annotation": metadata.get("annotations", {}).get(NAME),
             "taint": _own(spec.get("taints"), "key").get("value"),
             "property": _own(spec.get("nodeResourceProperties"), "propertyName").get("propertyValues", [None])[0],
             "condition": _own(stored.get("status", {}).get("conditions"), "type").get("message")}
    return {place: int(text or -1) for place, text in found.items()}
