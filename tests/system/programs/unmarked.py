# SPDX-License-Identifier: BSD-3-Clause
"""Servers with no markup. Each prints its port, and echoes a line once it has done as it says."""

import asyncio
import contextlib
import http.server
import queue
import selectors
import socket
import sys
import threading
import time


def compute(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        sum(range(20_000))


def obey(line):
    if line.startswith(b"compute"):
        compute(0.3)
    elif line.startswith(b"sleep"):
        time.sleep(0.3)


def listen(family=socket.AF_INET):
    address = "server.sock" if family == socket.AF_UNIX else ("127.0.0.1", 0)
    listener = socket.create_server(address, family=family)
    print(address if family == socket.AF_UNIX else listener.getsockname()[1], flush=True)
    return listener


def threads(family=socket.AF_INET):
    def serve(connection):
        with connection:
            while line := connection.recv(100):
                obey(line)
                # An answer in two parts is still one.
                connection.send(line[:1])
                connection.send(line[1:])

    listener = listen(family)
    while True:
        connection = listener.accept()[0]
        if family != socket.AF_UNIX:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        threading.Thread(target=serve, args=[connection]).start()


def unix():
    threads(socket.AF_UNIX)


def pool():
    """One thread reads, and another answers."""

    def work():
        while True:
            connection, line = jobs.get()
            obey(line)
            connection.send(line)

    jobs, selector, listener = queue.SimpleQueue(), selectors.EpollSelector(), listen()
    threading.Thread(target=work).start()
    selector.register(listener, selectors.EVENT_READ)
    while True:
        for key, _ in selector.select():
            if key.fileobj is listener:
                selector.register(listener.accept()[0], selectors.EVENT_READ)
            elif line := key.fileobj.recv(100):
                jobs.put((key.fileobj, line))
            else:
                selector.unregister(key.fileobj)
                key.fileobj.close()


def loop():
    async def serve(reader, writer):
        while line := await reader.readline():
            if line.startswith(b"await"):
                await asyncio.sleep(0.3)
            obey(line)
            writer.write(line)
        writer.close()

    async def main():
        await (await asyncio.start_server(serve, sock=listen())).serve_forever()

    asyncio.run(main())


def gateway():
    """Passes the path of each GET on to Redis, as a command."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            with socket.create_connection(("127.0.0.1", int(sys.argv[2]))) as redis:
                command = self.path[1:].replace("/", " ")
                redis.send(f"{command}\r\n".encode())
                answer = redis.recv(100)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(answer)

        def log_message(self, *_):
            pass

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()


def marked_up():
    """Serves itself, and first uses ITT in the middle of a request, unless it is to be silent."""
    import seatrace

    with socket.create_server(("127.0.0.1", 0)) as listener:
        client = socket.create_connection(listener.getsockname())
        connection = listener.accept()[0]
    for _ in range(3):
        client.send(b"?")
        connection.recv(1)
        itt = seatrace.ITT("test")
        with contextlib.nullcontext() if "silent" in sys.argv else itt.task("request"):
            connection.send(b"!")
        client.recv(1)


globals()[sys.argv[1]]()
