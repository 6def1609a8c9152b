"""Stands between an agent and the API server, for the faults that the real server cannot be made to show."""
import contextlib
import ctypes
import fcntl
import http.client
import http.server
import json
import socket
import ssl
import struct
import termios
import threading
import time
from dataclasses import dataclass

from .wait import until

SO_ATTACH_FILTER = 26
BPF_RETURN = 6


def _status(code):
    return {"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": code, "message": "a staged failure"}


def _drop_packets(link):
    """Through a filter of one instruction, which keeps no byte of any packet."""
    # Data that is not acknowledged would be sent again and again, and show the peer that we live.
    until(lambda: fcntl.ioctl(link, termios.TIOCOUTQ, bytes(4)) == bytes(4), "the peer to acknowledge")
    program = ctypes.create_string_buffer(struct.pack("HBBI", BPF_RETURN, 0, 0, 0))
    link.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, struct.pack("HP", 1, ctypes.addressof(program)))


@dataclass
class Refusal:
    when: float
    method: str
    path: str


class Exchange(http.server.BaseHTTPRequestHandler):
    """One connection, and the request that it is at."""
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        self.silent = False
        self.upstream = self.server.cluster.api.connect(timeout=None)
        self.request = self.server.tls.wrap_socket(self.request, server_side=True)
        super().setup()
        self.server.exchanges.add(self)

    def finish(self):
        self.server.exchanges.discard(self)
        self.upstream.close()
        self.request.close()

    def log_message(self, *_):
        pass

    @property
    def is_watch(self):
        return "watch=true" in getattr(self, "path", "")

    @property
    def is_write(self):
        return self.command != "GET"

    def _serve(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.silent:
            self.server.unheard.append(self.path)
        self._wait_if_silent()
        self.server.rule(self)

    do_GET = do_POST = do_PATCH = _serve

    def _wait_if_silent(self):
        if self.silent:
            self.server.closed.wait()
            raise ConnectionAbortedError

    def _send(self, data):
        self._wait_if_silent()
        self.wfile.write(data)

    def _answer(self, code, body, more=""):
        self._send(f"HTTP/1.1 {code} -\r\nContent-Length: {len(body)}\r\n{more}\r\n".encode() + body)

    def _stream(self, lines):
        self._send(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
        with contextlib.suppress(http.client.HTTPException, ssl.SSLError):
            for line in lines:
                self._send(b"%x\r\n%s\r\n" % (len(line), line))
        self._send(b"0\r\n\r\n")
        self.close_connection = True

    def cut(self):
        socket.socket.shutdown(self.request, socket.SHUT_RDWR)

    def ask_server(self):
        self.upstream.request(self.command, self.path, self.body or None, dict(self.headers))
        return self.upstream.getresponse()

    def forward(self):
        reply = self.ask_server()
        if self.is_watch and reply.status == 200:
            self._stream(iter(reply.readline, b""))
        else:
            passed_on = [f"{name}: {reply.getheader(name)}\r\n" for name in ("Retry-After", "Content-Encoding")
                         if reply.getheader(name)]
            self._answer(reply.status, reply.read(), "".join(passed_on))

    def refuse(self, code, retry_after=None):
        self.server.refusals.append(Refusal(time.monotonic(), self.command, self.path))
        self._answer(code, json.dumps(_status(code)).encode(), f"Retry-After: {retry_after}\r\n" if retry_after else "")

    def refuse_in_stream(self, code):
        """As the server does when a watch fails after its reply has begun."""
        self.server.refusals.append(Refusal(time.monotonic(), self.command, self.path))
        self._stream([json.dumps({"type": "ERROR", "object": _status(code)}).encode() + b"\n"])


class Proxy(http.server.ThreadingHTTPServer):
    """`rule` is given each Exchange, and answers it."""

    def __init__(self, cluster, port=0):
        super().__init__(("127.0.0.1", port), Exchange)
        self.cluster = cluster
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(*cluster.serving)
        self.rule = Exchange.forward
        self.refusals = []
        self.unheard = []  # The paths that were asked for on silent connections.
        self.exchanges = set()
        self.swallowing = False
        self.swallowed = []  # Connections that are kept open and never read.
        self.closed = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def kubeconfig(self, user="agent"):
        return self.cluster.kubeconfig(user, server=f"https://127.0.0.1:{self.server_port}")

    def process_request(self, request, client_address):
        if self.swallowing:
            self.swallowed.append(request)
        else:
            super().process_request(request, client_address)

    def handle_error(self, request, client_address):
        """Connections break all the time here."""

    def end_watches(self):
        for exchange in list(self.exchanges):
            if exchange.is_watch and (link := exchange.upstream.sock):
                with contextlib.suppress(OSError):
                    socket.socket.shutdown(link, socket.SHUT_RDWR)

    @contextlib.contextmanager
    def ruled_by(self, rule):
        self.rule = rule
        try:
            yield
        finally:
            self.rule = Exchange.forward

    @contextlib.contextmanager
    def black_hole(self, acknowledging):
        """The open connections stay silent for good, and new ones within the block.

        A router that has lost them drops their packets. A load balancer that hangs goes on acknowledging them.
        """
        self.swallowing = True
        for exchange in list(self.exchanges):
            exchange.silent = True
            if not acknowledging:
                _drop_packets(exchange.request)
        try:
            yield
        finally:
            self.swallowing = False

    def close(self):
        self.shutdown()
        self.closed.set()
        self.end_watches()
        for link in self.swallowed:
            link.close()
        self.server_close()
