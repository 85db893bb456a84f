"""Turns a stream of probabilities into announcements that do not flicker."""

from ..streams.samples import Floats

DECISION_RATE_HZ = 25.0
# A rival gathers evidence while it leads the announced class by more than this, and loses it otherwise.
MARGIN = 0.15
# Evidence needed, in seconds of complete certainty. Starting and stopping take the most: a wrong cue in a silence is
# the worst error, and a jolt in mid-phrase can look like rest for a moment.
TO_CHANGE_S = 0.06
TO_STOP_S = 0.4
TO_START_S = 0.33

# A twitch of the arm looks like the start of a quick stroke, but it does not last. So after a silence more evidence
# is needed, and more again for each recent false start.
AFTER_SILENCE_S = 0.25
PER_FALSE_START_S, MOST_DOUBT_S, DOUBT_MEMORY_S = 0.3, 0.7, 80.0
STIR_S = 0.12  # evidence that counts as a start
PHRASE_S = 2.0  # playing that lasts this long was no false start
BREATH_S = 4.0  # a shorter pause after a phrase is no silence


class StartThreshold:
    """The further evidence that it takes to leave rest."""

    def __init__(self) -> None:
        self._doubt_s = self._played_s = self._breath_s = 0.0
        self._stirred = False
        self.needed = True

    def update(self, playing: bool, evidence_s: float) -> float:
        step_s = 1 / DECISION_RATE_HZ
        self._played_s = self._played_s + step_s if playing else 0.0
        self._breath_s -= step_s
        self._doubt_s *= 1 - step_s / DOUBT_MEMORY_S
        if self._played_s > PHRASE_S or (playing and self._breath_s > 0 and self._played_s > PHRASE_S / 2):
            self._doubt_s, self._breath_s, self._stirred = 0.0, BREATH_S, False
        elif playing or evidence_s > STIR_S:
            self._stirred = True
        elif self._stirred and evidence_s == 0:
            self._doubt_s, self._stirred = min(self._doubt_s + PER_FALSE_START_S, MOST_DOUBT_S), False
        return self._doubt_s + (0.0 if self._breath_s > 0 else AFTER_SILENCE_S) if self.needed else 0.0


class Decider:
    """A cumulative-sum test for each class: a clear change is announced at once, a doubtful one only if it lasts."""

    def __init__(self, classes: int, start: StartThreshold | None = None, margin: float = MARGIN) -> None:
        self._start = start
        self._rest = self.current = classes - 1
        self._evidence_s = [0.0] * classes
        self._margins = [*[margin] * (classes - 1), MARGIN]
        self._playing_s = 0.0

    @property
    def playing(self) -> bool:
        return self.current != self._rest

    def update(self, probabilities: Floats) -> None:
        shares = probabilities.tolist()
        own = shares[self.current]
        evidence_s = self._evidence_s = [
            max(each + (share - own - margin) / DECISION_RATE_HZ, 0.0)
            for each, share, margin in zip(self._evidence_s, shares, self._margins, strict=True)
        ]
        further_s = self._start.update(self.playing, self._playing_s) if self._start else 0.0
        if self.playing:
            ready = [index for index, each in enumerate(evidence_s[:-1]) if each >= TO_CHANGE_S]
            if evidence_s[-1] >= TO_STOP_S:
                ready.append(self._rest)
        else:
            # That somebody plays may be certain while what they play is not, so it has a sum of its own.
            lead_on_rest = 1.0 - 2.0 * shares[self._rest] - MARGIN
            self._playing_s = max(self._playing_s + lead_on_rest / DECISION_RATE_HZ, 0.0)
            sure = self._playing_s >= TO_START_S + further_s
            ready = [index for index, each in enumerate(evidence_s) if sure and each > 0]
        if ready:
            self._become(max(ready, key=shares.__getitem__))

    def stop(self) -> None:
        self._become(self._rest)

    def _become(self, index: int) -> None:
        self.current, self._playing_s = index, 0.0
        self._evidence_s = [0.0] * len(self._evidence_s)
