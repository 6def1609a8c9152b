"""A reporter plugin on grpcio, and ways to read what the agent makes of outside content."""
import json
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from google.protobuf import descriptor_pb2, message_factory

REGISTRATION = "/pluginregistration.Registration/"
REPORTING = "/reporterplugin.v1alpha1.ReporterPlugin/"
CNR = {"group": "node.katalyst.kubewharf.io", "version": "v1alpha1", "kind": "CustomNodeResource"}


def _compile_messages():
    compiled = subprocess.run(["protoc", "--descriptor_set_out=/dev/stdout", "reporter_plugin.proto"],
                              cwd=Path(__file__).parent, check=True, capture_output=True).stdout
    classes = message_factory.GetMessages(descriptor_pb2.FileDescriptorSet.FromString(compiled).file)
    return [classes[f"plugin.{name}"] for name in ("Info", "Outcome", "Report")]


Info, Outcome, Report = _compile_messages()


def message(partial):
    """A partial CNR, as a plugin sends it."""
    fields = [{"section": section, "name": name[0].upper() + name[1:], "value": json.dumps(value).encode()}
              for section, members in partial.items() for name, value in members.items()]
    return Report(contents=[{"kind": CNR, "fields": fields}]).SerializeToString()


def with_property(name, value):
    return {"spec": {"nodeResourceProperties": [{"propertyName": name, "propertyValues": [value]}]}}


def property_of(cnr, name):
    """Its first value, or None."""
    return next((item["propertyValues"][0] for item in (cnr or {}).get("spec", {}).get("nodeResourceProperties", [])
                 if item["propertyName"] == name), None)


def published(agent, name):
    return property_of(agent.get("/v1/cnr"), name)


def reporter(agent, name):
    """Its entry in the agent's status, or an empty one."""
    return next((item for item in agent.status["reporters"] if item["name"] == name), {})


class Plugin(grpc.GenericRpcHandler):
    """Reports one property, under its own name. Several agents may listen at once."""

    def __init__(self, socket, value="first", streams=True, polls=True, **info):
        self.socket = socket
        self.info = Info(**{"type": "ReporterPlugin", "name": socket.stem, "versions": ["v1alpha1"]} | info)
        self.outcomes = []  # Of registration: (registered, error).
        self.streams, self.polls = streams, polls
        self._changed = threading.Condition()
        self._hung = self._flooding = False
        self.say(value)
        socket.parent.mkdir(parents=True, exist_ok=True)
        self._server = grpc.server(ThreadPoolExecutor(16), [self])
        self._server.add_insecure_port(f"unix:{socket}")
        self._server.start()

    def say(self, value):
        self.send(message(with_property(self.info.name, value)))

    def send(self, content):
        self._set(_content=content)

    def hang(self, hung=True):
        """Its connections stay open, and no call gets an answer, not even that a method is missing."""
        self._set(_hung=hung)

    def flood(self):
        self._set(_flooding=True)

    def stop(self):
        """Removes its socket too."""
        if self._server:
            self._server.stop(0).wait()
        self._server = None

    def _set(self, **state):
        with self._changed:
            vars(self).update(state)
            self._changed.notify_all()

    def _wait(self, context, ready):
        """Returns whether the caller is still there."""
        with self._changed:
            self._changed.wait_for(lambda: not context.is_active() or (not self._hung and ready()))
        return context.is_active()

    def service(self, details):
        if details.method == REPORTING + "ListAndWatchReportContent" and self.streams:
            return grpc.unary_stream_rpc_method_handler(self._stream)
        answer = {REGISTRATION + "GetInfo": lambda _: self.info.SerializeToString(),
                  REGISTRATION + "NotifyRegistrationStatus": self._note_outcome,
                  REPORTING + "GetReportContent": self.polls and (lambda _: self._content)}.get(details.method)

        def unary(request, context):
            context.add_callback(self._set)
            self._wait(context, lambda: True)
            return answer(request) if answer else context.abort(grpc.StatusCode.UNIMPLEMENTED, "no such method")

        return grpc.unary_unary_rpc_method_handler(unary) if answer or self._hung else None

    def _note_outcome(self, request):
        outcome = Outcome.FromString(request)
        self.outcomes.append((outcome.registered, outcome.error))
        return b""

    def _stream(self, _, context):
        context.add_callback(self._set)
        sent = None
        while self._wait(context, lambda: self._flooding or self._content is not sent):
            sent = self._content
            yield sent
