"""Tells a player's own sound from what their microphone hears of the other string players."""

from bisect import bisect
from collections import deque

import numpy as np

from ...streams.samples import Floats
from ..front_end import PartState
from .sound.listener import HOP_S
from .sound.neighbours import Neighbours

KEPT_HOPS = 16  # two microphones' blocks may come this far apart
RISE_HOPS = 5  # a note is this old, at most, when its onset is noticed


class Bleed:
    """Each part keeps its microphone's latest spectra here, and only reads those of the others."""

    def __init__(self, part: PartState) -> None:
        self._part = part
        self._times_s: deque[float] = deque(maxlen=KEPT_HOPS)
        self._partials: deque[Floats] = deque(maxlen=KEPT_HOPS)

    @property
    def has_heard(self) -> bool:
        return bool(self._times_s)

    def push(self, time_s: float, partials: Floats) -> None:
        self._times_s.append(time_s)
        self._partials.append(partials)

    def doubt(self, neighbours: Neighbours) -> float:
        """The probability that the microphone hears only the others. Ask once for each decision.

        `neighbours` has two parts: this one, and the loudest of the others in each partial.
        """
        if not (others := self._others()):
            return 0.0
        time_s = min(each._times_s[-1] for each in (self, *others))
        own, theirs = neighbours.update([self._at(time_s), np.max([x._at(time_s) for x in others], axis=0)])
        # If neither leads, as when two parts share one microphone, nothing can be told.
        return max(float(own - theirs), 0.0)

    def leads_the_rise(self) -> bool:
        """Whether what has just begun is, for the most part, louder here than in any other microphone."""
        if not (others := self._others()):
            return True
        time_s = min(each._times_s[-1] for each in (self, *others))
        own = self._at(time_s)
        risen = np.maximum(own - self._at(time_s, RISE_HOPS), 0.0)
        theirs = np.max([each._at(time_s) for each in others], axis=0)
        return bool(risen[own >= theirs].sum() >= 0.25 * risen.sum())

    def _others(self) -> list["Bleed"]:
        """Those whose sound has reached a moment that is kept here."""
        found = (state.existing(Bleed) for state in self._part.others)
        times_s = self._times_s
        return [x for x in found if x and x.has_heard and x._times_s[0] <= times_s[-1] and times_s[0] <= x._times_s[-1]]

    def _at(self, time_s: float, earlier: int = 0) -> Floats:
        nearest = bisect(self._times_s, time_s + HOP_S / 2) - 1
        return self._partials[max(nearest - earlier, 0)]
