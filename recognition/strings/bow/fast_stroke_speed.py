"""The bow's movement in tremolo and sautillé, where the gyro alone misleads.

Such strokes barely turn the forearm, while the bow's bounce and the band's wobble on the flesh turn it as much. A tiny
network weighs all six channels of the last quarter of a second.
"""

import math

import numpy as np

from ....streams.samples import Floats
from ...perceptron import run_layers
from .history import History
from .weights import load_layers

LAGS_S = np.arange(14) * 0.02
DPS_PER_G = 100.0  # makes the two sensors about equally large in tremolo

_CENTRING = np.eye(len(LAGS_S)) - 1 / len(LAGS_S)
# Seen from the band's other end, with the down axis kept, x and z point the opposite way.
_SCALES = [np.outer((1, DPS_PER_G), (end, 1, end)).reshape(6, 1) for end in (1, -1)]


def fast_stroke_features(history: History, time_s: float, down: complex, hand: float) -> tuple[Floats, float]:
    """What the network sees, and the size of the rotation in degrees a second."""
    motion = (history.turned(time_s - LAGS_S, down).reshape(6, -1) @ _CENTRING) * _SCALES[hand > 0]
    features, across_dps = motion.ravel(), motion[1:3].ravel()
    size = math.sqrt(features.dot(features) / len(features) + 1.0)
    return (features / size).astype(np.float32), math.sqrt(across_dps.dot(across_dps) / len(LAGS_S))


def fast_stroke_dps(history: History, time_s: float, down: complex, hand: float) -> float:
    """The bow's speed, positive in a down bow, scaled to the forearm's rotation. It shrinks when in doubt."""
    features, size_dps = fast_stroke_features(history, time_s, down, hand)
    return size_dps * float(run_layers(load_layers("flutter"), features)[0])
