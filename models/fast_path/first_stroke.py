"""Examples for the judge of first strokes: every moment at which a still arm stirs, in playing and out of it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...recognition.strings.bow.arm import ArmPosture
from ...recognition.strings.bow.first_stroke import FirstStroke
from ...recognition.strings.bow.gate import PAUSE_S
from ...recognition.strings.bow.history import History, across
from ...recognition.strings.bow.weights import weights_path
from ...simulator import ARTICULATIONS, NON_PLAYING, Passage, Performance, Player, perform
from ...streams.errors import import_extra
from ...streams.samples import IMU_RATE_HZ, Floats
from .fitting import fit_layers
from .readings import fresh_samples, true_axis

SEEDS = range(10_000, 14_000)  # the benchmarks use seeds below 10,000
ON_TIME_S, LATE_S = 0.1, 0.16
STEP_S = 1 / IMU_RATE_HZ

Example = tuple[Floats, bool]


def fit() -> None:
    examples = [example for seed in SEEDS for scene in (playing, idle, drifting) for example in scene(seed)]
    features, strokes = map(np.array, zip(*examples, strict=True))
    loss = import_extra("keras", "train").losses.BinaryCrossentropy(from_logits=True)
    fit_layers(weights_path("onset"), features, strokes[:, None].astype(np.float32), loss, 20, (96, 48))


def playing(seed: int) -> Iterator[Example]:
    """Short phrases from a set bow, some after other movement."""
    rng = np.random.default_rng([seed, 1])
    script = [Passage(str(rng.choice(NON_PLAYING)), rng.uniform(1.5, 5.0)) for _ in range(rng.integers(3))]
    for _ in range(4):
        articulation = str(rng.choice((*ARTICULATIONS, "legato")))
        script += [Passage("bow_set", rng.uniform(0.5, 2.5)), Passage(articulation, rng.uniform(0.6, 2.0))]
        if rng.random() < 0.35:
            script.append(Passage("ready", rng.uniform(1.0, 3.0)))
    performance = perform(script, _player(seed, rng), seed=seed)
    imu = performance.imu
    readings = np.hstack([imu.accel_g, imu.gyro_dps])
    starts_s = np.array([change.time_s for change in performance.bow_changes if change.first])
    axis = true_axis(performance)
    if rng.random() < 0.5:
        _remove_preparation(readings, starts_s)

    since_s = imu.time_s - starts_s[np.maximum(np.searchsorted(starts_s, imu.time_s + STEP_S) - 1, 0)]
    first_way = np.sign(performance.bow_speed_mps(imu.time_s - since_s + STEP_S))
    bowing = _bowing(performance)
    # Recorded martelé starts more gently than simulated martelé does.
    slower = rng.uniform(1.0, 1.8) if rng.random() < 0.3 else 1.0
    for index, features, turn_dps in _stirrings(readings, bowing & (since_s > 0.4), slower, _known(axis, rng)):
        aligned = (turn_dps * np.conj(axis * first_way[index])).real > 0.3 * abs(turn_dps)
        on_time = -STEP_S <= since_s[index] <= ON_TIME_S + 1e-6
        if on_time or not 0 < since_s[index] <= LATE_S:
            yield features, bool(on_time and aligned)


def idle(seed: int) -> Iterator[Example]:
    rng = np.random.default_rng([seed, 2])
    activity = str(rng.choice((*NON_PLAYING, *["fidget"] * 8, *["ready"] * 2, "sit", "reach", "page_turn")))
    player = replace(_player(seed, rng), seated=rng.random() < 0.6)
    violin = activity in ("bow_set", "ready", "raise_violin", "lower_violin") or rng.random() < 0.5
    script = [
        Passage("detache", 1.5),
        Passage("bow_set", rng.uniform(0.5, 1.5)),
        Passage(activity, 18.0, violin=violin),
    ]
    performance = perform(script, player, seed=seed)
    imu = performance.imu
    start = 0 if rng.random() < 0.3 else round(5 * IMU_RATE_HZ)
    readings = np.hstack([imu.accel_g, imu.gyro_dps])[start:]
    return _never(readings, _bowing(performance)[start:], _known(true_axis(performance), rng))


def drifting(seed: int) -> Iterator[Example]:
    """Aimless, smooth wandering in any posture, which the simulator's habits do not cover."""
    rng = np.random.default_rng([seed, 3])

    def wander(columns: int, over: float) -> Floats:
        curves = gaussian_filter1d(rng.normal(size=(300, columns)), over, axis=0)
        return curves / curves.std()

    spells = np.clip(2 * wander(1, 25) - 1, 0, 1) if rng.random() < 0.6 else 1.0
    gyro_dps = spells * wander(3, 2 * 8 ** rng.random()) * rng.uniform(2, 18) + wander(3, 0.1) * rng.uniform(0.1, 2.5)
    up = rng.normal(0, (0.4, 1, 1))
    accel_g = spells * wander(3, 2 * 8 ** rng.random()) * rng.uniform(0, 0.06) + wander(3, 0.1) * rng.uniform(0, 0.02)
    readings = np.hstack([accel_g + up / np.linalg.norm(up) * (rng.random() < 0.75), gyro_dps])
    return _never(readings, np.zeros(len(readings), bool), _known(1j, rng))


def _known(axis: complex, rng: np.random.Generator) -> complex | None:
    """What calibration or earlier bowing may have shown."""
    return axis * np.exp(1j * rng.normal(0, 0.25)) if rng.random() < 0.5 else None


def _bowing(performance: Performance) -> np.ndarray:
    """Roughly when the gate would be open: until a little after the bow stops."""
    moving = np.abs(performance.bow_speed_mps(performance.imu.time_s)) > 0.01
    return np.convolve(moving, np.ones(round(PAUSE_S * IMU_RATE_HZ)))[: len(moving)] > 0


def _player(seed: int, rng: np.random.Generator) -> Player:
    player = Player.random(seed, any_mounting=True)
    return replace(player, band=replace(player.band, gravity=rng.random() < 0.85))


def _remove_preparation(readings: Floats, starts_s: Sequence[float] | Floats) -> None:
    """A simulated arm stirs before its stroke in a way that a real one need not."""
    for start_s in starts_s:
        start = int(start_s * IMU_RATE_HZ)
        stirred = readings[start - 1].copy()
        readings[start - 12 : start] = readings[start - 24 : start - 12][::-1]
        readings[start : start + 15] += (readings[start - 1] - stirred) * np.linspace(1, 0, 15)[:, None]


def _never(readings: Floats, bowing: np.ndarray, known: complex | None) -> Iterator[Example]:
    return ((features, False) for index, features, _ in _stirrings(readings, bowing, 1.0, known) if not bowing[index])


def _stirrings(
    readings: Floats, bowing: np.ndarray, slower: float, known: complex | None
) -> Iterator[tuple[int, Floats, complex]]:
    arm, history = ArmPosture(None), History()
    onset, step_s = FirstStroke(arm, history), STEP_S * slower
    for index, sample in fresh_samples(readings, step_s):
        history.push(sample)
        arm.push(sample.time_s, step_s, sample.accel_g, sample.gyro_dps, bowing[index])
        if onset.push(sample, step_s, bowing[index]):
            yield index, onset.features(sample, known), across(sample)
