"""The bow's movement in tremolo and sautillé, where the gyro alone misleads.

Such strokes barely turn the forearm, while the bow's bounce and the band's wobble on the flesh turn it as much. A tiny
network weighs all six channels of the last quarter of a second.
"""

import numpy as np

from ...streams.samples import Floats
from .history import History
from .perceptron import load_layers, run_layers

LAGS_S = np.arange(14) * 0.02
DPS_PER_G = 100.0  # makes the two sensors about equally large in tremolo


def flutter_features(history: History, time_s: float, down: complex, hand: float) -> tuple[Floats, float]:
    """What the network sees, and the size of the rotation in degrees a second."""
    gyro_dps, accel_g = history.turned(time_s - LAGS_S, down)
    if hand > 0:
        # Seen from the band's other end, with the down axis kept, x and z point the opposite way.
        gyro_dps[::2] *= -1
        accel_g[::2] *= -1
    motion = np.vstack([gyro_dps, accel_g * DPS_PER_G])
    motion -= motion.mean(axis=1, keepdims=True)
    powers = np.einsum("ij,ij->i", motion, motion) / len(LAGS_S)
    return (motion / np.sqrt(powers.mean() + 1.0)).astype(np.float32).ravel(), float(np.sqrt(powers[1] + powers[2]))


def flutter_dps(history: History, time_s: float, down: complex, hand: float) -> float:
    """The bow's speed, positive in a down bow, scaled to the forearm's rotation. It shrinks when in doubt."""
    features, size_dps = flutter_features(history, time_s, down, hand)
    return size_dps * float(run_layers(load_layers("flutter"), features)[0])
