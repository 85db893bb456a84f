"""Turns a stream of probabilities into announcements that do not flicker."""

import numpy as np

from ..streams.samples import Floats

DECISION_RATE_HZ = 25.0
# A rival gathers evidence while it leads the announced class by more than this, and loses it otherwise.
MARGIN = 0.15
# Evidence needed, in seconds of complete certainty. Starting and stopping take the most: a wrong cue in a silence is
# the worst error, and a jolt in mid-phrase can look like rest for a moment.
TO_CHANGE_S = 0.06
TO_STOP_S = 0.4
TO_START_S = 0.33


class Decider:
    """A cumulative-sum test for each class: a clear change is announced at once, a doubtful one only if it lasts."""

    def __init__(self, classes: int) -> None:
        self._rest = self.current = classes - 1
        self._evidence_s = np.zeros(classes)
        self._playing_s = 0.0
        self._needed_s = np.append(np.full(classes - 1, TO_CHANGE_S), TO_STOP_S)

    @property
    def playing(self) -> bool:
        return self.current != self._rest

    def update(self, probabilities: Floats) -> None:
        lead = probabilities - probabilities[self.current] - MARGIN
        self._evidence_s = np.maximum(self._evidence_s + lead / DECISION_RATE_HZ, 0.0)
        if self.playing:
            ready = self._evidence_s >= self._needed_s
        else:
            # That somebody plays may be certain while what they play is not, so it has a sum of its own.
            lead_on_rest = 1.0 - 2.0 * float(probabilities[self._rest]) - MARGIN
            self._playing_s = max(self._playing_s + lead_on_rest / DECISION_RATE_HZ, 0.0)
            ready = (self._evidence_s > 0) & (self._playing_s >= TO_START_S)
        if ready.any():
            self._become(int(np.argmax(np.where(ready, probabilities, -1.0))))

    def stop(self) -> None:
        self._become(self._rest)

    def _become(self, index: int) -> None:
        self.current, self._playing_s = index, 0.0
        self._evidence_s[:] = 0.0
