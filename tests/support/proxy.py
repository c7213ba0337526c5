"""A reverse proxy on loopback, as awkward as real ones get: it strips its sub-path and sends its own Host."""

import re
import select
import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

SUB_PATH = "/quality"


@contextmanager
def proxying(port):
    """Gives the address at which the server on that port is reached."""

    class Relay(BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as server:
                server.sendall(_rewritten(self.request, port))
                other = {self.request: server, server: self.request}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(65_536):
                    other[ready].sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay, bind_and_activate=False) as proxy:
        proxy.daemon_threads, proxy.request_queue_size = True, 100
        proxy.server_bind()
        proxy.server_activate()
        threading.Thread(target=proxy.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://localhost:{proxy.server_address[1]}{SUB_PATH}"
        finally:
            proxy.shutdown()


def _rewritten(client, port):
    """The start of a connection's only request."""
    data = b""
    while b"\r\n\r\n" not in data and (more := client.recv(65_536)):
        data += more
    head, gap, body = data.partition(b"\r\n\r\n")
    head, stripped = re.subn(rb"^(\w+) " + SUB_PATH.encode() + rb"/?", rb"\1 /", head)
    if not stripped:
        raise ConnectionRefusedError("It is outside the sub-path.")
    head = re.sub(rb"(?im)^host: [^\r]*", b"Host: 127.0.0.1:%d" % port, head)
    if b"\r\nupgrade:" not in head.lower():
        head = re.sub(rb"(?i)\r\nconnection: [^\r]*", b"", head) + b"\r\nConnection: close"
    return head + gap + body
