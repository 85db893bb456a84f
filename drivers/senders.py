"""Keeps apart the sensors that send to one port, and chooses the one that plays the part."""

import math
from dataclasses import dataclass, replace
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from ..streams.liveness import LOST_AFTER_S
from .osc_layout import Numbers

MOST_REMEMBERED = 48
# The messages of one sample leave together, and the fastest sensor that splits a sample sends one every 5 ms.
TOGETHER_S, APART_S = 0.002, 0.004
# Some programs open a new socket for each packet. A port that has sent this many samples is a sensor's own.
STEADY_SAMPLES = 3
# A phone on a table stays far below this, and the slowest bow reaches it.
MOVING_DPS, MOVING_SAMPLES = 15.0, 20
# A sensor that was sending beside the player's may be another player's, so a mere dropout does not hand it the part.
GIVEN_UP_S = 3.0


class Origin(NamedTuple):
    host: str
    port: int
    address: str


Identity = tuple[Origin, ...]
"""Where each of a sample's messages came from."""


@dataclass(slots=True)
class _Piece:
    origin: Origin
    numbers: Numbers
    heard_s: float
    usable_until_s: float


class Joiner:
    """Joins messages into samples. A message's partners are those from the most similar origin on the same host."""

    def __init__(self) -> None:
        self._pieces: dict[tuple[Origin, tuple[int, ...]], _Piece] = {}

    def add(self, origin: Origin, numbers: Numbers, now_s: float) -> tuple[Identity, list[float]] | None:
        """The sample that this message completes."""
        if len(numbers) == 6:
            return (origin,), [numbers[place] for place in range(6)]
        key, piece = (origin, tuple(numbers)), _Piece(origin, numbers, now_s, now_s + LOST_AFTER_S)
        self._pieces.pop(key, None)
        self._pieces[key] = piece
        if len(self._pieces) > MOST_REMEMBERED:
            del self._pieces[next(iter(self._pieces))]
        pieces = self._partners(piece)
        if len(pieces) < 6 or any(each.usable_until_s < now_s for each in pieces):
            return None
        # After a lost message, the start of one sample completes the one before. It is kept for its own sample too.
        straddles = any(now_s - each.heard_s > APART_S for each in pieces)
        for each in pieces:
            each.usable_until_s = each.heard_s + TOGETHER_S if straddles else -math.inf
        return tuple(each.origin for each in pieces), [each.numbers[place] for place, each in enumerate(pieces)]

    def _partners(self, piece: _Piece) -> list[_Piece]:
        """For each of the six places that has been heard."""
        host, port, address = piece.origin

        def likeness(other: _Piece) -> tuple[bool, bool, int]:
            same_start = sum(takewhile(bool, map(eq, other.origin.address, address)))
            return other is piece, other.origin.port == port, same_start

        near = (x for x in self._pieces.values() if x.origin.host == host and piece.heard_s - x.heard_s <= LOST_AFTER_S)
        # The sort keeps the order of equals, so that the newest of them wins.
        best = {place: other for other in sorted(near, key=likeness) for place in other.numbers}
        return [best[place] for place in sorted(best)]


@dataclass(slots=True, eq=False)
class _Sender:
    first_s: float
    heard_s: float
    samples: int = 0
    moving_samples: int = 0
    has_played: bool = False
    """Whether it has had the part, or has replaced one that had."""
    moved_s: float = -math.inf

    @property
    def has_moved(self) -> bool:
        return self.moving_samples >= MOVING_SAMPLES


class Senders:
    """Follows one sender at a time, so that two arms are never mixed."""

    def __init__(self) -> None:
        self._known: dict[Identity, _Sender] = {}
        self._followed: _Sender | None = None
        self.followed: Origin | None = None

    def admits(self, identity: Identity, turn_dps: float, now_s: float) -> bool:
        followed = self._followed
        sender, before = self._known.get(identity), None
        if sender is None:
            before = self._predecessor(identity, now_s)
            sender = self._meet(identity, before, now_s)
        sender.samples, sender.heard_s = sender.samples + 1, now_s
        if turn_dps > MOVING_DPS:
            sender.moving_samples, sender.moved_s = sender.moving_samples + 1, now_s
        if followed is None or followed in (sender, before) or _takes_over(sender, followed, now_s):
            self._followed, self.followed, sender.has_played = sender, identity[-1], True
        return sender is self._followed

    def is_silent(self, now_s: float) -> bool:
        return self._followed is None or now_s - self._followed.heard_s > LOST_AFTER_S

    def _predecessor(self, identity: Identity, now_s: float) -> _Sender | None:
        """The same sensor on an earlier port: it has restarted, or it opens a socket for each packet."""
        place = [(origin.host, origin.address) for origin in identity]
        earlier = [
            sender
            for other, sender in self._known.items()
            if (sender.samples < STEADY_SAMPLES or now_s - sender.heard_s > LOST_AFTER_S)
            and [(origin.host, origin.address) for origin in other] == place
        ]
        return max(earlier, key=lambda sender: (sender.heard_s, sender.first_s), default=None)

    def _meet(self, identity: Identity, before: _Sender | None, now_s: float) -> _Sender:
        sender = _Sender(now_s, now_s)
        if before:
            # It ranks just behind its predecessor, which gets the part back if it turns out to be another sensor.
            sender = replace(before, first_s=math.nextafter(before.first_s, math.inf), samples=0)
            if before.samples >= STEADY_SAMPLES:
                sender.moving_samples = 0
        if len(self._known) >= MOST_REMEMBERED:
            known = self._known
            del known[min(known, key=lambda each: (known[each].samples >= STEADY_SAMPLES, known[each].heard_s))]
        self._known[identity] = sender
        return sender


def _takes_over(sender: _Sender, followed: _Sender, now_s: float) -> bool:
    """The player's sensor gets the part back, and a restarted one gets in. An idle one that stood by never does."""
    silent_s, is_moving = now_s - followed.heard_s, sender.has_moved and sender.moved_s == now_s
    is_back = sender.has_played and sender.first_s < followed.first_s and (sender.has_moved or not followed.has_moved)
    is_idle = not followed.has_moved and now_s - followed.moved_s > LOST_AFTER_S
    is_new = sender.first_s > followed.heard_s
    return (
        is_back
        or (silent_s > LOST_AFTER_S and (is_new or (sender.has_played and is_moving)))
        or (is_moving and (silent_s > GIVEN_UP_S or is_idle))
    )
