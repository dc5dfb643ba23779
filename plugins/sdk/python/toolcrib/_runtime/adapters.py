"""Changes to modules that expect sockets, TLS, threads or a system's files, each made as its module is imported."""

import asyncio
import http.client
import sys
import time
import urllib.error
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any, TypeVar, TypeVarTuple

from . import tls
from .exchange import Socket

R = TypeVar("R")
Ts = TypeVarTuple("Ts")


def provide_ssl() -> None:
    """Makes `import ssl` work."""
    sys.modules["ssl"] = tls


def _connect(connection: Any) -> None:
    scheme = "https" if connection.default_port == http.client.HTTPS_PORT else "http"
    connection.sock = Socket(scheme, connection.host, connection.port, connection.timeout)
    # urllib3 warns unless this is set. The host verifies every certificate.
    connection.is_verified = True


def _http_client(module: Any) -> None:
    class HTTPSConnection(http.client.HTTPConnection):
        default_port = http.client.HTTPS_PORT

        def __init__(self, *args: Any, context: object = None, **kwargs: Any) -> None:
            super().__init__(*args, **kwargs)

    module.HTTPConnection.connect = _connect
    module.HTTPSConnection = HTTPSConnection
    module._create_https_context = tls.SSLContext


def _urllib(module: Any) -> None:
    do_open = module.AbstractHTTPHandler.do_open

    # A real socket fails as the request is written, where urllib expects it. This one fails later.
    def open_or_url_error(*args: object, **kwargs: object) -> object:
        try:
            return do_open(*args, **kwargs)
        except ConnectionError as error:
            raise urllib.error.URLError(error) from error

    module.AbstractHTTPHandler.do_open = open_or_url_error


def _urllib3(module: Any) -> None:
    module.HTTPConnection.connect = module.HTTPSConnection.connect = _connect
    module.wait_for_read = lambda *args, **kwargs: False


def _requests(module: Any) -> None:
    # Both would look for their files in the user's workspace.
    module.adapters.HTTPAdapter.cert_verify = lambda *args, **kwargs: None
    module.sessions.get_netrc_auth = lambda *args, **kwargs: None


def _httpx(module: Any) -> None:
    from .httpx_transport import adapt

    adapt()


def _mimetypes(module: Any) -> None:
    module.knownfiles.clear()


def _zoneinfo(module: Any) -> None:
    module.reset_tzpath([])


class _Loop(asyncio.BaseEventLoop):
    """An event loop with timers alone. Requests block, so they run one after another."""

    def __init__(self) -> None:
        super().__init__()
        self._selector = SimpleNamespace(select=self._wait)

    def _wait(self, seconds: float | None) -> None:
        if seconds is None:
            raise RuntimeError("every task is waiting, and nothing is left that could wake one")
        if seconds > 0:
            time.sleep(seconds)

    def _process_events(self, events: None) -> None:
        """There are no sockets to have any."""

    def _write_to_self(self) -> None:
        """There is no other thread to wake this one."""

    def run_in_executor(self, executor: object, func: Callable[[*Ts], R], *args: *Ts) -> asyncio.Future[R]:
        future: asyncio.Future[R] = self.create_future()
        try:
            future.set_result(func(*args))
        except Exception as error:
            future.set_exception(error)
        return future


def _asyncio(module: Any) -> None:
    module.new_event_loop = module.events.new_event_loop = _Loop


BY_MODULE: dict[str, Callable[[ModuleType], None]] = {
    "asyncio": _asyncio,
    "http.client": _http_client,
    "httpx": _httpx,
    "mimetypes": _mimetypes,
    "requests": _requests,
    "urllib.request": _urllib,
    "urllib3.connection": _urllib3,
    "zoneinfo": _zoneinfo,
}
