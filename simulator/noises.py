"""Other sounds on a stage: a distant violin, talk, footsteps and applause. Each comes at no particular level."""

import numpy as np

from ..streams.samples import AUDIO_RATE_HZ
from .curves import Array, Rng, log_uniform
from .microphone import colour, quick_size


def _held(values: Array, edges: Array, samples: int, glide_s: float) -> Array:
    """Each value from its edge to the next, gliding in."""
    glide = np.minimum(glide_s * AUDIO_RATE_HZ, np.diff(edges) / 2)
    corners = np.c_[edges[:-1] + glide, edges[1:]].ravel()
    return np.interp(np.arange(samples), corners, np.repeat(values, 2))


def _voice(pitch: Array, level: Array, spread_db: float, rng: Rng) -> Array:
    """A sawtooth, as a bowed string or the glottis gives, through a body's resonances."""
    cycles = np.cumsum(440 * 2 ** ((pitch - 69) / 12) / AUDIO_RATE_HZ)
    harmonics = np.arange(1, max(2, int(7800 / (440 * 2 ** ((pitch.max() - 69) / 12)))))
    table = np.fft.irfft(np.r_[0, 1j / harmonics], 2048) * 1024
    wave = (table[(cycles % 1 * 2048).astype(np.intp)] + rng.normal(0, 0.02, len(pitch))) * level
    size = quick_size(len(wave))
    body = colour(np.fft.rfftfreq(size, 1 / AUDIO_RATE_HZ), spread_db, rng)
    return np.fft.irfft(np.fft.rfft(wave, size) * body, size)[: len(wave)]


def _edges(samples: int, per_s: float, rng: Rng) -> Array:
    gaps = rng.lognormal(0, 0.25, int(2 * per_s * samples / AUDIO_RATE_HZ) + 3) * AUDIO_RATE_HZ / per_s
    return np.r_[0, np.cumsum(gaps)]


def violin(samples: int, rng: Rng) -> Array:
    edges = _edges(samples, log_uniform(rng, 0.7, 9.0), rng)
    tune = np.clip(rng.integers(58, 84) + np.cumsum(rng.integers(-3, 4, len(edges) - 1)), 55, 96)
    pitch = _held(tune + rng.normal(0, 0.1, len(tune)), edges, samples, rng.uniform(0.005, 0.04))
    pitch += rng.uniform(0, 0.35) * np.sin(2 * np.pi * rng.uniform(5, 7) * np.arange(samples) / AUDIO_RATE_HZ)
    phase = np.interp(np.arange(samples), edges, np.arange(len(edges))) % 1
    level = 1 - rng.uniform(0, 1) * (1 - np.sin(np.pi * phase ** rng.uniform(0.5, 1.0)) ** rng.uniform(0.3, 1.5))
    return _voice(pitch, level, 6.0, rng)


def talk(samples: int, rng: Rng) -> Array:
    edges = _edges(samples, 8.0, rng)
    pitch = _held(rng.uniform(43, 59) + rng.normal(0, 2, len(edges) - 1), edges, samples, 0.1)
    return _voice(pitch, _held(rng.random(len(edges) - 1) ** 2, edges, samples, 0.03), 10.0, rng)


def knocks(samples: int, rng: Rng) -> Array:
    """From footsteps to applause."""
    sound, size = np.zeros(samples), quick_size(samples)
    count = 1 + round(log_uniform(rng, 1, 120) * samples / AUDIO_RATE_HZ)
    sound[rng.integers(0, samples, count)] = rng.lognormal(0, 0.5, count)
    burst = rng.standard_normal(2000) * np.exp(-np.arange(2000) / log_uniform(rng, 40, 400))
    hz = np.fft.rfftfreq(size, 1 / AUDIO_RATE_HZ)
    body = colour(hz, 8.0, rng) / (1 + hz / log_uniform(rng, 100, 5000))
    return np.fft.irfft(np.fft.rfft(sound, size) * np.fft.rfft(burst, size) * body, size)[:samples]
