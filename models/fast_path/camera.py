"""Examples for the camera's reader of the bow: simulated scenes, seen from any side at any frame rate."""

from typing import Any

import numpy as np

from ...recognition.strings.camera_features import HAND, POINTS, SLOW_MPS, ArmFeatures, as_left_handed
from ...recognition.strings.camera_history import AT_THE_STRING, COUNTS, LOG_ERROR, READY
from ...recognition.strings.camera_reader import WEIGHTS
from ...simulator.camera_scenes import Scene, any_build, random_scene, random_view
from ...simulator.curves import Rng, sample
from ...simulator.landmarks import PICTURE_SHAPE, track
from ...streams.samples import Floats
from ..backend import keras
from .fitting import fit_layers

SEEDS, AT_ONCE = range(40_000, 42_400), 200  # clear of the benchmarks' players
SECONDS, FRAMES, VIEWS = 5.0, 100, 4
RATES_HZ = (20.0, 25.0, 30.0, 30.0)
# Neighbouring frames say much the same.
KEPT_SHARE = 0.45
WRONG_ARM_SHARE = 0.12
# Taking a bystander for a player costs this much more than the reverse.
WRONG_CUE = 2.0
# Real elbows, shoulders and far hands do things that no simulated one does, so it costs something to rely on them.
DISTRUST = 0.2 * np.repeat(np.arange(POINTS) != HAND, 2).astype(np.float32)


def fit() -> None:
    batches = [examples(SEEDS[first : first + AT_ONCE]) for first in range(0, len(SEEDS), AT_ONCE)]
    features, targets = map(np.concatenate, zip(*batches, strict=True))
    fit_layers(WEIGHTS, features, targets, _loss, 26, (160, 96), batch=1024)


def examples(seeds: range) -> tuple[Floats, Floats]:
    """A target holds the two flags, the true speed where the error will be given, and the velocities to be counted."""
    rng = np.random.default_rng(seeds[0])
    scenes = (random_scene(SECONDS, rng) for _ in seeds)
    views = [_view(scene, rng) for scene in scenes for _ in range(VIEWS)]
    poses, elapsed_s, truth = (np.stack(each, 1) for each in zip(*views, strict=True))
    follower, aspect, features, targets = ArmFeatures(len(views)), PICTURE_SHAPE[1] / PICTURE_SHAPE[0], [], []
    for frame in range(FRAMES):
        arms, kept = follower.push(poses[frame], aspect, elapsed_s[frame, :, None]), rng.random(len(views)) < KEPT_SHARE
        # Divided by the hand's pace, a slow bow counts as much as a quick one.
        speeds = np.column_stack([truth[frame, :, -1] * arms.hand_seen, arms.velocities_mps])
        targets.append(np.column_stack([truth[frame, :, :-1], speeds / (arms.hand_mps[:, None] + SLOW_MPS)])[kept])
        features.append(arms.posture[kept])
    return np.concatenate(features), np.concatenate(targets)


def _view(scene: Scene, rng: Rng) -> tuple[Floats, Floats, Floats]:
    elapsed_s = np.full(FRAMES, 1 / rng.choice(RATES_HZ), np.float32)
    times_s = np.cumsum(elapsed_s) + rng.uniform(0.0, max(SECONDS - float(elapsed_s.sum()), 0.0))
    poses = track(any_build(scene.joints_m, rng), times_s, random_view(rng).camera(PICTURE_SHAPE), rng)
    # A step between two frames shows the speed of half a frame ago.
    truth = sample(np.column_stack([scene.ready, scene.at_the_string, scene.bow_speed_mps]), times_s - elapsed_s / 2)
    if rng.random() < WRONG_ARM_SHARE:
        poses, truth[:] = as_left_handed(poses), 0.0
    return poses, elapsed_s, truth.astype(np.float32)


def _loss(wanted: Any, given: Any) -> Any:
    ops, counts, log_error = keras.ops, given[:, COUNTS], given[:, LOG_ERROR]
    flags = ops.sum(ops.binary_crossentropy(wanted[:, :LOG_ERROR], given[:, :LOG_ERROR], from_logits=True), -1)
    error = ops.sqrt(ops.square(ops.sum(counts * wanted[:, COUNTS], -1) - wanted[:, LOG_ERROR]) + 0.01)
    speed = error * ops.exp(-log_error) + log_error + ops.sum(DISTRUST * ops.square(counts), -1)
    return (1.0 + WRONG_CUE * (1.0 - wanted[:, READY])) * flags + wanted[:, AT_THE_STRING] * speed
