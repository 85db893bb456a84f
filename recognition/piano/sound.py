"""From a microphone's blocks to rows, and from a window of rows to what the sound network reads."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...streams.samples import AUDIO_RATE_HZ, AudioBlock, Floats
from ..card import BranchName
from ..front_end import Rows, SensorFeed
from ..perceptron import layers_of
from . import notes
from .notes import BAND_LEVEL, BANDS, HOP, KEYS, LEVEL, SOUNDING, STRUCK

GAP_S = 0.2  # blocks further apart than this are not one sound
NOTES = 32  # the surest ones in a window are read
FAINTEST = 0.12
REACH, SPAN = 20, 12  # what is shown around a note: frames either way, and semitones either way
AROUND = np.arange(-REACH, REACH + 1, 2)
AFTER = AROUND[AROUND >= -2]
OUTLINE = 25  # points in time at which the window as a whole is described
NOTE_FEATURES = len(AROUND) * (2 * SPAN + 1 + 4) + 2 * len(AFTER) + 4
WINDOW_FEATURES = 3 * OUTLINE + 2 * BANDS
DEAD_BELOW = 5e-5  # of full scale: a muted microphone, as no room is so quiet
STEADY_BELOW = 1.2  # the loudest 100 ms against the softest, in amplitude


class SoundFeed(SensorFeed):
    """Rows are notes if the live recipe has a note finder as `front`, and otherwise the samples."""

    rate_hz = notes.SOUND_RATE_HZ
    stored_as = np.float16

    def __post_init__(self) -> None:
        finder = self.front if self.recipe == "live" else b""
        self._layers, self._end_s = layers_of(finder) if finder else (), -math.inf
        self.blank = notes.SILENT_ROW if finder else np.zeros(HOP, np.float32)
        self._kept = notes.LONG - HOP if finder else 0
        self._samples = self._frames = np.empty(0, np.float32)
        if finder:  # builds the filters now, so that no block waits for them
            notes.rows_of(notes.spectra(np.zeros(notes.LONG + notes.CONTEXT * HOP)), self._layers)

    @property
    def time_s(self) -> float:
        return self._end_s - (len(self._samples) - self._kept) / AUDIO_RATE_HZ

    def rows(self, pcm: np.ndarray, end_s: float) -> tuple[Floats, bool]:
        """The rows that these samples complete, and whether the sound has begun again with them."""
        begins = end_s - len(pcm) / AUDIO_RATE_HZ - self._end_s > GAP_S
        if begins:
            self._samples = np.zeros(self._kept, np.float32)
            self._frames = np.zeros((notes.CONTEXT - 1, 2, notes.BINS), np.float32)
        samples = np.concatenate([self._samples, pcm.astype(np.float32) / 32768])
        count = (len(samples) - self._kept) // HOP
        self._samples, self._end_s = samples[count * HOP :], end_s
        if not self._layers or not count:
            return samples[: count * HOP].reshape(count, len(self.blank)), begins
        frames = np.concatenate([self._frames, notes.spectra(samples)])
        self._frames = frames[count:]
        return notes.rows_of(frames, self._layers), begins

    def read(self, sample: AudioBlock) -> Rows:
        rows, begins = self.rows(sample.pcm, sample.time_s)
        return list(rows), begins

    def inputs(self, windows: Floats) -> dict[BranchName, Floats]:
        return {"sound": sound_features(windows)}

    def present(self, windows: Floats) -> np.ndarray:
        """Whether each of (..., rows, columns) holds any sound at all."""
        if not self._layers:
            return np.abs(windows).max(axis=(-1, -2)) > DEAD_BELOW
        return windows[..., BAND_LEVEL].max(axis=(-1, -2)) > math.log10(DEAD_BELOW)


def steady(sound: np.ndarray) -> bool:
    """Whether these samples are only hum and hiss. Differencing them leaves out rumble, which swells by chance."""
    size = AUDIO_RATE_HZ // 10
    levels = np.diff(sound[: len(sound) // size * size].astype(np.float32).reshape(-1, size)).std(axis=1)
    return len(levels) > 1 and bool(levels.max() <= STEADY_BELOW * levels.min())


def sound_features(windows: Floats) -> Floats:
    """(batch, rows, columns) to (batch, NOTES + 1, NOTE_FEATURES): each note with what surrounds it, then the window.

    Only a note's own few entries depend on the key that it is in, so a figure learnt at one pitch is known at all.
    A note's first entry is how sure it is, and is 0 where there are fewer notes than places.
    """
    batch, length = windows.shape[:2]
    struck, sounding = windows[..., STRUCK], windows[..., SOUNDING]
    padded = np.zeros((batch, length + 2 * REACH + 2, KEYS + 2 * SPAN), np.float32)
    padded[:, REACH + 1 : -REACH - 1, SPAN:-SPAN] = struck
    before, after = (padded[:, REACH + n : REACH + n + length, SPAN:-SPAN] for n in (0, 2))
    peaks = np.where((struck > before) & (struck >= after) & (struck > FAINTEST), struck, 0).reshape(batch, -1)
    chosen = np.argsort(-peaks, axis=1, kind="stable")[:, :NOTES]
    which, (frame, key) = np.arange(batch)[:, None], np.divmod(chosen, KEYS)
    sure = peaks[which, chosen]

    # Every other frame is shown, so each takes in half of its neighbours.
    blurred = 0.5 * padded[:, 1:-1] + 0.25 * (padded[:, :-2] + padded[:, 2:])
    patches = sliding_window_view(blurred, (1, 2 * REACH + 1, 2 * SPAN + 1))[..., 0, ::2, :][which, frame, key]
    bands = windows[..., BAND_LEVEL]
    loudness = bands.max(axis=-1)
    peak = loudness.max(axis=1, keepdims=True)
    totals = np.stack(
        [np.log1p(struck.sum(-1)), np.log1p(sounding.sum(-1)) / 2, np.maximum(loudness - peak, -2) + 1], 1
    )

    around = frame[..., None] + AROUND
    inside, around = (around >= 0) & (around < length), np.clip(around, 0, length - 1)
    each, keys, later = which[..., None], key[..., None], slice(-len(AFTER), None)
    level = windows[..., LEVEL][each, around[..., later], keys]
    top = level[..., 1:4].max(axis=-1, keepdims=True)
    higher = np.cumsum(blurred[:, REACH:-REACH, : SPAN - 1 : -1], axis=-1)[..., ::-1]
    parts = [
        np.stack([sure, key * (4 / KEYS) - 2, frame * (2 / length) - 1, np.maximum(top[..., 0] - peak, -2) + 0.5], -1),
        3 * patches.reshape(batch, NOTES, -1),
        *(totals[:, n][each, around] * inside for n in range(3)),
        np.log1p(higher[each, around, keys + SPAN]) * inside,
        sounding[each, around[..., later], keys] * inside[..., later],
        (np.clip(level - top, -2, 0.5) + 1) * inside[..., later],
    ]
    features = np.zeros((batch, NOTES + 1, NOTE_FEATURES), np.float32)
    np.concatenate(parts, axis=-1, out=features[:, :NOTES])
    features[:, :NOTES][sure == 0] = 0

    outline = totals[..., np.linspace(0, length - 1, OUTLINE).round().astype(int)].reshape(batch, -1)
    relative = np.maximum(bands - peak[..., None], -3)
    features[:, NOTES, :WINDOW_FEATURES] = np.hstack([outline, 0.5 * relative.mean(1) + 0.5, 2 * relative.std(1)])
    return features
