"""A piano's sound, as the sum of its strings' decaying partials and the knock of its action."""

from collections.abc import Sequence

import numpy as np

from ...streams.samples import AUDIO_RATE_HZ
from ..curves import Array, Rng, log_uniform, seeded
from .notes import Note

PARTIALS = 44
RINGS_S = 3.0  # the longest that a note is rendered for
BLOCK = 128


def _powers(base: Array, count: int) -> Array:
    """(count, partials) of base ** 0, 1, 2..."""
    return np.cumprod(np.vstack([np.ones_like(base), np.broadcast_to(base, (count - 1, len(base)))]), axis=0)


def ringing(amplitudes: np.ndarray, hz: Array, decay_per_s: Array, samples: int) -> Array:
    """Damped sinusoids, summed. Factoring time into blocks makes this a matrix product, with no sine a sample."""
    poles = (2j * np.pi * hz - decay_per_s) / AUDIO_RATE_HZ
    starts = (_powers(np.exp(poles * BLOCK), -(-samples // BLOCK)) * amplitudes).astype(np.complex64, order="C")
    within = _powers(np.exp(poles.conj()), BLOCK).astype(np.complex64, order="C")
    starts[np.abs(starts) < 1e-9] = 0  # denormal numbers are slow
    return (starts.view(np.float32) @ within.view(np.float32).T).ravel()[:samples]


class Piano:
    """Each seed is another instrument: bright or dull, long or short in tone, well or badly tuned."""

    def __init__(self, seed: int) -> None:
        rng = seeded(seed, 22)
        self._cents = rng.normal(0, 9) + rng.normal(0, rng.uniform(1, 5), 128) + 0.2 * (np.arange(128) - 64)
        self._stiffness = log_uniform(rng, 1.5e-4, 5e-4)
        self._struck_at, self._slope = rng.uniform(0.1, 0.14), rng.uniform(0.4, 1.2)
        self._bright_hz, self._thin_below_hz = log_uniform(rng, 700, 2600), log_uniform(rng, 50, 220)
        self._decay_per_s, self._aftersound = log_uniform(rng, 1.2, 5.0), rng.uniform(0.15, 0.6)
        self._damping_s, self._attack_s = log_uniform(rng, 0.015, 0.09), log_uniform(rng, 0.001, 0.012)
        self._knock = log_uniform(rng, 0.03, 0.5)
        self._board = rng.lognormal(0, rng.uniform(0.3, 0.8), (128, PARTIALS))
        self._unison = rng.normal(0, log_uniform(rng, 3e-4, 2e-3), (128, PARTIALS))
        modes_hz, sizes = np.exp(rng.uniform(np.log(60), np.log(3000), 60)), rng.normal(0, 0.2, 60)
        self._thump = ringing(sizes * 1j, modes_hz, rng.uniform(15, 40, 60) + modes_hz / 20, 2400)

    def play(self, notes: Sequence[Note], samples: int, rng: Rng) -> Array:
        sound = np.zeros(samples, np.float32)
        for note in notes:
            span = sound[round(note.start_s * AUDIO_RATE_HZ) :]
            tone = self._tone(note, rng)[: len(span)]
            span[: len(tone)] += tone
        return sound

    def _tone(self, note: Note, rng: Rng) -> Array:
        number, octaves = np.arange(1, PARTIALS + 1), (note.pitch - 60) / 12
        stiffness = self._stiffness * 2.6 ** max(octaves, -1.0)
        fundamental_hz = 440 * 2 ** ((note.pitch - 69 + self._cents[note.pitch] / 100) / 12)
        hz = fundamental_hz * number * np.sqrt((1 + stiffness * number**2) / (1 + stiffness))
        # A faster hammer stays on the string for less time, and so is brighter.
        bright_hz = self._bright_hz * (0.4 + 1.2 * note.velocity) * 1.25**octaves
        sizes = (0.15 + np.abs(np.sin(np.pi * number * self._struck_at))) * self._board[note.pitch]
        sizes /= number**self._slope * (1 + (hz / bright_hz) ** 2) * (1 + (self._thin_below_hz / hz) ** 2)
        heard = hz < 0.48 * AUDIO_RATE_HZ
        hz, sizes = hz[heard], sizes[heard] / np.linalg.norm(sizes) * np.exp(2j * np.pi * rng.random(heard.sum()))
        decay_per_s = self._decay_per_s * 1.45**octaves * (1 + (hz / 2500) ** 2)

        damping_s = self._damping_s * (8.0 if note.pitch > 88 else 0.8**octaves)  # the top strings have no dampers
        held = round(min(note.end_s - note.start_s, RINGS_S) * AUDIO_RATE_HZ)
        samples = max(held + round(6 * damping_s * AUDIO_RATE_HZ), len(self._thump))
        # The strings of one note beat against each other: a prompt sound that dies fast, then an aftersound.
        tone = ringing(
            np.r_[sizes, self._aftersound * sizes],
            np.r_[hz, hz * (1 + self._unison[note.pitch, heard])],
            np.r_[decay_per_s, decay_per_s / 5],
            samples,
        )
        attack = round(self._attack_s * AUDIO_RATE_HZ)
        tone[:attack] *= np.arange(attack) / attack
        tone[held:] *= np.exp(np.arange(samples - held, dtype=np.float32) / np.float32(-damping_s * AUDIO_RATE_HZ))
        tone[: len(self._thump)] += self._knock * 1.3**octaves * self._thump
        return tone * np.float32((note.velocity / 0.6) ** 1.7 * 0.85 ** max(octaves, 0.0))
