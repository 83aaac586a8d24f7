"""Settings that pydantic checks, from Python values or from text typed on the command line."""

from collections.abc import Mapping
from dataclasses import fields
from difflib import get_close_matches
from typing import Any, TypeVar, dataclass_transform, get_type_hints

import pydantic
from pydantic import ConfigDict, TypeAdapter, ValidationError

T = TypeVar("T")
ANY_TYPE = ConfigDict(arbitrary_types_allowed=True)


@dataclass_transform(frozen_default=True)
def checked(settings: type[T]) -> type[T]:
    """Makes a frozen dataclass whose annotations are enforced whenever one is made."""
    config = ANY_TYPE | ConfigDict(extra="forbid")
    return pydantic.dataclasses.dataclass(frozen=True, config=config)(settings)  # type: ignore


def make_settings(settings: type[T], given: Mapping[str, Any], owner: str) -> T:
    """The defaults, overridden by `given`. `owner` is a phrase such as "The recipe jim"."""
    names = [field.name for field in fields(settings)]  # type: ignore[arg-type]
    kinds = get_type_hints(settings, include_extras=True)
    for name in given:
        if name not in names:
            hint = "".join(f" Did you mean {near}?" for near in get_close_matches(name, names, 1))
            raise ValueError(
                f"{owner} has no setting {name!r}.{hint} Its settings are: {', '.join(names)}."
            )
    values = {name: _value(name, value, kinds[name]) for name, value in given.items()}
    try:
        return settings(**values)
    except ValidationError as error:
        raise ValueError(_reasons(error)) from None


def _value(name: str, given: Any, kind: Any) -> Any:
    """The first reading of what was given that is of this kind."""
    # pydantic takes no config for a bare dataclass, so the value is checked inside a list.
    adapter = TypeAdapter(list[kind], config=ANY_TYPE)
    errors = []
    for reading in _readings(given):
        try:
            [value] = adapter.validate_python([reading])
        except ValidationError as error:
            errors.append(error)
            continue
        if any(part != part for part in (value if isinstance(value, tuple) else [value])):
            raise ValueError(f"The setting {name} cannot be {given!r}. It is not a number.")
        return value
    # Where the setting is a list, the fault lies in its items, and not in its being text.
    nearest = errors[-1] if errors[0].errors()[0]["type"] == "tuple_type" else errors[0]
    raise ValueError(f"The setting {name} cannot be {given!r}. {_reasons(nearest)}")


def _readings(given: Any) -> list[Any]:
    """Text may stand for nothing, for one value, or for a list."""
    if not isinstance(given, str):
        return [given]
    text = given.strip()
    items = [item.strip(" '\"") for item in text.strip("()[]").split(",") if item.strip()]
    if text.lower() in ("none", ""):
        return [None, text, items]
    return [text, [None if item.lower() == "none" else item for item in items], items]


def _reasons(error: ValidationError) -> str:
    reasons = (fault["msg"].removeprefix("Value error, ").rstrip(".") for fault in error.errors())
    return ". ".join(dict.fromkeys(reasons)).replace("Input should", "It should") + "."
