"""What the microphone hears: the piano, whatever else is on stage, the hall, and noise."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...streams.samples import AUDIO_RATE_HZ
from ..curves import Array, Rng, log_uniform, seeded
from .notes import Note
from .pianist import Room
from .strings import Piano


def record(notes: Sequence[Note], seconds: float, room: Room, rng: Rng) -> NDArray[np.int16]:
    samples = round(seconds * AUDIO_RATE_HZ)
    sound = Piano(room.piano).play(notes, samples, rng) + _company(samples, room.company, rng)
    fixed = seeded(room.piano, 23)
    time_s = np.arange(round(room.reverberation_s * AUDIO_RATE_HZ)) / AUDIO_RATE_HZ
    echoes = fixed.standard_normal(len(time_s)) * 1e-3 ** (time_s / room.reverberation_s) * (time_s > 0.008)
    echoes *= 10 ** (room.reverberation_db / 20) / np.linalg.norm(echoes)
    echoes[0] = 1.0

    size = _quick_size(samples + len(echoes))
    hz = np.fft.rfftfreq(size, 1 / AUDIO_RATE_HZ)
    spectrum = np.fft.rfft(sound, size) * np.fft.rfft(echoes.astype(np.float32), size)
    hiss = (1 + hz / 100) ** -fixed.uniform(0.2, 1.0)
    hiss *= 10 ** (room.noise_db / 20) * np.sqrt(size / 4 / np.mean(hiss**2))
    spectrum += hiss * rng.standard_normal(2 * len(hz), np.float32).view(np.complex64)
    spectrum *= _colour(hz, room.colouring_db, fixed)
    heard = np.fft.irfft(spectrum, size)[:samples] * 10 ** (room.level_db / 20)
    return np.round(32767 * np.tanh(heard)).astype(np.int16)


def _quick_size(samples: int) -> int:
    return min(factor << (-(-samples // factor) - 1).bit_length() for factor in (1, 3, 5))


def _colour(hz: Array, spread_db: float, rng: Rng) -> Array:
    knots_hz = np.geomspace(50, 8000, 12)
    return np.interp(hz, knots_hz, 10 ** (rng.normal(0, spread_db, len(knots_hz)) / 20))


def _company(samples: int, share: float, rng: Rng) -> Array:
    sound, start = np.zeros(samples, np.float32), 0
    while start < samples:
        span = sound[start : start + round(rng.uniform(1.5, 5.0) * AUDIO_RATE_HZ)]
        if rng.random() < share and len(span) > AUDIO_RATE_HZ / 2:
            made = (_violin, _violin, _violin, _talk, _knocks)[rng.integers(5)](len(span), rng)
            span += made * (log_uniform(rng, 0.1, 0.9) / (made.std() + 1e-9))
        start += len(span)
    return sound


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
    size = _quick_size(len(wave))
    body = _colour(np.fft.rfftfreq(size, 1 / AUDIO_RATE_HZ), spread_db, rng)
    return np.fft.irfft(np.fft.rfft(wave, size) * body, size)[: len(wave)]


def _edges(samples: int, per_s: float, rng: Rng) -> Array:
    gaps = rng.lognormal(0, 0.25, int(2 * per_s * samples / AUDIO_RATE_HZ) + 3) * AUDIO_RATE_HZ / per_s
    return np.r_[0, np.cumsum(gaps)]


def _violin(samples: int, rng: Rng) -> Array:
    edges = _edges(samples, log_uniform(rng, 0.7, 9.0), rng)
    tune = np.clip(rng.integers(58, 84) + np.cumsum(rng.integers(-3, 4, len(edges) - 1)), 55, 96)
    pitch = _held(tune + rng.normal(0, 0.1, len(tune)), edges, samples, rng.uniform(0.005, 0.04))
    pitch += rng.uniform(0, 0.35) * np.sin(2 * np.pi * rng.uniform(5, 7) * np.arange(samples) / AUDIO_RATE_HZ)
    phase = np.interp(np.arange(samples), edges, np.arange(len(edges))) % 1
    level = 1 - rng.uniform(0, 1) * (1 - np.sin(np.pi * phase ** rng.uniform(0.5, 1.0)) ** rng.uniform(0.3, 1.5))
    return _voice(pitch, level, 6.0, rng)


def _talk(samples: int, rng: Rng) -> Array:
    edges = _edges(samples, 8.0, rng)
    pitch = _held(rng.uniform(43, 59) + rng.normal(0, 2, len(edges) - 1), edges, samples, 0.1)
    return _voice(pitch, _held(rng.random(len(edges) - 1) ** 2, edges, samples, 0.03), 10.0, rng)


def _knocks(samples: int, rng: Rng) -> Array:
    """From footsteps to applause."""
    sound, size = np.zeros(samples), _quick_size(samples)
    count = 1 + round(log_uniform(rng, 1, 120) * samples / AUDIO_RATE_HZ)
    sound[rng.integers(0, samples, count)] = rng.lognormal(0, 0.5, count)
    burst = rng.standard_normal(2000) * np.exp(-np.arange(2000) / log_uniform(rng, 40, 400))
    hz = np.fft.rfftfreq(size, 1 / AUDIO_RATE_HZ)
    body = _colour(hz, 8.0, rng) / (1 + hz / log_uniform(rng, 100, 5000))
    return np.fft.irfft(np.fft.rfft(sound, size) * np.fft.rfft(burst, size) * body, size)[:samples]
