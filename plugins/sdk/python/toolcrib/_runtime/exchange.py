"""HTTP through the host, which connects, speaks TLS, adds secrets and decompresses."""

import http.client
import io
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from wit_world.imports import http as host

from ..errors import Failed, Timeout, Transient, checked

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer

R = TypeVar("R")

# These describe a connection or an encoding, which are the host's business.
_FRAMING = {"connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"}
_HOSTS_OWN = _FRAMING | {"accept-encoding", "content-length", "expect", "host", "proxy-connection"}


def _as_socket(step: Callable[[], R]) -> R:
    """Fails as a socket would, so that each client raises its usual errors. A refusal stays a `Denied`."""
    try:
        return checked(step)()
    except Timeout as error:
        raise TimeoutError(str(error)) from error
    except (Transient, Failed) as error:
        raise ConnectionError(str(error)) from error


class Reply(io.RawIOBase):
    """A response, which reads as its body. The client follows redirects itself."""

    def __init__(
        self, method: str, url: str, headers: Iterable[tuple[str, str]], body: bytes, seconds: float | None
    ) -> None:
        request = host.Request(method, url)
        for name, value in headers:
            if name.lower() not in _HOSTS_OWN:
                request.header(name, value)
        if body:
            request.body(body)
        if seconds is not None:
            request.timeout(round(seconds * 1000))
        request.max_redirects(0)
        self._response = _as_socket(lambda: host.send(request))
        self.status = self._response.status()
        self.headers = [(name, value) for name, value in self._response.headers() if name not in _FRAMING]

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer).cast("B")
        piece = _as_socket(lambda: self._response.read(len(view))) if view else b""
        view[: len(piece)] = piece
        return len(piece)

    def close(self) -> None:
        # The host counts open responses, and dropping this one closes it.
        vars(self).pop("_response", None)
        super().close()


class Socket:
    """Stands where `http.client` has a socket. It keeps what is written, and sends it when the reply is wanted."""

    def __init__(self, scheme: str, name: str, port: int, timeout: object) -> None:
        self._origin = f"{scheme}://{f'[{name}]' if ':' in name else name}:{port}"
        self._written = io.BytesIO()
        self.settimeout(timeout)

    def settimeout(self, timeout: object) -> None:
        self._seconds = timeout if isinstance(timeout, int | float) else None

    def sendall(self, data: "ReadableBuffer") -> None:
        self._written.write(data)

    def makefile(self, mode: str = "rb") -> io.BufferedReader:
        written, self._written = self._written, io.BytesIO()
        written.seek(0)
        method, target, _ = written.readline().decode("latin-1").split(" ")
        headers = http.client.parse_headers(written)
        body = _unchunk(written) if "chunked" in headers.get("Transfer-Encoding", "").lower() else written.read()
        url = self._origin + target if target.startswith("/") else target
        return io.BufferedReader(_Wire(partial(Reply, method, url, headers.items(), body, self._seconds)), 1 << 16)

    def close(self) -> None:
        """There is nothing to close: the reply holds the connection."""


class _Wire(io.RawIOBase):
    """A reply as a server would write it. Like a socket's file, it fails when it is read, not when it is made."""

    def __init__(self, send: Callable[[], Reply]) -> None:
        self._send = send
        self._reply: Reply | None = None
        self._head = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        if self._reply is None:
            reply = self._reply = self._send()
            lines = [f"HTTP/1.1 {reply.status} {http.client.responses.get(reply.status, '')}", "connection: close"]
            lines += [f"{name}: {value}" for name, value in reply.headers]
            self._head = io.BytesIO("\r\n".join([*lines, "", ""]).encode())
        return self._head.readinto(buffer) or self._reply.readinto(buffer)

    def close(self) -> None:
        if self._reply is not None:
            self._reply.close()
        super().close()


def _unchunk(stream: io.BytesIO) -> bytes:
    pieces = []
    while size := int(stream.readline().partition(b";")[0], 16):
        pieces.append(stream.read(size))
        stream.readline()
    return b"".join(pieces)
