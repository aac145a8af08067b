# SPDX-License-Identifier: BSD-3-Clause
"""A receiver of OTLP over HTTP, on loopback, which keeps what it is sent."""

import contextlib
import gzip
import ssl
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer

from .daemons import HOST

DROP = 0  # a status that closes the connection without a reply


@dataclass(frozen=True)
class Reply:
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""


@dataclass(frozen=True)
class Request:
    time: float
    path: str
    headers: Mapping[str, str]
    body: bytes
    status: int  # of the reply


@dataclass
class Receiver:
    url: str = ""
    requests: list[Request] = field(default_factory=list)

    @property
    def accepted(self) -> list[bytes]:
        return [request.body for request in self.requests if request.status == 200]


@contextlib.contextmanager
def receiver(*replies: Reply, tls: ssl.SSLContext | None = None) -> Iterator[Receiver]:
    """Gives these replies in turn, and then accepts everything."""
    script, result = iter(replies), Receiver()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if self.headers["Content-Encoding"] == "gzip":
                body = gzip.decompress(body)
            reply, headers = next(script, Reply()), dict(self.headers)
            result.requests.append(Request(time.time(), self.path, headers, body, reply.status))
            if reply.status == DROP:
                self.close_connection = True
                return
            self.send_response_only(reply.status)
            usual = {"Content-Type": headers["Content-Type"], "Content-Length": len(reply.body)}
            for name, value in {**usual, **reply.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(reply.body)

    with HTTPServer((HOST, 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        result.url = f"{'https' if tls else 'http'}://{HOST}:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield result
        finally:
            server.shutdown()
