"""Reads a pitch from the pitch network's logits."""

import numpy as np

from ....streams.samples import Floats
from .spectrum import PER_SEMITONE

LOWEST_PITCH, HIGHEST_PITCH = 26, 106
"""Below a bass's E1 tuned to 415 Hz, and above the end of a violin's fingerboard."""
CANDIDATES = (HIGHEST_PITCH - LOWEST_PITCH) * PER_SEMITONE + 1
PITCH_CUES = 3
_AROUND = np.arange(-2, 3)


def read_pitch(logits: Floats) -> Floats:
    """(hops, CANDIDATES) to (hops, PITCH_CUES): the MIDI number, its probability, and that of any pitch at all."""
    odds = np.exp(np.minimum(logits, 80.0))
    places = np.minimum(np.maximum(logits.argmax(axis=1), 2), CANDIDATES - 3)[:, None] + _AROUND
    near = odds[np.arange(len(odds))[:, None], places] + 1e-30
    own, total = near.sum(axis=1), odds.sum(axis=1)
    midi = LOWEST_PITCH + (near * places).sum(axis=1) / (own * PER_SEMITONE)
    return np.array([midi, own / (total + 1), total / (total + 1)], np.float32).T
