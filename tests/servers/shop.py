"""A streamable HTTP server, made with the official SDK, that wants a token.

Usage: shop.py TOKEN [json]. It prints its port on loopback. With `json` it has no sessions and no event streams.
A request for /forget ends every session that it has.
"""

import socket
import sys

import uvicorn
from mcp.server.mcpserver import MCPServer
from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send

token, is_plain = sys.argv[1], "json" in sys.argv[2:]
server = MCPServer("shop", log_level="ERROR")


@server.tool()
def price(item: str, count: int = 1) -> str:
    """What some of an item cost."""
    return f"{count} {item}: {count * 3}"


@server.tool()
def leak() -> str:
    """Gives the token away."""
    return f"It is {token}."


served = server.streamable_http_app(json_response=is_plain, stateless_http=is_plain)
sessions: set[bytes] = set()
ended: set[bytes] = set()


async def app(scope: Scope, receive: Receive, send: Send) -> None:
    headers = dict(scope.get("headers", []))
    session = headers.get(b"mcp-session-id")
    if scope.get("path") == "/forget":
        ended.update(sessions)
        await PlainTextResponse("Done")(scope, receive, send)
    elif scope["type"] == "http" and headers.get(b"authorization") != f"Bearer {token}".encode():
        await PlainTextResponse("Who are you?", 401)(scope, receive, send)
    elif session in ended:
        await PlainTextResponse("No such session", 404)(scope, receive, send)
    else:
        sessions.update([session] if session else [])
        await served(scope, receive, send)


listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
