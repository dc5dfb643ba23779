"""The tools that pack.toml lists: a function for each, which takes its parameters by name."""

from toolcrib import Output, workspace


def count(path: str) -> Output:
    text = workspace.read_bytes(path).decode(errors="replace")
    lines, words = len(text.splitlines()), len(text.split())
    return Output(f"{lines} lines, {words} words", data={"lines": lines, "words": words})
