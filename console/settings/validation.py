"""What is wrong in a settings file, in the user's words, and never with the value: that may be a secret."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, get_args, get_type_hints

from console.model.errors import Refused
from console.model.wording import did_you_mean, listed
from console.settings.sections import Settings


def validated(data: dict[str, Any], path: Path) -> Settings:
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(Settings).validate_python(data)
    except ValidationError as error:
        faults = dict.fromkeys(_in_words(fault) for fault in error.errors(include_input=False))
        raise Refused("\n".join(f"{path}: {fault}" for fault in faults)) from None


def _in_words(fault: Mapping[str, Any]) -> str:
    keys = [str(key) for key in fault["loc"]]
    if keys[:2] == ["resources", "profiles"] and len(keys) > 5:
        return f"{'.'.join(keys[:5])} must be text, a number, true or false. Put a name that has dots in quotes."
    if keys[2:3] == ["files"] and len(keys) == 5 and keys[4].lower() in ("csv", "tsv"):
        return f'{".".join(keys)} has a dot in the name of its file. Write files."{keys[3]}.{keys[4]}".'
    if fault["type"] == "unexpected_keyword_argument":
        known = _known_keys(keys[:-1])
        hint = did_you_mean(keys[-1], known) or f" The keys here are {listed(known, 20)}."
        return f"{'.'.join(keys)} is not a setting.{hint}"
    if fault["type"] == "missing":
        return f"{'.'.join(keys)} is missing."
    if fault["type"] in ("dataclass_type", "dict_type"):
        return f"{'.'.join(keys)} must be a table: write [{'.'.join(keys)}] on a line, with its keys below."
    message = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should").replace("tuple", "list")
    return f"{'.'.join(keys)}: {message}." if keys else f"{message}."


def _known_keys(keys: list[str]) -> list[str]:
    section: Any = Settings
    for key in keys:
        if is_dataclass(section):
            hint = get_type_hints(section)[key]
            section = get_args(hint)[0] if type(None) in get_args(hint) else hint
        else:
            section = get_args(section)[1]
    return [each.name for each in fields(section) if each.name != "problem"]
