"""Fits the head of a string player's sound. The network before it stays as it is."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...recognition.head import Head
from ...recognition.model import Model
from ...recognition.strings.microphone import EMBEDDING, LOUDNESS, MicrophoneFrontEnd, starter_sound
from ...recognition.strings.presence import SOUND
from ..fitted import Fitted
from ..refit import retaught
from ..tracks import Track, held_moments, spread

MOST_PER_CLASS = 1500
SETTLED_ROWS = 8  # after a label begins, until the network has heard enough of it
# A class makes a sound if the starter hears a string in this share of it, or if its level swells by 12 dB.
HEARD_SHARE, SWELL = 0.3, 0.2


def silent_classes(track: Track, classes: Sequence[str]) -> list[str]:
    """The gestures: those of which the microphone heard nothing."""
    found = []
    for index, name in enumerate(classes[:-1]):
        if len(rows := track.rows[track.label == index]):
            logits = starter_sound().head.logits(rows[EMBEDDING])
            heard = np.mean(logits.argmax(axis=1) < logits.shape[1] - 1)
            if heard < HEARD_SHARE and np.ptp(np.percentile(rows[LOUDNESS], [10, 90])) < SWELL:
                found.append(name)
    return found


def fit_sound(track: Track, classes: list[str], start: Model | None, every_s: float) -> Fitted:
    """From the head of `start`, or else the starter's. It keeps what it knows of the classes that are not played."""
    own = list(starter_sound().classes)
    network = MicrophoneFrontEnd.shipped_network(own)
    if start and SOUND in start.networks:
        own, network = start.card.classes, start.networks[SOUND]
    settled = (track.label == np.roll(track.label, SETTLED_ROWS)) & (track.label >= 0)

    def fitted_to(usable: np.ndarray) -> Head:
        rows = np.concatenate([spread(usable & (track.label == x), MOST_PER_CLASS) for x in range(len(classes))])
        return retaught(network.head, own, classes, track.rows[rows][EMBEDDING], track.label[rows])

    moments, ends = held_moments(track, every_s)
    logits = fitted_to(settled & ~track.held).logits(track.rows[ends][EMBEDDING])
    return Fitted(replace(network, head=fitted_to(settled)), moments, logits, track.label[ends])
