"""gRPC servers for the kubelet to talk to."""
import importlib.util
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc

os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"


def _compile_messages():
    source = Path(__file__).with_name("node_services.proto")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["protoc", f"-I{source.parent}", f"--python_out={folder}", source], check=True)
        spec = importlib.util.spec_from_file_location("node_services_pb2", f"{folder}/node_services_pb2.py")
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    return module


wire = _compile_messages()


class _Methods(grpc.GenericRpcHandler):
    def __init__(self, methods):
        self.methods = methods

    def service(self, details):
        name = details.method.rpartition("/")[2]
        request_type, answer = self.methods.get(name, (wire.Empty, lambda _: None))

        def unary(request, context):
            try:
                return answer(request) or wire.Empty()
            except KeyError:
                return context.abort(grpc.StatusCode.NOT_FOUND, "not found")

        codec = {"request_deserializer": request_type.FromString,
                 "response_serializer": lambda m: m.SerializeToString()}
        if name == "ListAndWatch":
            return grpc.unary_stream_rpc_method_handler(lambda _, context: answer(context), **codec)
        return grpc.unary_unary_rpc_method_handler(unary, **codec)


def serve(socket, methods):
    """`methods` maps a name to its request type and function. Any other method gets an empty reply."""
    server = grpc.server(ThreadPoolExecutor(6), [_Methods(methods)])
    server.add_insecure_port(f"unix:{socket}")
    server.start()
    return server
