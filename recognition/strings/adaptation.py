"""Learns, without labels, how this player's strokes look, so that a stroke heard before is named sooner.

The networks need about a second to be sure of a stranger's stroke. Once they have held an answer for that long, the
moment a second ago is kept as an example of it, and later moments lean towards the stroke whose examples they resemble.

A moment is described twice. Its embedding holds at another tempo. Its last third of a second of readings holds the
habits that the networks were trained to ignore, and is free of the stroke before much sooner.
"""

from collections import deque
from collections.abc import Mapping, Sequence

import numpy as np

from ...streams.ring import Ring
from ...streams.samples import Floats
from ..card import BranchName
from ..decision import Decider
from ..fusion import shared_out
from ..head import Head
from ..network import Opinion

HINDSIGHT = 24  # decisions
SNIPPET_ROWS = 16
# Decisions use the full adaptation score, which is overconfident on purpose, so that it can overrule networks that
# still see the stroke before. Reported probabilities use this share of it: on the medley, log loss is least near 0.25,
# and announcements are right as often as they say near 0.5.
CALIBRATED = 0.4
# Typical bowing is 0.15 g and 50 degrees a second. Rotations tell strokes apart less well, and count half.
_SNIPPET_SCALE = 1 / np.array([0.15] * 3 + [100.0] * 3, np.float32)
# Sums each pair of rows, less their mean: neither gravity nor a gyro's bias is left.
_PAIRS = np.repeat(np.eye(SNIPPET_ROWS // 2, dtype=np.float32), 2, axis=1) - np.float32(2 / SNIPPET_ROWS)


class _Examples:
    """The newest `kept` of each stroke, one from every `every` decisions.

    Likeness is 1 for equal moments, and falls as they differ in shape or in size. Unrelated ones are below `unlike`.
    Above it, a stroke's odds grow by up to exp(trust * (1 - unlike)).
    """

    def __init__(self, strokes: int, width: int, kept: int, every: int, unlike: float, trust: float) -> None:
        self._every, self._unlike, self._trust = every, unlike, trust
        self._moments = np.zeros((strokes, kept, width), np.float32)
        self._sizes = np.ones((strokes, kept), np.float32)
        self._offered = [0] * strokes

    def log_odds(self, moment: Floats) -> Floats:
        halves = (self._moments @ moment) / (self._sizes + moment @ moment)
        return 2 * self._trust * halves.max(axis=1, initial=self._unlike / 2)

    def offer(self, stroke: int, moment: Floats) -> None:
        count, skipped = divmod(self._offered[stroke], self._every)
        self._offered[stroke] += 1
        if not skipped:
            place = stroke, count % self._sizes.shape[1]
            self._moments[place], self._sizes[place] = moment, moment @ moment + 1e-6


class Adaptation:
    """It cannot reinforce its own errors: examples are named by the networks alone, and `rest` keeps its share."""

    def __init__(self, heads: Mapping[BranchName, Head]) -> None:
        self._names = list(heads)
        first = heads[self._names[0]]
        strokes = len(first.bias) - 1
        # The last third of an IMU embedding describes the whole window, which may still hold the stroke before.
        self._now = slice(2 * len(first.weights) // 3)
        played = [head.examples[head.example_labels < strokes, self._now] for head in heads.values()]
        self._centre = np.concatenate([each.mean(axis=0, dtype=np.float32) for each in played])
        self._spread = np.concatenate([each.std(axis=0, dtype=np.float32) + 0.05 for each in played])
        self._rows = Ring(SNIPPET_ROWS, _SNIPPET_SCALE.shape)
        # The last eight and four seconds of each stroke. The settings were chosen on p1 and p2 of benchmarks/medley.py.
        self._embeddings = _Examples(strokes, len(self._centre), kept=48, every=4, unlike=0.5, trust=14.0)
        self._snippets = _Examples(strokes, len(self._snippet()), kept=100, every=1, unlike=0.7, trust=30.0)
        self._unaided = Decider(strokes + 1)
        self._held: deque[tuple[Floats, Floats]] = deque()

    def push(self, rows: Sequence[Floats]) -> None:
        """Takes the armband's rows."""
        for row in rows:
            self._rows.push(row)

    def sharpen(self, probabilities: Floats, opinions: Mapping[BranchName, Opinion]) -> tuple[Floats, Floats]:
        """Takes every decision's fused probabilities, and shares out again those of the strokes.

        Returns the shares to report, and those to decide by.
        """
        before = self._unaided.current
        self._unaided.update(probabilities)
        if self._unaided.current != before:
            self._held.clear()
        playing = 1.0 - probabilities[-1]
        if playing < 0.01 or self._names[0] not in opinions:
            self._held.clear()
            return probabilities, probabilities
        embedding, snippet = self._embedding(opinions), self._snippet()
        log_odds = self._embeddings.log_odds(embedding) + self._snippets.log_odds(snippet)
        self._learn(embedding, snippet)
        return _leaning(probabilities, CALIBRATED * log_odds), _leaning(probabilities, log_odds)

    def _embedding(self, opinions: Mapping[BranchName, Opinion]) -> Floats:
        joined = (np.concatenate([opinions[x].embedding[self._now] for x in self._names]) - self._centre) / self._spread
        return joined / (np.sqrt(joined @ joined) + 1e-9)

    def _snippet(self) -> Floats:
        return (_PAIRS @ self._rows.window() * _SNIPPET_SCALE).ravel()

    def _learn(self, embedding: Floats, snippet: Floats) -> None:
        self._held.append((embedding, snippet))
        if len(self._held) > HINDSIGHT:
            embedding, snippet = self._held.popleft()
            if self._unaided.playing:
                self._embeddings.offer(self._unaided.current, embedding)
                self._snippets.offer(self._unaided.current, snippet)


def _leaning(probabilities: Floats, log_odds: Floats) -> Floats:
    return shared_out(probabilities, probabilities[:-1] * np.exp(log_odds))
