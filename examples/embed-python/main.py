"""A tool loop in Python, with an approver and a native tool.

Usage: python main.py WORKSPACE STATE
"""

import sys
from typing import Any

import toolcrib

shop = toolcrib.NativePack("shop", "The shop's orders")


# The program's own tool. It is dangerous, so each call asks first.
@shop.tool(tier="dangerous")
def refund(order: int) -> str:
    """Refunds an order."""
    return f"Refunded order {order}."


def only_refunds(request: toolcrib.ApprovalRequest) -> bool:
    """Stands in for a person, who allows refunds and nothing else."""
    is_refund = request.chain == ("shop.refund",)
    print(f"? {request.question}: {'yes' if is_refund else 'no'}")
    return is_refund


def model(tools: list[dict[str, Any]], results: list[str]) -> tuple[str, dict[str, str]] | None:
    """Stands in for a request to a model, so that this runs with no key. It gives the next call, if there is one."""
    match results:
        case []:
            tool, arguments = "shop_refund", {"order": "42"}
        case [refunded]:
            tool, arguments = "fs_write", {"path": "refunds.txt", "content": f"{refunded}\n"}
        case [_, _]:
            tool, arguments = "exec_run", {"command": "tr a-z A-Z < refunds.txt"}
        case [_, _, _]:
            # A protected file: the host asks, and the approver says no.
            tool, arguments = "fs_write", {"path": ".mcp.json", "content": "{}\n"}
        case _:
            return None
    return (tool, arguments) if any(offered["name"] == tool for offered in tools) else None


def main(workspace: str, state: str) -> None:
    with toolcrib.Host(state, packs=[shop]) as host, host.session(workspace, approver=only_refunds) as session:
        results: list[str] = []
        while wanted := model(session.definitions("anthropic"), results):
            tool, arguments = wanted
            print(f"> {tool}")
            try:
                result = session.call(tool, arguments).text
            except toolcrib.ToolcribError as error:
                # A failure is a result too: it tells the model what to try next.
                result = error.for_model()
            print(f"< {result.rstrip()}")
            results.append(result)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("Usage: python main.py WORKSPACE STATE")
    main(*sys.argv[1:])
