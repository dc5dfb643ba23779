#!/usr/bin/python3
"""Stands in for Toolcrib on a machine. For each call, it asks near for what `~/script.json` lists, and gives the
replies as the call's result."""

import json
import struct
import sys
from pathlib import Path

REQUEST, REPLY, NOTICE = 0, 1, 3
MESSAGE, CLOSE = 1, 3
link_in, link_out = sys.stdin.buffer, sys.stdout.buffer
sent = taken = 0


def send(kind: int, number: int, body: object) -> None:
    global sent
    message = struct.pack(">BQ", kind, number) + json.dumps(body).encode()
    link_out.write(struct.pack(">BQQI", MESSAGE, sent, taken, len(message)) + message)
    link_out.flush()
    sent += 1


def receive(wanted: int) -> tuple[int, dict[str, object]]:
    global taken
    while len(head := link_in.read(21)) == 21 and head[0] != CLOSE:
        message = link_in.read(struct.unpack(">I", head[17:])[0])
        taken += head[0] == MESSAGE
        if message and message[0] == wanted:
            return struct.unpack(">Q", message[1:9])[0], json.loads(message[9:])
    sys.exit()


def work(call: int) -> object:
    script, replies = json.loads((Path.home() / "script.json").read_text()), []
    for number, step in enumerate(script.get("steps", [])):
        if "report" in step:
            send(NOTICE, 0, [call, step["report"]])
        else:
            send(REQUEST, number, [call + step.get("shift", 0), step["need"]])
            replies.append(receive(REPLY)[1])
    output = {"text": json.dumps(replies), "data": None, "images": [], **script.get("output", {})}
    return {"value": {"Ok": {"Output": output}}, "had_effect": False, "notes": [], **script.get("done", {})}


link_in.read(len(b"\0toolcrib near\n") + 34)
link_out.write(b"\0toolcrib far\n" + struct.pack(">HBQ", 1, 0, 0))
link_out.flush()
while True:
    call, request = receive(REQUEST)
    send(REPLY, call, {"Ok": work(call) if "Work" in request else None})
