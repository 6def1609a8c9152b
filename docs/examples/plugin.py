#!/usr/bin/python3
"""A reporter plugin that publishes the kernel's release as a property of the node.

Usage: plugin.py [PLUGIN_DIR]. It needs grpcio, and no generated code: its few messages are written out here.
"""
import json
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc

NAME = "kernel"
SPEC, STATUS, METADATA = range(3)


def field(number: int, payload: bytes | str) -> bytes:
    """A protobuf field that holds text or another message."""
    data = payload.encode() if isinstance(payload, str) else payload
    head, size = bytearray([number << 3 | 2]), len(data)
    while size > 127:
        head.append(size & 127 | 128)
        size >>= 7
    return bytes(head) + bytes([size]) + data


def content(section: int, name: str, value: object) -> bytes:
    kind = field(1, "node.katalyst.kubewharf.io") + field(2, "v1alpha1") + field(3, "CustomNodeResource")
    return field(1, field(1, kind) + field(2, bytes([1 << 3, section]) + field(2, name) + field(3, json.dumps(value))))


def report() -> bytes:
    return content(SPEC, "NodeResourceProperties", [{"propertyName": "kernel", "propertyValues": [os.uname().release]}])


def main(folder: str = "/var/lib/katalyst/plugin-socks") -> None:
    info = field(1, "ReporterPlugin") + field(2, NAME) + field(4, "v1alpha1")
    unary = grpc.unary_unary_rpc_method_handler
    server = grpc.server(ThreadPoolExecutor(2), [
        grpc.method_handlers_generic_handler("pluginregistration.Registration", {
            "GetInfo": unary(lambda request, context: info),
            "NotifyRegistrationStatus": unary(lambda request, context: b"")}),
        # The agent polls every 5 s. To be heard at once, also stream from ListAndWatchReportContent.
        grpc.method_handlers_generic_handler("reporterplugin.v1alpha1.ReporterPlugin", {
            "GetReportContent": unary(lambda request, context: report())})])
    os.makedirs(folder, exist_ok=True)
    server.add_insecure_port(f"unix:{os.path.abspath(folder)}/{NAME}.sock")
    server.start()
    threading.Event().wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
