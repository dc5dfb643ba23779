"""A streamable HTTP server that has only the revision 2026-07-28. It needs nothing but Python.

It prints its port on loopback. Its one tool wants its argument in a header too, and says at the first call that the
header is wrong. It sends each result in a batch, as revision 2025-03-26 may.
"""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SCHEMA = {"type": "object", "properties": {"region": {"type": "string", "x-mcp-header": "Region"}}}
KEPT = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
asked: list[str] = []


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        asked.append(request["method"])
        status, answer = self.answer(request["method"])
        message = json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer})
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if "result" in answer else "application/json")
        self.end_headers()
        self.wfile.write((f"data: [{message}]\n\n" if "result" in answer else message).encode())

    def answer(self, method: str) -> tuple[int, dict[str, object]]:
        match method:
            case "server/discover":
                return 200, {"result": {**KEPT, "capabilities": {"tools": {}}, "supportedVersions": ["2026-07-28"]}}
            case "tools/list":
                return 200, {"result": {**KEPT, "tools": [{"name": "where", "inputSchema": SCHEMA}]}}
            case "tools/call" if asked.count(method) == 1:
                return 400, {"error": {"code": -32020, "message": "The headers do not match"}}
            case "tools/call":
                text = f"{self.headers['Mcp-Param-Region']} after {' '.join(asked[-3:])}"
                return 200, {"result": {"resultType": "complete", "content": [{"type": "text", "text": text}]}}
        return 404, {"error": {"code": -32601, "message": "Method not found"}}

    def log_message(self, *_: object, **__: object) -> None:
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
