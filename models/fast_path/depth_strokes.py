"""Examples for the judge of strokes in depth: what the reader makes of simulated phrases, and of a bow that is set."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import lfilter

from ...recognition.calibration import Calibration
from ...recognition.strings.bow.depth_strokes import HISTORY, stroke_features
from ...recognition.strings.bow.weights import weights_path
from ...recognition.strings.depth import DepthFeed
from ...simulator import ARTICULATIONS, HALF_DEPTH_SHAPE, Passage, Performance, Player, Room, perform
from ...streams.samples import DEPTH_SHAPE, Floats
from ..backend import keras
from .fitting import fit_layers

SEEDS = range(30_000, 30_480)  # clear of the reader's own players, on whom it is too good, and of the benchmarks'
SCENES = (*ARTICULATIONS, "tremolo", "bow_set")
SECONDS = 5.0
COPIES = 6
# Frames are 33 ms apart, so a stroke counts from a little before it starts.
LEAD_S, LEAD_SHARE = 0.03, 0.2
ATTACK_S, MOVING_MPS = 0.15, 0.03


def fit() -> None:
    rng, features, wanted = np.random.default_rng(0), [], []
    for speeds_mps, ways in map(_scene, SEEDS):
        for copy in range(COPIES):
            # A real camera and a real arm will give other sizes, and more noise.
            noise_mps = lfilter([1], [1, -0.3], rng.normal(0, rng.uniform(0, 0.05) * (copy >= 4), len(ways)))
            sign = (-1) ** copy
            varied_mps = sign * speeds_mps * np.exp(rng.normal(0, 0.3)) + noise_mps
            features.append(stroke_features(sliding_window_view(np.pad(varied_mps, (HISTORY - 1, 0)), HISTORY)))
            wanted.append(np.eye(3, dtype=np.float32)[sign * ways + 1])
    loss = keras.losses.CategoricalCrossentropy(from_logits=True)
    fit_layers(
        weights_path("strokes"), np.concatenate(features), np.concatenate(wanted), loss, 12, (128, 64), batch=512
    )


def _scene(seed: int) -> tuple[Floats, Floats]:
    """The speeds that the reader gives, and the true way of the bow at each: 1 for down, -1 for up, 0 for neither."""
    rng = np.random.default_rng([seed, 2])
    script = [Passage("bow_set", 0.8), Passage(SCENES[seed % len(SCENES)], SECONDS - 1.3), Passage("bow_set", 0.5)]
    performance, camera = (
        perform(script, Player.random(seed), Room.random(seed), seed),
        DepthFeed(Calibration(), "live"),
    )
    frames = performance.depth_frames(DEPTH_SHAPE if rng.random() < 0.75 else HALF_DEPTH_SHAPE)
    seen = [(frame.time_s, bow.speed_mps if (bow := camera.see(frame)[1]) else 0.0) for frame in frames]
    time_s, speeds_mps = np.array(seen).T
    return speeds_mps, _ways(performance, time_s)


def _ways(performance: Performance, time_s: Floats) -> Floats:
    starts_s = np.array([-1.0, *(change.time_s for change in performance.bow_changes)])
    ways = np.array([0, *(1 if change.down else -1 for change in performance.bow_changes)])
    opens_s = starts_s - np.minimum(LEAD_S, LEAD_SHARE * np.diff(starts_s, prepend=-2.0))
    stroke = np.searchsorted(opens_s, time_s, "right") - 1
    moving = np.abs(performance.bow_speed_mps(time_s)) > MOVING_MPS
    return ways[stroke] * (moving | (time_s - starts_s[stroke] < ATTACK_S))
