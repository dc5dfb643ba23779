"""Turns httpx's own transports into ones that send through the host. Imported only once httpx is."""

from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager

import httpx

from .exchange import Reply


def adapt() -> None:
    """Changes the classes in place, since a client that sets `retries` or `verify` makes one itself."""
    for theirs, ours in ((httpx.HTTPTransport, _Transport), (httpx.AsyncHTTPTransport, _AsyncTransport)):
        for name, value in list(vars(theirs).items()):
            if callable(value):
                delattr(theirs, name)
        for name, value in vars(ours).items():
            if callable(value):
                setattr(theirs, name, value)


class _Transport:
    def __init__(self, *args: object, **kwargs: object) -> None:
        pass

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        return _send(request, request.read())


class _AsyncTransport:
    def __init__(self, *args: object, **kwargs: object) -> None:
        pass

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        return _send(request, await request.aread())


class _Body(httpx.SyncByteStream, httpx.AsyncByteStream):
    def __init__(self, reply: Reply) -> None:
        self._reply = reply

    def __iter__(self) -> Iterator[bytes]:
        with _failing_as(httpx.ReadError):
            while piece := self._reply.read(1 << 16):
                yield piece

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for piece in self:
            yield piece

    def close(self) -> None:
        self._reply.close()

    async def aclose(self) -> None:
        self.close()


def _send(request: httpx.Request, body: bytes) -> httpx.Response:
    # httpx times each phase, and the host times the whole.
    phases = list(request.extensions.get("timeout", {}).values())
    seconds = max(phases) if phases and None not in phases else None
    with _failing_as(httpx.ConnectError):
        reply = Reply(
            request.method, str(request.url.copy_with(userinfo=b"")), request.headers.multi_items(), body, seconds
        )
    headers = [(name.encode(), value.encode()) for name, value in reply.headers]
    return httpx.Response(reply.status, headers=headers, stream=_Body(reply))


@contextmanager
def _failing_as(broken: type[httpx.TransportError]) -> Iterator[None]:
    try:
        yield
    except TimeoutError as error:
        raise httpx.ReadTimeout(str(error)) from error
    except ConnectionError as error:
        raise broken(str(error)) from error
