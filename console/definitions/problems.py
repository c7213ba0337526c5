"""Pydantic's errors, in words for the person who wrote the definition."""

from collections.abc import Iterator, Mapping
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from console.definitions.documents import Place
from console.model.wording import did_you_mean, listed
from console.rules.registry import KINDS
from console.rules.rule import Rule

_MAPPING = "must be a mapping of keys to values"
_WORDS = {
    "missing": "is missing; add it",
    "model_type": _MAPPING,
    "dict_type": _MAPPING,
    "tuple_type": "must be a list, as in [a, b]",
    "string_type": "must be text",
    "string_pattern_mismatch": "must not hold a NUL character",
}
_SAID_AS = {"Input should": "must", "String should": "must", "Tuple should": "must", " after validation": ""}


def problems(error: ValidationError, model: type[BaseModel], data: Any) -> Iterator[tuple[Place, str]]:
    """One for each place: a union of types gives an error for each of them."""
    seen: list[Place] = []
    for detail in error.errors():
        place = _in_data(detail["loc"], data, keep_last=detail["type"] == "missing")
        if not any(other[: len(place)] == place for other in seen):
            seen.append(place)
            yield place, _message(detail, place, model, data)


def _in_data(location: Place, data: Any, *, keep_last: bool) -> Place:
    """Without the steps that name a union's member."""
    place = []
    for step in location:
        if (isinstance(data, dict) and step in data) or (isinstance(data, list) and step in range(len(data))):
            data = data[step]  # type: ignore[index]
            place.append(step)
    return (*place, location[-1]) if keep_last else tuple(place)


def _message(detail: Mapping[str, Any], place: Place, model: type[BaseModel], data: Any) -> str:
    if detail["type"] == "extra_forbidden":
        known = _keys_at(place[:-1], model, data)
        advice = did_you_mean(str(place[-1]), known) or f" The keys here are {listed(known, 60)}."
        return f"Unknown key {str(place[-1])[:80]}{' in ' + _spelled(place[:-1]) if place[:-1] else ''}.{advice}"
    text = str(_WORDS.get(detail["type"], detail["msg"]))
    for theirs, ours in _SAID_AS.items():
        text = text.replace(theirs, ours)
    if text.startswith("Value error, "):
        text = text.removeprefix("Value error, ")
        text = f"{_spelled(place)}: {text}" if place else text[0].upper() + text[1:]
    else:
        text = f"{_spelled(place) or 'A QPI'} {text}"
    return text if text.endswith((".", "?")) else f"{text}."


def _spelled(place: Place) -> str:
    words = "".join(f" {step + 1}" if isinstance(step, int) else f", {step}" for step in place)
    return words.removeprefix(", ").replace("rules ", "rule ", 1)


def _keys_at(place: Place, model: type[BaseModel], data: Any) -> list[str]:
    for step in place:
        data = data[step]
        if isinstance(step, str):
            fields = {field.alias or name: field for name, field in model.model_fields.items()}
            model = next(_models_in(fields[step].annotation), model)
        elif model is Rule:
            model = KINDS[str(data["kind"]).strip().lower()]
    return [field.alias or name for name, field in model.model_fields.items()]


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for inner in get_args(annotation):
        yield from _models_in(inner)
