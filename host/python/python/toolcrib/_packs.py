"""The packs that an embedder adds: Python functions, and components from files."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TypeVar

from . import _schema
from ._native_call import NativeCall
from ._values import StrPath, Tier, json_of, strings

F = TypeVar("F", bound=Callable[..., object])


@dataclass(frozen=True)
class PackFile:
    """A component that is not trusted. It holds what is both in its manifest and in this grant."""

    path: StrPath
    _: KW_ONLY
    tier: Tier = "safe"
    allow: Sequence[str] = ()
    """Each as `--allow` takes it: `read=src`, `secret=TOKEN`, or `all` for whatever it asks for."""
    settings: Mapping[str, object] = field(default_factory=dict)

    def _definition(self) -> dict[str, object]:
        allow, settings = strings("allow", self.allow), json_of("the settings", self.settings)
        return {"path": os.fspath(self.path), "tier": self.tier, "allow": allow, "settings": settings}


@dataclass(frozen=True)
class NativeTool:
    function: Callable[..., object]
    call_parameters: Sequence[str]
    """Those that take the `NativeCall`."""
    definition: dict[str, object]


class NativePack:
    """Tools that are Python functions.

    A call to one takes the same path as any other: the mode, the bounds, coercion, the rules, hooks, redaction, the cap
    and the audit log. But the code is not in a sandbox, so its tier is your word for what it does. A host has the tools
    that the pack had when the host was made.

    `keywords` in a user's message preload the pack. A standing approval ends when `version` changes.
    """

    def __init__(self, name: str, description: str, *, keywords: Iterable[str] = (), version: str = "") -> None:
        self.name = name
        self._about = {"description": description, "keywords": strings("keywords", keywords), "version": version}
        self._tools: dict[str, NativeTool] = {}

    def tool(
        self,
        *,
        tier: Tier,
        name: str | None = None,
        description: str | None = None,
        parameters: Mapping[str, object] | None = None,
        allow: Iterable[str] = (),
        output_cap: int | None = None,
        retry_transient: bool = False,
        polling: bool = False,
    ) -> Callable[[F], F]:
        """A decorator that adds a function, plain or async, and returns it unchanged.

        The name, the description and the JSON Schema in `parameters` come from the function unless they are given. A
        parameter of the type `NativeCall` gets the call, which holds the capabilities in `allow`. The function returns
        a string, an `Output`, None or other JSON values.
        """
        settings = {
            "tier": tier,
            "allow": strings("allow", allow),
            "output_cap": output_cap,
            "retry_transient": retry_transient,
            "polling": polling,
        }

        def add(function: F) -> F:
            own = name or getattr(function, "__name__", "")
            full, about = f"{self.name}.{own}", description or inspect.getdoc(function)
            if own in self._tools:
                raise ValueError(f"Two tools are named {full}. Give one another `name`.")
            if not about:
                raise ValueError(f"{full} needs a docstring or a `description`, which tells a model what it does.")
            try:
                calls, others = _parameters_of(function)
                schema = _schema.of_parameters(others) if parameters is None else parameters
            except TypeError as error:
                raise TypeError(f"{full}: {error}") from None
            definition = {"name": own, "description": about, "parameters": json_of(f"{full}'s parameters", schema)}
            self._tools[own] = NativeTool(function, calls, {**definition, **settings})
            return function

        return add

    def _definition(self) -> dict[str, object]:
        return {"name": self.name, **self._about, "tools": [tool.definition for tool in self._tools.values()]}

    def _by_full_name(self) -> dict[str, NativeTool]:
        return {f"{self.name}.{name}": tool for name, tool in self._tools.items()}


def _parameters_of(function: Callable[..., object]) -> tuple[list[str], list[inspect.Parameter]]:
    """The names of those that take the call, and those that take arguments."""
    try:
        parameters = inspect.signature(function, eval_str=True).parameters.values()
    except NameError as error:
        raise TypeError(f"an annotation cannot be evaluated: {error}. Define or import it in the module.") from None
    for parameter in parameters:
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL):
            raise TypeError(f"`{parameter.name}` is positional, and a tool's arguments have names.")
    calls = [parameter.name for parameter in parameters if parameter.annotation is NativeCall]
    return calls, [parameter for parameter in parameters if parameter.name not in calls]
