"""Settings that pydantic checks, from Python values or from text typed on the command line."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import fields
from difflib import get_close_matches
from typing import Any, TypeVar, dataclass_transform, get_type_hints

import pydantic
from pydantic import ConfigDict, TypeAdapter, ValidationError

Fault = Mapping[str, Any]  # one entry of a ValidationError
T = TypeVar("T")
ANY_TYPE = ConfigDict(arbitrary_types_allowed=True)


@dataclass_transform(frozen_default=True)
def checked(settings: type[T]) -> type[T]:
    """Turn a class of settings into a frozen dataclass whose annotations are enforced.

    Parameters
    ----------
    settings : type
        A class with an annotation and a default for each setting. It may check their combinations
        in ``__post_init__``.

    Returns
    -------
    type
        The dataclass. Making one with a wrong value raises a ValueError.

    Examples
    --------
    >>> @checked
    ... class Settings:
    ...     bins: int = 32
    >>> Settings(bins="8")
    Settings(bins=8)
    """
    config = ANY_TYPE | ConfigDict(extra="forbid")
    return pydantic.dataclasses.dataclass(frozen=True, config=config)(settings)  # type: ignore


def make_settings(settings: type[T], given: Mapping[str, Any], owner: str) -> T:
    """Make settings from a user's choices, which may be text from the command line.

    Parameters
    ----------
    settings : type
        A class that `checked` made.
    given : mapping
        The values that replace the defaults. In text, commas separate the items of a list, and
        ``none`` stands for None.
    owner : str
        What the settings belong to, for error messages, as in "The recipe jim".

    Returns
    -------
    object
        An instance of `settings`.

    Examples
    --------
    >>> @checked
    ... class Settings:
    ...     sigmas: tuple[float, ...] = ()
    >>> make_settings(Settings, {"sigmas": "1,2.5"}, "The example")
    Settings(sigmas=(1.0, 2.5))
    """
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
        raise ValueError(_reasons(error.errors())) from None


def _value(name: str, given: Any, kind: Any) -> Any:
    """The first interpretation of what was given that has this type."""
    # pydantic takes no config for a bare dataclass, so the value is checked inside a list.
    adapter = TypeAdapter(list[kind], config=ANY_TYPE)
    faults = []
    for candidate in _interpretations(given):
        try:
            [value] = adapter.validate_python([candidate])
        except ValidationError as error:
            faults.append(error.errors())
            continue
        parts = value if isinstance(value, tuple) else [value]
        if any(isinstance(part, float) and math.isnan(part) for part in parts):
            raise ValueError(f"The setting {name} cannot be {given!r}. It is not a number.")
        return value
    # That the setting is no list, or is nothing but a list, is seldom what the user got wrong.
    about_values = [list(filter(_is_about_a_value, each)) for each in faults]
    nearest = next(filter(None, about_values), faults[0])
    raise ValueError(f"The setting {name} cannot be {given!r}. {_reasons(nearest)}")


def _is_about_a_value(fault: Fault) -> bool:
    return fault["type"] != "tuple_type" and not isinstance(fault["input"], list | tuple)


def _interpretations(given: Any) -> list[Any]:
    """Text may stand for nothing, for one value, or for a list. The likeliest comes first."""
    if not isinstance(given, str):
        return [given]
    text = given.strip()
    items = [item.strip(" '\"") for item in text.strip("()[]").split(",") if item.strip()]
    if text.lower() in ("none", ""):
        return [None, text, items]
    with_gaps = [None if item.lower() == "none" else item for item in items]
    return [with_gaps, items, text] if "," in text else [text, items]


def _reasons(faults: Sequence[Fault]) -> str:
    """Each of pydantic's reasons once. Those of our own checks come without its prefix."""
    reasons = [str(fault.get("ctx", {}).get("error", fault["msg"])).rstrip(".") for fault in faults]
    return ". ".join(dict.fromkeys(reasons)).replace("Input should", "It should") + "."
