"""Puts decisions into events, in the same way for every instrument."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ..streams.samples import Floats
from ..streams.signals import Event, Facet, announcement
from .card import BranchName
from .fusion import Opinion


@dataclass(frozen=True, slots=True)
class Verdict:
    """One decision and its grounds."""

    part: str
    time_s: float
    opinions: Mapping[BranchName, Opinion]
    probabilities: Floats
    announced: str


class Now(NamedTuple):
    """The moment at which a part is asked."""

    time_s: float
    heard_s: float
    """Every sample that arrived before this has been seen. A sensor is lost by this clock, and late by the other."""
    muted: bool


class Announcer:
    """Sends a facet's class when it changes, and the same facts as numbers: its flags and probabilities."""

    def __init__(self, part: str, facet: Facet) -> None:
        self._part, self._facet = part, facet
        self._probabilities = [facet.probability(name) for name in facet.classes]
        self._announced: int | None = None

    def announce(self, current: int, probabilities: Floats, now_s: float) -> list[Event]:
        """Nothing, unless `current` is a change."""
        before, self._announced, names = self._announced, current, self._facet.classes
        if current == before:
            return []
        event = Event(now_s, self._part, self._facet, (names[current], round(float(probabilities[current]), 4)))
        return announcement(event, names if before is None else [names[before]])

    def probabilities(self, probabilities: Floats, now_s: float) -> list[Event]:
        shares = zip(self._probabilities, probabilities.tolist(), strict=True)
        return [Event(now_s, self._part, signal, (round(share, 4),)) for signal, share in shares]
