"""Pizzicato. The bow stays in the hand, off the string, while a finger plucks."""

from collections.abc import Sequence

import numpy as np

from . import pose
from .curves import RATE_HZ, Array, Rng, ease, log_uniform, steps
from .script import PIZZICATO, Passage

PLUCKS_PER_S = (1.0, 5.0)
TURN_S = 0.25  # to take the bow off the string and reach for it with a finger


def add_plucks(motion: Array, passages: Sequence[Passage], start_s: float, rng: Rng) -> None:
    for passage in passages:
        if passage.activity == PIZZICATO:
            _pluck(motion[steps(start_s) : steps(start_s + passage.seconds)], passage, rng)
        start_s += passage.seconds


def _pluck(motion: Array, passage: Passage, rng: Rng) -> None:
    time_s = np.arange(len(motion)) / RATE_HZ
    tempo = passage.strokes_per_s or log_uniform(rng, *PLUCKS_PER_S)
    dynamics = rng.random() if passage.dynamics is None else passage.dynamics
    beats = rng.choice([1.0, 1.0, 1.0, 1.0, 2.0], int(passage.seconds * tempo) + 2)
    plucks_s = 0.1 + np.cumsum(np.r_[0.0, beats * rng.lognormal(0.0, 0.04, len(beats))]) / tempo
    plucks = np.round(plucks_s[plucks_s < passage.seconds - 0.1] * RATE_HZ).astype(np.intp)
    motion[plucks, pose.PLUCK] = (0.35 + 0.65 * dynamics) * rng.uniform(0.7, 1.0, len(plucks))
    motion[:, pose.JOLT] += rng.uniform(0.0, 0.25) * motion[:, pose.PLUCK]

    # Some players rest the thumb on the fingerboard and move only a finger; others lift the forearm with each note.
    lift = np.hanning(max(3, steps(min(0.9 / tempo, 0.45))))
    flicks = np.convolve(motion[:, pose.PLUCK], lift)[len(lift) // 4 :][: len(motion), None]
    flick = rng.normal(0.0, (0.5, 0.5, 1.0, 1.0, 3.0)) * log_uniform(rng, 0.002, 0.03)
    held = (ease(time_s / TURN_S) * ease((time_s[-1] - time_s) / TURN_S))[:, None]
    motion[:, pose.RIGHT_ARM] += held * (rng.normal((0.05, 0.0, 0.0, 0.0, 0.0), 0.03) + flicks * flick)
    motion[:, pose.STICK.stop - 1] += 0.4 * held[:, 0]
