"""Says whose microphone hears only the other players.

A partial is loudest in the microphone of whoever plays it, by so much that unequal gains do not hide it. So a
microphone that leads in no partial has no player, and one that leads in a few has a player, however softly they play.
"""

from collections.abc import Sequence

import numpy as np

from ....streams.samples import Floats

LEADS_DB = np.arange(-9, 13, 3, dtype=np.float32)
MEMORIES = np.array([0.6, 0.2, 0.06], np.float32)[:, None]
"""How much of each running mean a decision replaces."""
FEATURES = len(MEMORIES) * len(LEADS_DB)
_LEADS = 10 ** (LEADS_DB / 20)


class Leads:
    """How much of each microphone's sound leads all the others' by each of `LEADS_DB`, now and of late."""

    def __init__(self, parts: int) -> None:
        self._means = np.zeros((parts, len(MEMORIES), len(LEADS_DB) + 1), np.float32)

    def update(self, partials: Floats) -> Floats:
        """(parts, PARTIALS) to (parts, FEATURES)"""
        # A room can cancel one partial at one microphone, so the others are credited with what lies beside it too.
        wide = partials.copy()
        np.maximum(wide[:, 1:], partials[:, :-1], out=wide[:, 1:])
        np.maximum(wide[:, :-1], partials[:, 1:], out=wide[:, :-1])
        second, first = np.sort(wide, axis=0)[-2:]
        others = np.where(wide == first, second, first)
        leading = partials[..., None] > others[..., None] * _LEADS
        now = np.c_[(partials[:, None] @ leading)[:, 0], partials.sum(axis=1)]
        self._means += MEMORIES * (now[:, None] - self._means)
        shares = self._means[..., :-1] / (self._means[..., -1:] + 1e-12)
        return np.log10(shares + 1e-3).reshape(len(partials), FEATURES) + 1.5


class Neighbours:
    """For the string parts of one stage. Update it at each decision."""

    def __init__(self, layers: Sequence[Floats], parts: int) -> None:
        self._layers, self._leads = layers, Leads(parts)

    def update(self, partials: Sequence[Floats | None]) -> Floats:
        """From each part's newest `Heard.partials`, the probability that its microphone hears only the others.

        A part whose microphone is lost gives None. A microphone with no other beside it is never doubted.
        """
        alive = [each for each in partials if each is not None]
        if len(alive) < 2:
            return np.zeros(len(partials), np.float32)
        features = self._leads.update(np.array([0 * alive[0] if each is None else each for each in partials]))
        weights, bias, last_weights, last_bias = self._layers
        return 0.5 + 0.5 * np.tanh((np.maximum(features @ weights + bias, 0) @ last_weights + last_bias)[:, 0] / 2)
