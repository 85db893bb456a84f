"""Whether the sound that reaches a part is silent or clipped."""

from collections import deque

import numpy as np

from .samples import AUDIO_RATE_HZ, AudioBlock
from .sound import FULL_SCALE, level_db

# Shares of full scale, and of the samples.
CLIPS_AT, MOST_CLIPPED = 0.99, 0.001
# Below the noise of any room, and the least that a player's own sound may be.
SILENT_DB, SOUND_DB = -80.0, -45.0
CLIPPED = "The sound is clipped. Turn the input's gain down."


class InputWatch:
    """Keeps the level of each block in the last `window_s`."""

    def __init__(self, window_s: float) -> None:
        self._window = round(window_s * AUDIO_RATE_HZ)
        self._blocks: deque[tuple[float, int, int]] = deque()
        self._samples = self._clipped = 0

    def see(self, block: AudioBlock) -> None:
        if not len(block.pcm):
            return
        clipped = int(np.count_nonzero(np.abs(block.pcm / FULL_SCALE) > CLIPS_AT))
        self._blocks.append((level_db(block.pcm), len(block.pcm), clipped))
        self._samples, self._clipped = self._samples + len(block.pcm), self._clipped + clipped
        while self._samples - self._blocks[0][1] >= self._window:
            _, samples, clipped = self._blocks.popleft()
            self._samples, self._clipped = self._samples - samples, self._clipped - clipped

    @property
    def full(self) -> bool:
        return self._samples >= self._window

    @property
    def clipped(self) -> bool:
        return self._clipped > MOST_CLIPPED * self._samples

    def percentile_db(self, percent: float) -> float:
        return float(np.percentile([each[0] for each in self._blocks] or [-120.0], percent))
