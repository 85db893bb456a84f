"""Examples for the reader of quick strokes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...recognition.strings.bow.fast_stroke_speed import fast_stroke_features
from ...recognition.strings.bow.history import History
from ...recognition.strings.bow.weights import weights_path
from ...simulator import Passage, Player, perform
from ...streams.samples import IMU_RATE_HZ, Floats
from .fitting import fit_layers
from .readings import fresh_samples, true_axis

SEEDS = range(30_000, 35_000)  # the benchmarks use seeds below 10,000
SLOW_S, QUICK_S = 1.0, 1.5


def fit() -> None:
    features, speeds = map(np.array, zip(*(example for seed in SEEDS for example in _scene(seed)), strict=True))
    fit_layers(weights_path("flutter"), features, speeds[:, None].astype(np.float32), "huber", 10, (128, 64))


def _scene(seed: int) -> Iterator[tuple[Floats, float]]:
    """Each moment with the bow's speed, as a share of its root mean square."""
    rng = np.random.default_rng([seed, 1])
    player = Player.random(seed, any_mounting=True)
    player = replace(player, band=replace(player.band, gravity=rng.random() < 0.85))
    quick = str(rng.choice(("tremolo", "sautille", "spiccato", "detache"), p=(0.5, 0.35, 0.1, 0.05)))
    performance = perform([Passage("detache", SLOW_S, 2.0), Passage(quick, 2 * QUICK_S)], player, seed=seed)
    imu = performance.imu
    speed_mps = performance.bow_speed_mps(imu.time_s)
    shown = np.abs(imu.time_s - SLOW_S - QUICK_S) < QUICK_S / 2
    speed = speed_mps / speed_mps[shown].std()
    # The axis is only roughly known, and without calibration the band's end may be mistaken.
    down = true_axis(performance) * np.exp(1j * rng.normal(0, 0.3))
    hand = 1.0 if player.band.reversed != (rng.random() < 0.08) else -1.0
    history = History()
    for index, sample in fresh_samples(np.hstack([imu.accel_g, imu.gyro_dps]), 1 / IMU_RATE_HZ):
        history.push(sample)
        if shown[index]:
            yield fast_stroke_features(history, sample.time_s, down, hand)[0], float(speed[index])
