"""The same request through each HTTP client."""

from collections.abc import Callable

HEADERS = {"X-Sample": "yes"}


def with_urllib(method: str, url: str, body: bytes | None) -> object:
    import urllib.error
    import urllib.request

    try:
        reply = urllib.request.urlopen(urllib.request.Request(url, body, HEADERS, method=method), timeout=60)
    except urllib.error.HTTPError as error:
        reply = error
    return [reply.status, reply.headers.get("X-Reply"), reply.read().decode()]


def with_requests(method: str, url: str, body: bytes | None) -> object:
    import requests

    # A body of unknown length is sent in chunks.
    reply = requests.request(method, url, data=body and iter([body[:1], body[1:]]), headers=HEADERS, timeout=60)
    return [reply.status_code, reply.headers.get("X-Reply"), reply.content.decode()]


def with_httpx(method: str, url: str, body: bytes | None) -> object:
    import httpx

    reply = httpx.request(method, url, content=body, headers=HEADERS, follow_redirects=True, timeout=60)
    return [reply.status_code, reply.headers.get("X-Reply"), reply.text]


async def with_async_httpx(method: str, url: str, body: bytes | None) -> object:
    import httpx

    async with httpx.AsyncClient(headers=HEADERS, follow_redirects=True, timeout=60) as client:
        reply = await client.request(method, url, content=body)
    return [reply.status_code, reply.headers.get("X-Reply"), reply.text]


CLIENTS: dict[str, Callable[[str, str, bytes | None], object]] = {
    "urllib": with_urllib,
    "requests": with_requests,
    "httpx": with_httpx,
    "async httpx": with_async_httpx,
}
