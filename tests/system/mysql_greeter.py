"""A stand-in for a MySQL server that offers no TLS and asks for the password. It keeps what it is sent."""

import contextlib
import fcntl
import socket
import struct
import threading

SCRAMBLE = b"abcdefghijklmnopqrst"
# The 4.1 protocol with a database and login plug-ins.
CAPABILITIES = 0x1 | 0x8 | 0x200 | 0x8000 | 0x80000
GREETING = (
    b"\x0a8.0.36\0"
    + struct.pack("<I8sxHBHHB10x", 1, SCRAMBLE[:8], CAPABILITIES & 0xFFFF, 45, 2, CAPABILITIES >> 16, 21)
    + SCRAMBLE[8:]
    + b"\0mysql_native_password\0"
)
WANTS_WHOLE_PASSWORD = b"\x01\x04"
DENIAL = b"\xff" + struct.pack("<H", 1045) + b"#28000Access denied"
SIOCGIFADDR = 0x8915


def own_address():
    """Of one of this machine's interfaces other than loopback, or None."""
    for _, name in socket.if_nameindex():
        with socket.socket() as probe, contextlib.suppress(OSError):
            address = socket.inet_ntoa(
                fcntl.ioctl(probe, SIOCGIFADDR, struct.pack("256s", name.encode()))[20:24]
            )
            if not address.startswith("127."):
                return address
    return None


class Greeter:
    def __init__(self, method="mysql_clear_password", address="127.0.0.1"):
        self.questions = [GREETING, b"\xfe" + method.encode() + b"\0" + SCRAMBLE + b"\0"]
        self.questions += [WANTS_WHOLE_PASSWORD] * (method == "caching_sha2_password") + [DENIAL]
        self.received = b""
        self.listener = socket.create_server((address, 0))
        self.place = f"{address}:{self.listener.getsockname()[1]}"
        self.thread = threading.Thread(target=self.serve, daemon=True)
        self.thread.start()

    def serve(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                with client, client.makefile("rb") as answers, contextlib.suppress(OSError):
                    for turn, question in enumerate(self.questions):
                        client.sendall(len(question).to_bytes(3, "little") + bytes([2 * turn]) + question)
                        self.received += answers.read(int.from_bytes(answers.read(4)[:3], "little"))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """Waits until all that was sent is in received."""
        self.listener.shutdown(socket.SHUT_RDWR)
        self.thread.join()
        self.listener.close()
