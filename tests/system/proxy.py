"""A loopback proxy before a real server, which holds a read still at a known point."""

import contextlib
import itertools
import socket
import threading

from command import PATIENT, wait_until


class Proxy:
    """Stops each connection once the server has sent it limit bytes, until release.

    With routes, it is a balancer: each new connection goes to the next of those ports."""

    def __init__(self, db, limit=2_000_000, routes=None):
        self.routes = routes or itertools.repeat(db.port)
        self.limit = limit
        self.held = []  # the ports by which the server knows the stopped connections
        self.links = []
        self.released = threading.Event()
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.db = db.but(port=self.listener.getsockname()[1])
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        while True:
            try:
                client, _ = self.listener.accept()
            except OSError:
                return
            server = socket.socket()
            # A small window, so that the server is still inside its statement when we stop.
            server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 17)
            if server.connect_ex(("127.0.0.1", next(self.routes))) != 0:
                client.close()
                server.close()
                continue
            self.links.append((client, server))
            for ends in ((client, server, False), (server, client, True)):
                ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=self.pump, args=ends, daemon=True).start()

    def pump(self, source, target, from_server):
        passed = 0
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                passed += len(data)
                if from_server and passed > self.limit and not self.released.is_set():
                    self.held.append(source.getsockname()[1])
                    self.released.wait()
                target.sendall(data)
        self.cut(source, target)

    @staticmethod
    def cut(*ends):
        for end in ends:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()

    def ports(self):
        """Of the open connections, oldest first."""
        return [server.getsockname()[1] for _, server in self.links if server.fileno() >= 0]

    def await_held(self, running, count=2):
        def has_stopped():
            assert running.process.poll() is None, running.finish()
            return len(self.held) >= count

        wait_until(has_stopped, f"{count} connections are in mid-read", PATIENT)

    def release(self):
        self.released.set()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.cut(self.listener, *(end for link in self.links for end in link))
        self.release()
