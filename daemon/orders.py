"""What an operator can ask for. OSC, the command line, the pedal and the console all say it in the same words."""

import difflib
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from ..drivers.inbox import Inbox
from ..streams.names import clean_name

SwitchName = Literal["arm", "hold", "panic", "record"]
SWITCHES: tuple[SwitchName, ...] = get_args(SwitchName)
VERBS = (*SWITCHES, "scene", "fire", "mark")
# Each verb has its own lane in the inbox, which keeps the newest, so no flood of one can hide another.
_LANE_LIMIT = 16
_WORDS = {"1": True, "on": True, "true": True, "0": False, "off": False, "false": False, "toggle": None}
_MAX_TEXT_CHARACTERS = 500


@dataclass(frozen=True, slots=True)
class Switch:
    name: SwitchName
    on: bool | None
    """None toggles."""


@dataclass(frozen=True, slots=True)
class Mark:
    text: str


@dataclass(frozen=True, slots=True)
class Scene:
    which: str
    """A name, a number from 1, `next` or `previous`."""


@dataclass(frozen=True, slots=True)
class Fire:
    cue: str


@dataclass(frozen=True, slots=True)
class Ask:
    """A request for the state and the end of the cue log. `reply` is called with each message's address and text."""

    lines: int
    reply: Callable[[str, str], None]


Order = Switch | Mark | Scene | Fire


def parse_order(verb: str, values: Sequence[object]) -> Order:
    """A ValueError says what is wanted."""
    for name in SWITCHES:
        if verb == name:
            return Switch(name, position(verb, values[0]) if values else True)
    text = as_text(values)
    if verb == "mark":
        return Mark(text)
    if verb not in VERBS:
        raise ValueError(f"{verb[:80]!r} is not known. {suggest(verb, VERBS)}")
    if not text:
        raise ValueError(f"{verb} needs a name")
    return Scene(text) if verb == "scene" else Fire(text)


def as_text(values: Sequence[object]) -> str:
    words = " ".join(f"{value:g}" if isinstance(value, float) else str(value) for value in values)
    return clean_name(words[:_MAX_TEXT_CHARACTERS])


def verb_of(order: Order | Ask) -> str:
    return order.name if isinstance(order, Switch) else type(order).__name__.lower()


def submit(inbox: Inbox, order: Order | Ask) -> None:
    inbox.put(order, verb_of(order), 256 if isinstance(order, Mark) else _LANE_LIMIT)


def suggest(given: str, known: Iterable[str]) -> str:
    names = list(known)
    if close := difflib.get_close_matches(given.lower()[:100], names, 1):
        return f"Did you mean {close[0]!r}?"
    return f"Use one of: {', '.join(names[:30])}{', …' * (len(names) > 30)}." if names else "There are none."


def position(verb: str, value: object) -> bool | None:
    if isinstance(value, str) and value.strip().lower() in _WORDS:
        return _WORDS[value.strip().lower()]
    if isinstance(value, int | float) and math.isfinite(value):
        return value >= 0.5
    raise ValueError(f"{verb} takes 1 or 0 (or on, off, toggle), and not {repr(value)[:40]}")
