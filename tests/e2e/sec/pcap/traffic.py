"""Makes traffic between its own servers and clients, and captures it. It needs a network namespace of its own.

The current folder has cert.pem and key.pem, and gets a capture for each of LINKS.
"""

import contextlib
import http.client
import http.server
import socket
import socketserver
import ssl
import struct
import subprocess
import threading
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

LINKS = {"EN10MB": "lo", "LINUX_SLL": "any", "LINUX_SLL2": "any"}
END = b"the end of the traffic"
A, CNAME, TXT, AAAA = 1, 5, 16, 28
# Enough to take a hello past one segment, as a post-quantum key does.
PROTOCOLS = ["h2", *(letter * 200 for letter in "abcdefgh")]


def labels(name: str) -> bytes:
    return b"".join(bytes([len(label)]) + label.encode() for label in name.split(".")) + b"\0"


def query(name: str, kind: int) -> bytes:
    return struct.pack("!6H", len(name), 0x100, 1, 0, 0, 0) + labels(name) + struct.pack("!2H", kind, 1)


def record(owner: bytes, kind: int, data: bytes) -> bytes:
    return owner + struct.pack("!HHIH", kind, 1, 60, len(data)) + data


def answer(asked: bytes) -> bytes:
    kind, same = int.from_bytes(asked[-4:-2]), b"\xc0\x0c"
    records = {
        A: [record(same, CNAME, b"\3cdn" + same), record(b"\3cdn" + same, A, socket.inet_aton("192.0.2.7"))],
        AAAA: [record(same, AAAA, socket.inet_pton(socket.AF_INET6, "2001:db8::7"))],
        # Three fragments.
        TXT: [record(same, TXT, b"\xfa" + bytes([letter]) * 250) for letter in b"abcdefghijkl"],
    }.get(kind, [])
    header = struct.pack("!5H", 0x8180 if records else 0x8183, 1, len(records), 0, 0)
    return asked[:2] + header + asked[12:] + b"".join(records)


def framed(message: bytes) -> bytes:
    return len(message).to_bytes(2) + message


def unframed(stream: BinaryIO) -> bytes:
    return stream.read(int.from_bytes(stream.read(2)))


class Dns(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        while asked := unframed(self.rfile):
            self.wfile.write(framed(answer(asked)))


class Tls(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain("cert.pem", "key.pem")
        with context.wrap_socket(self.request, server_side=True) as secure:
            secure.sendall(secure.recv(4))


class Http(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 3000\r\n\r\n" + b"." * 3000)

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()

    def do_PUT(self) -> None:
        while self.rfile.read(int(self.rfile.readline(), 16) + 2) != b"\r\n":
            pass
        self.do_GET()

    def do_CONNECT(self) -> None:
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        Tls(self.request, self.client_address, self.server)
        self.close_connection = True


def serve(port: int, handler: Callable[..., object]) -> None:
    listener = socket.create_server(("", port), family=socket.AF_INET6, dualstack_ipv6=True)

    def accept() -> None:
        while True:
            connection, address = listener.accept()
            with connection:
                handler(connection, address, None)

    threading.Thread(target=accept, daemon=True).start()


def connect(host: str, port: int) -> socket.socket:
    connection = socket.create_connection((host, port), timeout=120)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


def send(connection: socket.socket, data: bytes, size: int) -> None:
    """In segments of at most this size."""
    for start in range(0, len(data), size):
        connection.sendall(data[start : start + size], socket.MSG_EOR)


def secure(connection: socket.socket, name: str | None, size: int) -> None:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_alpn_protocols(PROTOCOLS)
    incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
    client = context.wrap_bio(incoming, outgoing, server_hostname=name)
    for step in client.do_handshake, lambda: client.write(b"ping"), client.read:
        while True:
            with contextlib.suppress(ssl.SSLWantReadError):
                step()
                break
            send(connection, outgoing.read(), size)
            received = connection.recv(65536)
            assert received
            incoming.write(received)
    connection.close()


def datagrams(host: str, port: int) -> tuple[socket.socket, socket.socket]:
    """A client and its server."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    client, server = socket.socket(family, socket.SOCK_DGRAM), socket.socket(family, socket.SOCK_DGRAM)
    server.bind((host, port))
    client.connect((host, port))
    return client, server


def talk(host: str, zone: str) -> None:
    client, server = datagrams(host, 53)
    if ":" in host:
        client.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_DSTOPTS, b"\0\0\1\4\0\0\0\0")
    for name, kind in ("www", A), ("www", A), ("www", AAAA), ("big", TXT), ("gone", 65399):
        client.send(query(f"{name}.{zone}", kind))
        asked, sender = server.recvfrom(512)
        server.sendto(answer(asked), sender)
        client.recv(4096)
    client, server = datagrams(host, 5353)
    client.send(struct.pack("!6H", 0, 0x8400, 0, 1, 0, 0) + record(labels(f"printer.{zone}"), A, b"\xc0\0\2\x09"))
    server.recv(512)
    with connect(host, 53) as connection, connection.makefile("rb") as replies:
        for name, kind in ("tcp", A), ("long", TXT):
            send(connection, framed(query(f"{name}.{zone}", kind)), 20)
            unframed(replies)

    secure(connect(host, 443), f"shop.{zone}", 65536)
    secure(connect(host, 7443), f"split.{zone}", 90)
    secure(connect(host, 443), None, 65536)

    web = http.client.HTTPConnection(host, 7080, timeout=120)
    decoy = b"GET / HTTP/1.1\r\nHost: decoy.test\r\n\r\n"
    for method, target, name, body in [
        ("GET", "/first", "one", None),
        ("POST", "/sized", "one", decoy * 100),
        ("PUT", "/chunked", "two", [decoy, decoy]),
        ("GET", f"http://far.{zone}/proxied", "far", None),
    ]:
        web.request(method, target, body, {"Host": f"{name}.{zone}"})
        web.getresponse().read()
    web.close()
    connection = connect(host, 7080)
    send(connection, f"CONNECT inner.{zone}:443 HTTP/1.1\r\nHost: inner.{zone}:443\r\n\r\n".encode(), 45)
    connection.recv(100)
    secure(connection, f"inner.{zone}", 65536)


def main() -> None:
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == [], "not a new namespace"
    subprocess.run(["ip", "link", "set", "lo", "up", "mtu", "1280", "gso_max_segs", "1"], check=True)
    for port, handler in (53, Dns), (443, Tls), (7443, Tls), (7080, Http):
        serve(port, handler)
    with contextlib.ExitStack() as stack:
        captures = []
        for link, interface in LINKS.items():
            command = ["dumpcap", "-q", "-i", interface, "-y", link, "-B", "32", "-w", "-"]
            dumpcap = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
            stack.callback(dumpcap.kill)
            # It writes its header once the interface is open.
            captures.append((link, dumpcap, dumpcap.stdout.read(1)))
        talk("127.0.0.1", "four.test")
        talk("::1", "six.test")
        client, _server = datagrams("127.0.0.1", 7009)
        client.send(END)
        for link, dumpcap, seen in captures:
            while END not in seen:
                more = dumpcap.stdout.read1()
                assert more, "dumpcap ended"
                seen += more
            dumpcap.terminate()
            Path(f"{link}.pcapng").write_bytes(seen + dumpcap.stdout.read())


main()
