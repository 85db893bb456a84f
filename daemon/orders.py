"""Reading an operator's orders, and handing them to whoever runs the rig."""

import difflib
import json
import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass

from ..drivers.inbox import Inbox
from ..streams.errors import DownbowError
from ..streams.names import clean_name
from ..streams.orders import SWITCHES, VERBS, Order

# Each verb has its own lane in the inbox, which keeps the newest, so no flood of one can hide another.
_LANE_LIMIT = 16
_WORDS = {"1": True, "on": True, "true": True, "0": False, "off": False, "false": False, "toggle": None}
_MAX_TEXT_CHARACTERS = 500


@dataclass(frozen=True, slots=True)
class Ask:
    """A request for the state and the end of the cue log. `reply` is called with each message's address and text."""

    lines: int
    reply: Callable[[str, str], None]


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


def submit(inbox: Inbox, request: Order | Ask) -> None:
    lane = request.verb if isinstance(request, Order) else "status"
    inbox.put(request, lane, 256 if lane == "mark" else _LANE_LIMIT, urgent=True)


def submit_and_ask(inbox: Inbox, order: Order) -> Future[None]:
    """The outcome is a `DownbowError` if the order is refused."""
    outcome: Future[None] = Future()

    def reply(address: str, status: str) -> None:
        if refusal := json.loads(status)["refused"].get(order.verb):
            outcome.set_exception(DownbowError(refusal))
        else:
            outcome.set_result(None)

    submit(inbox, order)
    inbox.put(Ask(0, reply), "outcome", urgent=True)
    return outcome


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
