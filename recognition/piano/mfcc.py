"""Mel-frequency cepstral coefficients, as librosa computes them by default."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...streams.samples import AUDIO_RATE_HZ, Floats

FFT, MELS, RANGE_DB = 2048, 128, 80.0
# Slaney's mel scale is linear up to 1 kHz, which is 15 mels, and has 27 mels to each factor of 6.4 above.
KNEE_HZ, KNEE_MEL, LOG_STEP = 1000.0, 15.0, np.log(6.4) / 27


@cache
def _tables() -> tuple[Floats, Floats, Floats]:
    mels = np.linspace(0, KNEE_MEL + np.log(AUDIO_RATE_HZ / 2 / KNEE_HZ) / LOG_STEP, MELS + 2)
    edges_hz = KNEE_HZ * np.where(mels < KNEE_MEL, mels / KNEE_MEL, np.exp(LOG_STEP * (mels - KNEE_MEL)))
    hz, corners = np.fft.rfftfreq(FFT, 1 / AUDIO_RATE_HZ), sliding_window_view(edges_hz, 3)
    filters = np.stack([np.interp(hz, each, [0, 2 / (each[2] - each[0]), 0]) for each in corners], axis=1)
    cosines = np.cos(np.pi * np.outer(np.arange(MELS) + 0.5, np.arange(MELS)) / MELS) * np.sqrt(2 / MELS)
    cosines[:, 0] /= np.sqrt(2)
    return np.hanning(FFT + 1)[:-1].astype(np.float32), filters.astype(np.float32), cosines.astype(np.float32)


def mfcc(sound: Floats, coefficients: int, hop: int) -> Floats:
    """(1 + samples // hop, coefficients), of frames centred every `hop` samples."""
    window, filters, cosines = _tables()
    spectrum = np.fft.rfft(sliding_window_view(np.pad(sound, FFT // 2), FFT)[::hop] * window)
    level_db = 10 * np.log10(np.maximum((spectrum.real**2 + spectrum.imag**2) @ filters, 1e-10))
    return np.maximum(level_db, level_db.max() - RANGE_DB) @ cosines[:, :coefficients]
