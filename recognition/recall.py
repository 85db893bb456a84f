"""Learns, without labels, how this player's strokes look, so that a stroke heard before is named sooner.

The networks need about a second to be sure of a stranger's stroke. Once they have held an answer for that long, the
moment a second ago is kept as an example of it, and later moments lean towards the stroke whose examples they resemble.
"""

from collections import deque
from collections.abc import Mapping

import numpy as np

from ..streams.samples import Floats
from .card import SENSOR_OF, BranchName
from .decision import Decider
from .fusion import Opinion
from .head import Head
from .model import Model

HINDSIGHT = 24  # decisions
KEPT, EVERY = 48, 4  # the last eight seconds of each stroke
# Unrelated moments have a cosine below UNLIKE. Above it, odds grow by up to exp(TRUST * (1 - UNLIKE)).
UNLIKE, TRUST = 0.5, 14.0


class Recall:
    """It cannot talk itself into an error: examples are named by the networks alone, and `rest` keeps its share."""

    def __init__(self, heads: Mapping[BranchName, Head]) -> None:
        self._names = list(heads)
        first = heads[self._names[0]]
        strokes = len(first.bias) - 1
        # The last third of an IMU embedding describes the whole window, which may still hold the stroke before.
        self._now = slice(2 * len(first.weights) // 3)
        played = [head.examples[head.example_labels < strokes, self._now] for head in heads.values()]
        self._centre = np.concatenate([each.mean(axis=0, dtype=np.float32) for each in played])
        self._spread = np.concatenate([each.std(axis=0, dtype=np.float32) + 0.05 for each in played])
        self._examples = np.zeros((strokes, KEPT, len(self._centre)), np.float32)
        self._counts = [0] * strokes
        self._unaided = Decider(strokes + 1)
        self._held: deque[Floats] = deque()
        self._decisions = 0

    def sharpen(self, probabilities: Floats, opinions: Mapping[BranchName, Opinion]) -> Floats:
        """Takes every decision's fused probabilities, and shares out again those of the strokes."""
        before = self._unaided.current
        self._unaided.update(probabilities)
        if self._unaided.current != before:
            self._held.clear()
        playing = 1.0 - probabilities[-1]
        if playing < 0.01 or self._names[0] not in opinions:
            self._held.clear()
            return probabilities
        moment = (np.concatenate([opinions[x].embedding[self._now] for x in self._names]) - self._centre) / self._spread
        moment /= np.sqrt(moment @ moment) + 1e-9
        likeness = (self._examples @ moment).max(axis=1, initial=UNLIKE)
        self._learn(moment)
        odds = probabilities[:-1] * np.exp(TRUST * likeness)
        return np.append(odds * (playing / odds.sum()), probabilities[-1])

    def _learn(self, moment: Floats) -> None:
        self._held.append(moment)
        if len(self._held) > HINDSIGHT:
            oldest, stroke = self._held.popleft(), self._unaided.current
            self._decisions += 1
            if self._unaided.playing and self._decisions % EVERY == 0:
                self._examples[stroke, self._counts[stroke] % KEPT] = oldest
                self._counts[stroke] += 1


def recall_for(model: Model) -> Recall | None:
    """Only the armband's view is kept, since the camera may be watching somebody else."""
    heads = {name: network.head for name, network in model.networks.items() if SENSOR_OF[name] == "imu"}
    return Recall(heads) if heads and model.card.recipe == "live" else None
