"""A JSON Schema from a function's annotations."""

import inspect
import types
import typing
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, NotRequired, Required, Union, get_args, get_origin

_SCALARS: dict[object, str] = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}


def of_parameters(parameters: Iterable[inspect.Parameter]) -> dict[str, object]:
    """Their annotations must be evaluated already."""
    properties: dict[str, object] = {}
    required: list[str] = []
    schema: dict[str, object] = {"type": "object", "properties": properties, "required": required}
    for parameter in parameters:
        try:
            own = _of_type(parameter.annotation, ())
        except TypeError as error:
            raise TypeError(f"`{parameter.name}` {error}. Use JSON's types, or give `parameters` a schema.") from None
        if parameter.kind is parameter.VAR_KEYWORD:
            schema["additionalProperties"] = own
            continue
        properties[parameter.name] = own
        if parameter.default is parameter.empty:
            required.append(parameter.name)
        elif isinstance(parameter.default, str | int | float):
            own["default"] = parameter.default
    return schema


def _of_type(hint: object, within: tuple[object, ...]) -> dict[str, object]:
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if hint is inspect.Parameter.empty:
        raise TypeError("has no annotation")
    if hint is Any or hint is object:
        return {}
    if origin is Annotated:
        notes = " ".join(note for note in arguments[1:] if isinstance(note, str))
        return _of_type(arguments[0], within) | ({"description": notes} if notes else {})
    if origin is Required or origin is NotRequired:
        return _of_type(arguments[0], within)
    if origin is Union or origin is types.UnionType:
        return {"anyOf": [_of_type(one, within) for one in arguments]}
    if origin is Literal and all(type(value) in _SCALARS for value in arguments):
        return {"type": sorted({_SCALARS[type(value)] for value in arguments}), "enum": list(arguments)}
    if origin in _SCALARS:
        return {"type": _SCALARS[origin]}
    if origin in (list, Sequence):
        return {"type": "array", "items": _of_type(arguments[0], within) if arguments else {}}
    if origin in (dict, Mapping) and arguments[:1] in ((), (str,)):
        return {"type": "object", "additionalProperties": _of_type(arguments[1], within) if arguments else {}}
    if typing.is_typeddict(hint):
        # Schemas for models have no references, so one that holds itself is left open there.
        return {"type": "object"} if hint in within else _of_typed_dict(hint, (*within, hint))
    raise TypeError(f"has the type {inspect.formatannotation(hint)}, which JSON does not")


def _of_typed_dict(hint: object, within: tuple[object, ...]) -> dict[str, object]:
    fields = typing.get_type_hints(hint, include_extras=True)

    def is_required(name: str) -> bool:
        # `__required_keys__` misses these marks where annotations are strings.
        mark = get_origin(fields[name])
        return mark is Required or (mark is not NotRequired and name in vars(hint)["__required_keys__"])

    properties = {name: _of_type(field, within) for name, field in fields.items()}
    return {"type": "object", "properties": properties, "required": [*filter(is_required, fields)]}
