"""The pack's own data: its stores, settings and assets."""

import json
from collections.abc import Iterator, MutableMapping
from typing import Any, Literal

from wit_world.imports import state as host

from .errors import checked

_PAGE = 256


@checked
def settings() -> dict[str, Any]:
    """What the user set for `[settings]`."""
    values: dict[str, Any] = json.loads(host.settings())
    return values


@checked
def assets() -> list[str]:
    """The names of the files that were under `assets/` when the pack was built."""
    return host.assets()


@checked
def asset(name: str) -> bytes:
    """One of those files."""
    return host.asset(name)


class Store(MutableMapping[str, Any]):
    """A dictionary of JSON values that outlives the call. To change a value, assign it again."""

    def __init__(self, lifetime: Literal["session", "workspace"] = "session") -> None:
        self._lifetime = host.Lifetime[lifetime.upper()]

    @property
    def _store(self) -> host.Store:
        """Opened for each use, so that a store can be made at the top of a module, where there is no host yet."""
        return checked(host.open)(self._lifetime)

    @checked
    def __getitem__(self, key: str) -> Any:  # noqa: ANN401
        value = self._store.get(key)
        if value is None:
            raise KeyError(key)
        return json.loads(value)

    @checked
    def __setitem__(self, key: str, value: object) -> None:
        self._store.set(key, json.dumps(value).encode())

    @checked
    def __delitem__(self, key: str) -> None:
        if key not in self:
            raise KeyError(key)
        self._store.set(key, None)

    def __iter__(self) -> Iterator[str]:
        after = None
        while page := checked(self._store.scan)("", after, _PAGE):
            yield from (key for key, _ in page)
            after = page[-1][0]

    def __len__(self) -> int:
        return sum(1 for _ in self)
