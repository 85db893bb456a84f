"""Changes of pace, tone and room."""

import numpy as np
from numpy.random import Generator
from scipy import fft

from ....streams.samples import AUDIO_RATE_HZ as RATE
from ....streams.samples import Floats


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def amplitude(decibels: float) -> float:
    return float(10 ** (decibels / 20))


def unit(sound: Floats) -> Floats:
    """With an RMS of 1."""
    return (sound / (np.sqrt(np.mean(np.square(sound))) + 1e-12)).astype(np.float32)


def paced(sound: Floats, pace: float, most: int) -> Floats:
    """At most so many samples of the sound, played quicker and so higher."""
    return sampled(sound, np.arange(max(min(most, int((len(sound) - 4) / pace)), 0)) * pace)


def sampled(sound: Floats, places: np.ndarray) -> Floats:
    """By cubic interpolation."""
    whole = places.astype(int)
    part = (places - whole).astype(np.float32)
    a, b, c, d = (sound[offset:].take(whole) for offset in range(4))
    return b + 0.5 * part * (c - a + part * (2 * a - 5 * b + 4 * c - d + part * (3 * (b - c) + d - a)))


def coloured(rng: Generator, sound: Floats, spread_db: float, bumps: int = 8) -> Floats:
    """Through a random equaliser."""
    length = fft.next_fast_len(len(sound), True) or 0
    spectrum = np.asarray(fft.rfft(sound.astype(np.float32), length))
    gains = 10 ** (rng.normal(0, spread_db, bumps) / 20)
    spectrum *= np.interp(np.linspace(0, RATE / 2, len(spectrum)), np.geomspace(60, RATE / 2, bumps), gains)
    return np.asarray(fft.irfft(spectrum, length))[: len(sound)]


def room(rng: Generator, decay_s: float, direct_db: float) -> Floats:
    """A simulated impulse response. The echo falls by 60 dB in `decay_s`, and has `direct_db` less energy."""
    times_s = np.arange(int(0.8 * decay_s * RATE), dtype=np.float32) / RATE
    hiss = rng.standard_normal((2, len(times_s)), np.float32)
    dull = np.convolve(hiss[0], np.hanning(7) / 2, "same")  # Air and seats take the high notes sooner.
    echo = dull * 10 ** (-3 * times_s / decay_s) + 0.6 * hiss[1] * 10 ** (-5 * times_s / decay_s)
    echo *= np.minimum(times_s / rng.uniform(0.005, 0.04), 1)
    echo[rng.integers(40, min(800, len(echo)), 6)] += rng.normal(0, 6, 6)
    echo *= amplitude(-direct_db) / np.linalg.norm(echo)
    echo[0] = 1.0
    return echo.astype(np.float32)
