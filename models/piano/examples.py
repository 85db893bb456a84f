"""Draws training windows, each as another player, piano or camera might have given it."""

import numpy as np
from numpy.typing import NDArray

from ...recognition.piano.notes import BAND_LEVEL, BANDS, KEYS, LEVEL, SOUNDING, STRUCK
from ...recognition.piano.picture import HAND, NECK
from ...streams.samples import Floats
from ..tracks import Ints
from .corpus import PianoCorpus

STRETCH = 1.3  # the most that a window is sped up or slowed down
BALANCE = 0.3  # a class is drawn in proportion to this power of its size: rare ones more often, but not as if common


class PianoExamples:
    def __init__(self, corpus: PianoCorpus, usable: NDArray[np.bool_], rng: np.random.Generator) -> None:
        self._corpus, self._rng, self._sensors = corpus, rng, corpus.sensors
        self._moments = np.flatnonzero(usable & corpus.has_any)
        labels = corpus.label[self._moments]
        self._cumulative = np.cumsum(np.bincount(labels)[labels] ** (BALANCE - 1))

    def draw(self, count: int) -> tuple[dict[str, Floats], Ints]:
        """Each network's input, and the moments that they come from."""
        rng = self._rng
        moments = self._moments[np.searchsorted(self._cumulative, rng.random(count) * self._cumulative[-1])]
        speeds = STRETCH ** rng.triangular(-1, 0, 1, count)
        vary = {"audio": self._other_piano, "camera": self._other_camera}
        inputs = {}
        for sensor in self._sensors:
            windows = vary[sensor](self._corpus.windows(sensor, moments, speeds))
            inputs |= self._corpus.tracks[sensor].feed.inputs(windows)
        return inputs, moments

    def _spread(self, size: float, *shape: int) -> Floats:
        return size * self._rng.standard_normal(shape, np.float32)

    def _other_piano(self, rows: Floats) -> Floats:
        """The note finder is surer of some pianos and keys than of others, and microphones colour the bands."""
        count = len(rows)
        for part in (STRUCK, SOUNDING):
            odds = np.exp(self._spread(0.5, count, 1, 1) + self._spread(0.5, count, 1, KEYS))
            sure = rows[..., part]
            rows[..., part] = sure * odds / (1 + sure * (odds - 1))
        tilt = self._spread(0.3, count, 1, 1) * np.linspace(-1, 1, BANDS, dtype=np.float32)
        rows[..., BAND_LEVEL] += tilt + self._spread(0.15, count, 1, BANDS)
        rows[..., LEVEL] += self._spread(0.15, count, 1, KEYS)
        levels = rows[..., LEVEL.start :]
        levels *= np.exp(self._spread(0.15, count, 1, 1))  # a drier or a wetter hall
        return rows

    def _other_camera(self, rows: Floats) -> Floats:
        rng, (count, length) = self._rng, rows.shape[:2]
        wrist = rows[:, :, HAND : HAND + 1]
        rows[:, :, HAND:] = wrist + (rows[:, :, HAND:] - wrist) * np.exp(self._spread(0.1, count, 1, 1, 3))
        across, down = rows[..., 0] * np.exp(self._spread(0.08, count, 1, 1)), rows[..., 1]
        lean = self._spread(0.04, count, 1, 1)
        rows[..., 0], rows[..., 1] = across - lean * down, down + lean * across
        rows[rng.random(count) < 0.04, :, HAND:] = np.nan
        rows[rng.random(count) < 0.01, :, :NECK] = np.nan
        for step in (2, 3):  # a busy computer drops frames, and the grid draws straight lines between the others
            slow, index = np.flatnonzero(rng.random(count) < 0.15), np.arange(length)
            after = index + (length - 1 - index) % step
            share = ((after - index) / step).astype(np.float32)[:, None, None]
            rows[slow] = rows[slow][:, after] * (1 - share) + rows[slow][:, np.maximum(after - step, 0)] * share
        return rows
