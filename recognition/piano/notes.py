"""Finds piano notes in sound, so that the networks learn patterns of notes and not the tone of one piano.

One small perceptron looks at every key in turn, through the spectrum at that key's partials and neighbours. It is
fitted on the simulator, where the true notes are known: see models/piano/note_finder.py. A model keeps its own
copy, as the front of its sound network.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...streams.samples import AUDIO_RATE_HZ, Floats
from ..perceptron import Layers, run_layers

NOTE_FINDER = Path(__file__).with_name("notes.npz")
SOUND_RATE_HZ = 50.0
HOP = round(AUDIO_RATE_HZ / SOUND_RATE_HZ)
# The long window tells semitones apart from about C3 up. The short one tells when.
LONG, SHORT, LONG_FFT = 1536, 512, 2048
LOWEST_KEY, KEYS = 28, 74
LOWEST_BIN, BINS = 24, 96  # semitones, as MIDI pitches, up to 7.9 kHz
# Semitones from a key: the keys whose partial it could be, its neighbours, and its own partials with theirs.
OFFSETS = np.array([-24, -19, -12, -7, -5, -2, -1, 0, 1, 2, 7, 11, 12, 13, 18, 19, 20, 24, 28, 31, 34, 36])
CONTEXT = 8  # frames
LONG_TAPS, SHORT_TAPS = (0, 3, 4, 5, 7), (1, 3, 4, 5, 7)
LAG_S = 0.07  # a frame describes the keys as they were this long before its last sample
BANDS = 8
# A row holds, for each key, how surely it is struck, how surely it sounds, and its level; then the levels of the bands.
STRUCK, SOUNDING, LEVEL = (slice(n * KEYS, (n + 1) * KEYS) for n in range(3))
BAND_LEVEL = slice(3 * KEYS, 3 * KEYS + BANDS)
FLOOR = 1e-5  # -100 dB of full scale, under the noise of 16 bits
SILENT_ROW = np.r_[np.zeros(2 * KEYS), np.full(KEYS + BANDS, np.log10(FLOOR))].astype(np.float32)

_KEY_BINS = np.arange(KEYS) + LOWEST_KEY - LOWEST_BIN
_SEEN = _KEY_BINS[:, None] + OFFSETS
_SEEN[(_SEEN < 0) | (_SEEN >= BINS)] = BINS


@cache
def _analysis(length: int, size: int) -> tuple[Floats, Floats]:
    """A window, and triangular filters a semitone apart that are never narrower than the transform's own bins."""
    hz, centres_hz = np.fft.rfftfreq(size, 1 / AUDIO_RATE_HZ), 440 * 2 ** ((np.arange(BINS) + LOWEST_BIN - 69) / 12)
    filters = np.maximum(1 - np.abs(hz[:, None] - centres_hz) / np.maximum(centres_hz * 0.058, hz[1]), 0)
    return (np.hanning(length) * 4 / length).astype(np.float32), filters.astype(np.float32)


def spectra(sound: Floats) -> Floats:
    """(frames, 2, BINS) of amplitudes through the long and the short window, a frame every `HOP` samples."""
    frames, found = sliding_window_view(sound, LONG)[::HOP], []
    for length, size in ((LONG, LONG_FFT), (SHORT, SHORT)):
        window, filters = _analysis(length, size)
        found.append(np.sqrt(np.abs(np.fft.rfft(frames[:, -length:] * window, size)) ** 2 @ filters))
    return np.stack(found, axis=1)


def contexts(frames: Floats) -> Floats:
    """(frames - CONTEXT + 1, BINS + 1, taps), each scaled by its own peak, so that the gain does not matter."""
    windows = sliding_window_view(frames, CONTEXT, axis=0)
    taps = np.concatenate([windows[:, 0][..., LONG_TAPS], windows[:, 1][..., SHORT_TAPS]], axis=-1)
    scaled = np.zeros((len(taps), BINS + 1, taps.shape[-1]), np.float32)
    scaled[:, :BINS] = np.log1p(taps * (60 / (taps.max(axis=(1, 2), keepdims=True) + 3 * FLOOR))) / 2
    return scaled


def key_features(context: Floats, frames: np.ndarray, keys: np.ndarray) -> Floats:
    """(..., features) for frames and keys that broadcast together. The last bin stands for any out of range."""
    seen = np.take(context.reshape(-1, context.shape[-1]), frames[..., None] * (BINS + 1) + _SEEN[keys], axis=0)
    place = np.broadcast_to((keys * (4 / KEYS) - 2).astype(np.float32), seen.shape[:-2])
    return np.concatenate([seen.reshape(*place.shape, -1), place[..., None]], axis=-1)


def rows_of(frames: Floats, layers: Layers) -> Floats:
    """One row for each of the frames after the first `CONTEXT - 1`."""
    context = contexts(frames)
    count = len(context)
    values = key_features(context, np.arange(count)[:, None], np.arange(KEYS)).reshape(count * KEYS, -1)
    sure = (0.5 + 0.5 * np.tanh(run_layers(layers, values) / 2)).reshape(count, KEYS, 2)
    # The frames whose windows are centred on the moment that the row describes.
    long, short = frames[CONTEXT - 2 : -1, 0], frames[CONTEXT - 4 : -3, 1]
    partials = np.pad(long, ((0, 0), (0, 12)))
    keys = np.hypot(partials[:, _KEY_BINS], partials[:, _KEY_BINS + 12])
    bands = np.linalg.norm(short.reshape(count, BANDS, -1), axis=-1)
    return np.hstack([sure[..., 0], sure[..., 1], np.log10(np.hstack([keys, bands]) + FLOOR)])
