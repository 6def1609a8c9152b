"""Every version of a CNR, from a watch on etcd. Unlike the API server's watches, that can look back over a restart."""
import base64
import contextlib
import http.client
import json

PREFIX = "/registry/node.katalyst.kubewharf.io/customnoderesources/"


def revision(stored):
    """etcd counts the changes of all objects together, so this orders pods and CNRs alike."""
    return int(stored["metadata"]["resourceVersion"])


def versions(first, last):
    """From one version of a CNR to a later one, with both. Deletions are left out."""
    key = base64.b64encode((PREFIX + first["metadata"]["name"]).encode()).decode()
    request = {"create_request": {"key": key, "start_revision": revision(first)}}
    found = []
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", 2379, timeout=60)) as etcd:
        etcd.request("POST", "/v3/watch", json.dumps(request))
        for line in etcd.getresponse():
            result = json.loads(line)["result"]
            assert not result.get("canceled"), result
            for event in result.get("events", []):
                if event.get("type") != "DELETE":
                    found.append(json.loads(base64.b64decode(event["kv"]["value"])))
                    found[-1]["metadata"]["resourceVersion"] = event["kv"]["mod_revision"]
                    if revision(found[-1]) == revision(last):
                        return found
    raise AssertionError("etcd ended the watch")
