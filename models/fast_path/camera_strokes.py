"""Examples for the camera's judge of strokes: what the reader makes of simulated scenes, and the bow's true way."""

from typing import Any

import numpy as np

from ...recognition.perceptron import run_layers
from ...recognition.strings.bow.weights import weights_path
from ...recognition.strings.camera_features import ArmFeatures, as_left_handed
from ...recognition.strings.camera_history import MEMORIES_S, SIGNED, BowHistory
from ...recognition.strings.camera_reader import reader_layers
from ...recognition.strings.camera_strokes import FRESH, NETWORK, WAYS
from ...simulator.camera_scenes import Scene, any_build, random_scene, random_view
from ...simulator.curves import RATE_HZ, Array, Rng
from ...simulator.landmarks import PICTURE_SHAPE, track
from ...streams.samples import Floats
from ...streams.skeleton import HANDS
from ..backend import keras
from .fitting import fit_layers

SEEDS, AT_ONCE = range(43_000, 44_400), 100  # clear of the reader's own players, and of the benchmarks'
SECONDS, FRAMES, VIEWS = 8.0, 180, 3
RATES_HZ = (23.0, 25.0, 30.0, 30.0, 30.0, 40.0)
MOVING_MPS, STILL_S, FRESH_S = 0.015, 0.25, 0.2
WRONG_ARM_SHARE, UNEVEN_SHARE = 0.05, 0.25
SLIPS = 1.0  # in each view


def fit() -> None:
    batches = [examples(SEEDS[first : first + AT_ONCE]) for first in range(0, len(SEEDS), AT_ONCE)]
    features, targets = map(np.concatenate, zip(*batches, strict=True))
    fit_layers(weights_path(NETWORK), features, targets, _loss, 14, (128, 64), batch=1024)


def examples(seeds: range) -> tuple[Floats, Floats]:
    rng = np.random.default_rng(seeds[0])
    scenes = (random_scene(SECONDS, rng) for _ in seeds)
    views = [_view(scene, rng) for scene in scenes for _ in range(VIEWS)]
    poses, elapsed_s, ways, fresh = (np.stack(each, 1) for each in zip(*views, strict=True))
    follower, history, histories = ArmFeatures(len(views)), BowHistory(len(views)), []
    for frame_poses, frame_s in zip(poses, elapsed_s[..., None], strict=True):
        arms = follower.push(frame_poses, PICTURE_SHAPE[1] / PICTURE_SHAPE[0], frame_s)
        histories.append(history.push(arms, run_layers(reader_layers(), arms.posture), frame_s))
    # Half of the movements are turned round, so that the judge favours neither direction.
    features, signs = np.stack(histories), rng.choice([-1, 1], ways.shape)
    features[..., : SIGNED * len(MEMORIES_S)] *= signs[..., None]
    targets = np.column_stack([np.eye(3)[(signs * ways).ravel() + 1], fresh.ravel()])
    return features.reshape(len(targets), -1), targets.astype(np.float32)


def _view(scene: Scene, rng: Rng) -> tuple[Floats, Floats, Array, Array]:
    step_s = 1 / rng.choice(RATES_HZ)
    times_s = taken_s = step_s * np.arange(1, FRAMES + 1) + rng.uniform(0.0, SECONDS - FRAMES * step_s)
    if rng.random() < UNEVEN_SHARE:
        # A video that was converted from another frame rate repeats or skips pictures.
        source_s = step_s * rng.uniform(0.6, 1.3)
        taken_s = times_s // source_s * source_s
    pictures_s, shown = np.unique(taken_s, return_inverse=True)
    poses = track(any_build(scene.joints_m, rng), pictures_s, random_view(rng).camera(PICTURE_SHAPE), rng)[shown]
    # The flow sometimes slips off a blurred hand, by a share of the way that the hand has just gone.
    hand = poses[:, HANDS["right"], :2]
    for frame in rng.integers(3, FRAMES, rng.poisson(SLIPS)):
        hand[frame:] -= rng.uniform(0.3, 1.2) * np.nan_to_num(hand[frame - 1] - hand[frame - 3])
    poses[:, HANDS["right"], :2] = hand
    ways, fresh = (each[((times_s - step_s / 2) * RATE_HZ).astype(int)] for each in _ways(scene.bow_speed_mps))
    if rng.random() < WRONG_ARM_SHARE:
        poses, ways = as_left_handed(poses), 0 * ways
    return poses, np.full(FRAMES, step_s, np.float32), ways, fresh


def _ways(speed_mps: Array) -> tuple[np.ndarray, np.ndarray]:
    """At each time step: 1 in a down bow, -1 in an up bow or else 0, and whether that has only just begun."""
    step = np.arange(len(speed_mps))
    moved = np.maximum.accumulate(step * (np.abs(speed_mps) > MOVING_MPS))
    ways = np.sign(speed_mps[moved]).astype(int) * (step - moved < STILL_S * RATE_HZ) * (moved > 0)
    began = np.maximum.accumulate(step * (np.diff(ways, prepend=0) != 0))
    return ways, (step - began < FRESH_S * RATE_HZ) & (began > 1)


def _loss(wanted: Any, given: Any) -> Any:
    way = keras.ops.categorical_crossentropy(wanted[:, WAYS], given[:, WAYS], from_logits=True)
    fresh = keras.ops.binary_crossentropy(wanted[:, FRESH], given[:, FRESH], from_logits=True)
    return way + (1.0 - wanted[:, 1]) * fresh
