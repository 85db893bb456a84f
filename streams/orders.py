"""What an operator can ask for. OSC, the command line, the pedal and the console all say it in the same words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from .names import clean_name, suggest

SWITCHES = ("arm", "hold", "panic", "record")
VERBS = (*SWITCHES, "scene", "fire", "mark")
SILENCERS = ("hold", "panic")
"""While one of these switches is on, every part is at rest."""
_WORDS = {"1": True, "on": True, "true": True, "0": False, "off": False, "false": False, "toggle": None}
_MAX_TEXT_CHARACTERS = 500


@dataclass(frozen=True, slots=True)
class Order:
    verb: str
    value: bool | str | None = None
    """A switch is given a position, or None to toggle it. The other verbs are given a name or a text."""
    time_s: float = 0.0
    """When it was obeyed."""


def parse_order(verb: str, values: Sequence[object]) -> Order:
    """A ValueError says what is wanted."""
    if verb in SWITCHES:
        return Order(verb, position(verb, values[0]) if values else True)
    text = as_text(values)
    if verb not in VERBS:
        raise ValueError(f"{verb[:80]!r} is not known. {suggest(verb, VERBS)}")
    if not text and verb != "mark":
        raise ValueError(f"{verb} needs a name")
    return Order(verb, text)


def as_text(values: Sequence[object]) -> str:
    words = " ".join(f"{value:g}" if isinstance(value, float) else str(value) for value in values)
    return clean_name(words[:_MAX_TEXT_CHARACTERS])


def position(verb: str, value: object) -> bool | None:
    if isinstance(value, str) and value.strip().lower() in _WORDS:
        return _WORDS[value.strip().lower()]
    if isinstance(value, int | float) and math.isfinite(value):
        return value >= 0.5
    raise ValueError(f"{verb} takes 1 or 0 (or on, off, toggle), and not {repr(value)[:40]}")
