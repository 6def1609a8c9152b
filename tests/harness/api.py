"""The administrator's client of the API server."""
import http.client
import json
import ssl

CNRS = "/apis/node.katalyst.kubewharf.io/v1alpha1/customnoderesources"
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments"
EVENTS = "/api/v1/namespaces/default/events"
NODES = "/api/v1/nodes"
PODS = "/api/v1/namespaces/default/pods"
REPLICA_SETS = "/apis/apps/v1/namespaces/default/replicasets"


class ApiError(Exception):
    def __init__(self, status, body):
        super().__init__(f"{status}: {body}")
        self.status = status


class Api:
    """One connection, so one thread."""

    def __init__(self, port, authority, token):
        self.port = port
        self.authority = authority
        self.token = token
        self.connection = self.connect()

    def connect(self, timeout=60):
        context = ssl.create_default_context(cafile=self.authority)
        return http.client.HTTPSConnection("127.0.0.1", self.port, context=context, timeout=timeout)

    def another(self):
        return Api(self.port, self.authority, self.token)

    def request(self, method, path, body=None):
        patch_kind = "application/json-patch+json" if isinstance(body, list) else "application/merge-patch+json"
        kind = patch_kind if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": kind}
        for last_try in (False, True):
            try:
                self.connection.request(method, path, None if body is None else json.dumps(body), headers)
                response = self.connection.getresponse()
                text = response.read().decode()
                break
            except (OSError, http.client.HTTPException):  # The server has closed an idle connection, or restarted.
                self.connection.close()
                if last_try:
                    raise
        if response.status >= 300:
            raise ApiError(response.status, text)
        return json.loads(text) if text.startswith("{") else text

    def get(self, path):
        """None if it does not exist."""
        return self._unless_missing("GET", path)

    def delete(self, path):
        return self._unless_missing("DELETE", path)

    def create(self, path, body):
        return self.request("POST", path, body)

    def patch(self, path, body):
        return self.request("PATCH", path, body)

    def _unless_missing(self, method, path):
        try:
            return self.request(method, path)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def watch(self, path, selector):
        """An iterator over the events from now on, on a connection of its own."""
        version = self.get(f"{path}?fieldSelector={selector}")["metadata"]["resourceVersion"]
        connection = self.connect(timeout=None)
        connection.request("GET", f"{path}?fieldSelector={selector}&watch=true&resourceVersion={version}",
                           headers={"Authorization": f"Bearer {self.token}"})
        return connection.getresponse()
