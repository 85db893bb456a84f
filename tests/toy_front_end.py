"""A front end that judges by rule. It hears a drum: each hit, its level, and whether it is soft or loud."""

import numpy as np

from downbow.recognition.front_end import FrontEnd
from downbow.recognition.network import Opinion
from downbow.streams.signals import Trigger, Value

HIT, LOUDNESS = Trigger("hit", "Hit"), Value("loudness", "Loudness")
SILENT_BELOW, LOUD_FROM = 0.01, 0.4


class DrumFrontEnd(FrontEnd):
    sensor = "audio"
    signals = (HIT, LOUDNESS)
    branches = ("drum",)
    _peak = 0.0

    def push(self, sample):
        before, self._peak = self._peak, float(np.abs(sample.pcm / 32768).max())
        hits = [(HIT, self._peak)] if before < SILENT_BELOW <= self._peak else []
        return [*hits, (LOUDNESS, self._peak)]

    def opinions(self, now_s):
        if self._peak < SILENT_BELOW:
            return {}
        return {"drum": Opinion(10.0 * np.eye(3)[int(self._peak >= LOUD_FROM)])}

    def lose(self):
        self._peak = 0.0
        return [(LOUDNESS, 0.0)]
