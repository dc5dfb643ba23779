"""A language server that keeps to the protocol, and writes down all that it hears.

It follows script.json in its folder: it declares `capabilities`, sends the `requests` ahead of its answer to the first
hover, and answers each method with the fields under its name in `answers`, or under `METHOD IDENTIFIER`. Those that
are null it never answers. Each message goes on a line of heard.jsonl in the folder `SCRATCH`.

In the script, FOLDER stands for its folder, ROOT for that as a URI's path, and HALF for half a surrogate pair.
"""

import json
import os
import sys
from pathlib import Path
from urllib.parse import quote


def send(**message: object) -> None:
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    sys.stdout.buffer.write(b"Content-Type: application/vscode-jsonrpc; charset=utf-8\r\n")
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
    sys.stdout.buffer.flush()


def main() -> None:
    has_asked = False
    while header := sys.stdin.buffer.readline():
        sys.stdin.buffer.readline()
        body = sys.stdin.buffer.read(int(header.split(b":")[1]))
        with Path(os.environ["SCRATCH"], "heard.jsonl").open("ab", buffering=0) as heard:
            heard.write(body + b"\n")
        message = json.loads(body)
        if "id" not in message or "method" not in message:
            continue
        text = Path("script.json").read_text().replace("HALF", "\\ud83d")
        text = text.replace("ROOT", quote(str(Path.cwd()))).replace("FOLDER", json.dumps(str(Path.cwd()))[1:-1])
        script, method = json.loads(text), message["method"]
        if method == "textDocument/hover" and not has_asked:
            has_asked = True
            for number, request in enumerate(script.get("requests", [])):
                send(id=f"s{number}", **request)
        answers = {
            "initialize": {"result": {"capabilities": script.get("capabilities", {})}},
            "textDocument/hover": {"result": {"contents": "a word"}},
            "textDocument/definition": {"result": None},
            "shutdown": {"result": None},
            **script.get("answers", {}),
        }
        name = f"{method} {message.get('params', {}).get('identifier', '')}".strip()
        if answer := answers.get(name, {"error": {"code": -32601, "message": "unknown"}}):
            send(id=message["id"], **answer)


main()
