"""A seated body that follows the notes. Metres; the axes are (right, forward, up) from the front of the middle keys.

The followed arm is always built on the right. For a left arm, the keyboard and then the body are mirrored.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..curves import RATE_HZ, Array, Moves, Rng, smooth, steps, wander
from ..geometry import FORWARD, RIGHT, UP, apply, dot, turn, unit
from .notes import Note
from .pianist import Pianist
from .script import FAULTS, PAUSES, Passage

SEMITONE_M = 0.0137
UPPER_ARM_M, FOREARM_M = 0.3, 0.26
# For the thumb and each finger: its base from the wrist, the lengths of its three bones, and their splay in radians.
BASES_M = np.array(
    [[-0.025, 0.025, -0.015], [-0.024, 0.088, 0], [-0.003, 0.09, 0.002], [0.016, 0.085, 0], [0.033, 0.075, -0.005]]
)
BONES_M = np.array(
    [[0.04, 0.032, 0.026], [0.04, 0.024, 0.02], [0.044, 0.027, 0.021], [0.041, 0.026, 0.021], [0.032, 0.019, 0.019]]
)
SPLAY = np.array([-0.45, -0.08, 0.0, 0.08, 0.22])
CURL = np.radians([[18, 25, 30], *[[18, 55, 75]] * 4])  # each bone's slope below the palm
# Metres for the wrist and shoulder, degrees for the head, and for the fingers the share of their curl that is lost.
FAULT_SIZES = {
    "dropped_wrist": (0.035, 0.055),
    "raised_wrist": (0.04, 0.06),
    "lifted_shoulder": (0.05, 0.075),
    "forward_head": (28.0, 42.0),
    "flat_fingers": (0.65, 0.9),
}


@dataclass(frozen=True, eq=False)
class PianistBody:
    pose: Array
    """(steps, 33, 3), numbered as by MediaPipe. The legs are NaN, as under a piano."""
    hand: Array
    """(steps, 21, 3)"""
    present: Array
    """(steps,), above 0.5 while the player is at the piano."""


def _scripted(script: Sequence[Passage], count: int, rng: Rng) -> dict[str, Array]:
    """How much there is of each fault and each kind of pause, at every step."""
    moves, start_s = {name: Moves(count, 0.0) for name in (*FAULTS, *PAUSES)}, 0.0
    for passage in script:
        for name, move in moves.items():
            size = rng.uniform(*FAULT_SIZES[name]) if name == passage.fault else float(name == passage.activity)
            # The hands leave after the last note, and are back before the next.
            early_s = 0.45 if name in PAUSES and not size else 0.15 * (name in FAULTS)
            move.to(size, start_s - early_s, 0.45 if start_s else 0.01)
        start_s += passage.seconds
    return {name: move.curve() for name, move in moves.items()}


def _playing(notes: Sequence[Note], count: int, way: int, home_m: float) -> tuple[Array, Array, Array, Array]:
    """Where along the keys the hand is, each finger's press, how much the hand is in the air, and its reach."""
    pressed, busy = np.zeros((count, 5)), np.zeros(count)
    for note in notes:
        pressed[max(0, steps(note.start_s - 0.03)) : steps(note.release_s), note.finger] = 1.0
        busy[max(0, steps(note.start_s - 0.4)) : steps(note.release_s + 0.3)] = note.velocity + 0.4
    notes = sorted(notes, key=lambda note: note.start_s)
    places_m = [way * (note.pitch - 62) * SEMITONE_M - (note.finger - 2) * 0.025 for note in notes] or [home_m]
    place_m = np.interp(np.arange(count) / RATE_HZ, [note.start_s for note in notes] or [0.0], places_m)
    airborne = smooth(busy * (1 - pressed.max(axis=1)), 0.035)
    spread = smooth(pressed[:, 0], 0.15) * smooth(pressed[:, 4], 0.15)
    return smooth(place_m, 0.11), np.stack([smooth(each, 0.018) for each in pressed.T], 1), airborne, spread


def _elbow(shoulder: Array, wrist: Array, size: float, outward: float) -> Array:
    along = wrist - shoulder
    distance = np.sqrt(dot(along, along))
    upper_m, fore_m = UPPER_ARM_M * size, FOREARM_M * size
    near = np.minimum(
        (upper_m**2 - fore_m**2 + distance**2) / (2 * distance), distance * upper_m / (upper_m + fore_m) + 0.03
    )
    hang = outward * RIGHT - UP
    hang = unit(hang - dot(hang, unit(along)) * unit(along))
    return shoulder + near * unit(along) + np.sqrt(np.maximum(upper_m**2 - near**2, 1e-4)) * hang


def move(script: Sequence[Passage], notes: Sequence[Note], pianist: Pianist, right: bool, rng: Rng) -> PianistBody:
    count, way = steps(sum(passage.seconds for passage in script)) + 2, 1 if right else -1
    size, lively, has = pianist.size, pianist.liveliness, _scripted(script, count, rng)
    sway, quick = wander(rng, count, 0.3, 8) * lively, wander(rng, count, 1.5, 3)
    place_m, pressed, airborne, spread = _playing([x for x in notes if x.followed], count, way, 0.15)
    other_m, _, other_airborne, _ = _playing([x for x in notes if not x.followed], count, way, -0.2)

    lean = np.radians(pianist.lean_deg + 2.5 * sway[:, 0] + 0.15 * has["forward_head"] + 10 * has["page_turn"])
    hips = np.array([0.0, -(pianist.reach_m + 0.11) * size - 0.45 * size * np.sin(np.radians(pianist.lean_deg)), 0.0])
    hips = hips + UP * (pianist.bench_m + 0.035 - 0.17 * size)
    chest = hips + 0.45 * size * np.c_[np.zeros(count), np.sin(lean), np.cos(lean)]
    chest[:, 0] = 0.35 * smooth(place_m + other_m, 0.4) + 0.012 * sway[:, 1]
    nod = np.radians(pianist.head_deg + 3.0 * sway[:, 2] + has["forward_head"])
    head = chest + pianist.neck_m * size * np.c_[0.05 * sway[:, 3], np.sin(nod), np.cos(nod)]
    face = turn(2, rng.normal(0, 0.25) + 0.12 * sway[:, 4] - 0.5 * place_m) @ turn(
        0, rng.uniform(-0.6, -0.1) + 0.1 * sway[:, 5]
    )
    shrug = (size * has["lifted_shoulder"] + 0.003 * sway[:, 6])[:, None] * UP
    shoulders = [chest + side * 0.18 * size * RIGHT + shrug for side in (1, -1)]

    # The fingertips stay on the keys, so the wrist's height sets the slope of the palm.
    raised_m = pianist.wrist_m + has["raised_wrist"] - has["dropped_wrist"] + 0.003 * sway[:, 7]
    bounce_m = 0.028 * lively * airborne
    curl = pianist.curl * (1 - has["flat_fingers"]) * (1 - 0.5 * spread)
    height_m = 0.06 - 0.03 * has["flat_fingers"] + raised_m + bounce_m
    wrist = np.c_[place_m, -0.11 * size + 0.005 * quick[:, 0], height_m]
    other = np.c_[other_m, -0.11 * size + 0.005 * quick[:, 1], 0.06 + raised_m + 0.028 * lively * other_airborne]
    lap = hips + np.array([0.14, 0.27, 0.1]) * size
    aloft = chest + np.array([0.2, 0.28, -0.1]) + 0.07 * quick
    for name, target in (("lap", lap), ("gesture", aloft), ("page_turn", np.array([0, 0.02, 0.36]) + 0.06 * quick)):
        wrist += has[name][:, None] * (target - wrist)
    other += (has["lap"] + has["gesture"])[:, None] * (lap * [-1, 1, 1] - other)
    outward = rng.uniform(0.2, 0.6)
    elbows = _elbow(shoulders[0], wrist, size, outward), _elbow(shoulders[1], other, size, -outward)

    slope = 0.1 - np.arcsin(np.clip(raised_m / (0.105 * size), -0.9, 0.9)) + 3.0 * bounce_m
    slope += (has["gesture"] + has["page_turn"]) * (0.6 + 0.4 * quick[:, 2]) - 0.3 * has["lap"]
    roll = 0.1 + 0.3 * lively * smooth(pressed[:, 4] - pressed[:, 0], 0.02)
    forearm = unit(wrist - elbows[0])
    palm = turn(2, -0.6 * np.arcsin(forearm[:, 0])) @ turn(0, slope) @ turn(1, roll)
    dips = CURL * curl[:, None, None] + (0.3 * pressed - 0.1 + 0.6 * np.minimum(slope, 0.6)[:, None])[..., None]
    splay = (SPLAY * (1 + 4 * spread[:, None]))[..., None]
    bones = BONES_M[..., None] * np.stack(
        [np.sin(splay) * np.cos(dips), np.cos(splay) * np.cos(dips), -np.sin(dips)], -1
    )
    fingers = BASES_M[:, None] + np.concatenate([np.zeros((count, 5, 1, 3)), np.cumsum(bones, axis=2)], axis=2)
    shape = np.concatenate([np.zeros((count, 1, 3)), size * fingers.reshape(count, 20, 3)], axis=1)
    hand = wrist[:, None] + shape @ palm.transpose(0, 2, 1)

    pose = np.full((count, 33, 3), np.nan)
    pose[:, 0] = head + apply(face, size * (rng.uniform(0.06, 0.11) * FORWARD - 0.005 * UP))
    for side, index, shoulder, elbow, end in (
        (1, 0, shoulders[0], elbows[0], wrist),
        (-1, 1, shoulders[1], elbows[1], other),
    ):
        left = int((side == 1) != right)
        for number in range(3):
            pose[:, 4 - 3 * left + number] = head + apply(
                face, size * np.array([side * (0.02 + 0.012 * number), 0.085, 0.025])
            )
        pose[:, 8 - left] = head + apply(face, size * side * 0.075 * RIGHT)
        pose[:, 10 - left] = head + apply(face, size * np.array([side * 0.025, 0.09, -0.04]))
        pose[:, 12 - left], pose[:, 14 - left], pose[:, 16 - left] = shoulder, elbow, end
        for number, point in ((18, 17), (20, 5), (22, 2)):
            pose[:, number - left] = end + (hand[:, point] - wrist) * [1 - 2 * index, 1, 1]
        pose[:, 24 - left] = hips + side * 0.1 * size * RIGHT
    return PianistBody(pose * [way, 1, 1], hand * [way, 1, 1], 1 - has["away"])
