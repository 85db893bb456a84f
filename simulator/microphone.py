"""From the sound on stage to samples: the hall, the noise and the microphone's own colour."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..streams.samples import AUDIO_RATE_HZ
from .curves import Array, Rng, log_uniform, seeded


@dataclass(frozen=True)
class Microphone:
    """The defaults are a microphone close to the player in a small hall."""

    hall: int = 0  # seeds the echoes and the colouring
    reverberation_s: float = 0.9
    reverberation_db: float = -14.0  # its energy against the direct sound's
    level_db: float = -24.0  # of a note played mezzo forte, against full scale
    noise_db: float = -45.0  # against that note
    colouring_db: float = 2.0  # how uneven the microphone and the room are across frequencies

    @staticmethod
    def random(seed: int) -> "Microphone":
        rng = seeded(seed, 8)
        return Microphone(
            hall=seed,
            reverberation_s=log_uniform(rng, 0.25, 2.0),
            reverberation_db=rng.uniform(-24.0, -4.0),
            level_db=rng.uniform(-36.0, -18.0),
            noise_db=rng.uniform(-60.0, -30.0),
            colouring_db=rng.uniform(1.0, 4.0),
        )

    def record(self, sound: Array, rng: Rng) -> NDArray[np.int16]:
        fixed = seeded(self.hall, 23)
        time_s = np.arange(round(self.reverberation_s * AUDIO_RATE_HZ)) / AUDIO_RATE_HZ
        echoes = fixed.standard_normal(len(time_s)) * 1e-3 ** (time_s / self.reverberation_s) * (time_s > 0.008)
        echoes *= 10 ** (self.reverberation_db / 20) / np.linalg.norm(echoes)
        echoes[0] = 1.0

        size = quick_size(len(sound) + len(echoes))
        hz = np.fft.rfftfreq(size, 1 / AUDIO_RATE_HZ)
        spectrum = np.fft.rfft(sound, size) * np.fft.rfft(echoes.astype(np.float32), size)
        hiss = (1 + hz / 100) ** -fixed.uniform(0.2, 1.0)
        hiss *= 10 ** (self.noise_db / 20) * np.sqrt(size / 4 / np.mean(hiss**2))
        spectrum += hiss * rng.standard_normal(2 * len(hz), np.float32).view(np.complex64)
        spectrum *= colour(hz, self.colouring_db, fixed)
        heard = np.fft.irfft(spectrum, size)[: len(sound)] * 10 ** (self.level_db / 20)
        return np.round(32767 * np.tanh(heard)).astype(np.int16)


def quick_size(samples: int) -> int:
    """A length of at least `samples` for which the FFT is fast."""
    return min(factor << (-(-samples // factor) - 1).bit_length() for factor in (1, 3, 5))


def colour(hz: Array, spread_db: float, rng: Rng) -> Array:
    """A random, smooth gain at each frequency."""
    knots_hz = np.geomspace(50, 8000, 12)
    return np.interp(hz, knots_hz, 10 ** (rng.normal(0, spread_db, len(knots_hz)) / 20))
