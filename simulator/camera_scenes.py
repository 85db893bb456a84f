"""Short scenes to train the camera's reader on, more varied and less exact than a performance.

A camera sees what an armband does not: which instrument is held, how far the player sways, and what the other hand
does. So these scenes hold any of the four instruments in any likely way, among people who only look like players.
Places are in the trunk's axes, in metres from between the shoulders.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..streams.skeleton import ARMS, HANDS, NOSE
from . import pose
from .arm import FOREARM_M, UPPER_ARM_M, reach
from .bowing import HAND_M
from .curves import RATE_HZ, Array, Moves, Rng, log_uniform, rate_of, sample, smooth, steps, wander
from .everyday import not_playing
from .geometry import FORWARD, RIGHT, UP, dot, turn, unit
from .instruments import BUILDS
from .landmarks import joints
from .player import Player
from .room import Room
from .script import BOW_SET, EVERYDAY, Passage
from .solids import MIRROR
from .strokes import HAIR_M, bow_place, plan

# Most real music is long and middling strokes.
SHARES = {"legato": 0.36, "detache": 0.24, BOW_SET: 0.14, "martele": 0.08, "spiccato": 0.08, "sautille": 0.04}
SHARES["tremolo"] = 1.0 - sum(SHARES.values())
VIOLIN = BUILDS["violin"].hold
SHOULDER_M = pose.HALF_SHOULDERS_M * RIGHT


@dataclass(frozen=True)
class Scene:
    """Each array has a row for each time step."""

    joints_m: Array
    bow_speed_mps: Array
    at_the_string: Array
    """0 to 1, as is `ready`."""
    ready: Array
    """Whether the instrument is held up to be played."""


@dataclass(frozen=True)
class _Hold:
    contact_m: Array  # where the hair meets the string
    axes: Array  # columns: across the strings to the right, along them to the scroll, and out of the belly
    slopes_deg: tuple[float, float]  # of the bow on the outer strings
    left_hand_m: tuple[float, float]  # along the strings from the bow, in high and low positions
    left_elbow: Array  # where it points


def random_view(rng: Rng) -> Room:
    """From the front or either side, from the floor or above the head, near or far."""
    distance_m = log_uniform(rng, 1.2, 6.0)
    height_m = 1.2 + distance_m * float(np.clip(rng.normal(0.0, 0.25), -0.7, 0.6))
    return Room(distance_m, height_m, rng.triangular(-125.0, 0.0, 125.0), rng.normal(0.0, 4.0), (0.1, 1.1))


def random_scene(seconds: float, rng: Rng) -> Scene:
    count, kind = steps(seconds) + 1, rng.choice(["play", "pause", "pluck", "other"], p=(0.57, 0.19, 0.02, 0.22))
    player = replace(Player(), seated=rng.random() < 0.5)
    idle = not_playing(Passage(str(rng.choice(EVERYDAY)), seconds), player, 0.0, rng)[:count]
    if kind == "other":
        if rng.random() < 0.65:
            _busy_hands(idle, rng)
            _sway(idle, rng)
        return Scene(joints(idle, player), *np.zeros((3, count)))

    bowing, holding = np.full(count, float(kind != "pluck")), np.ones(count)
    if kind == "pause":
        bowing = _comes_and_goes(count, rng)
        holding = holding if rng.random() < 0.4 else bowing
    place_m = _bow_place(count, rng)
    # A player often waits with the bow on the string.
    begun = np.arange(count) >= (rng.uniform(0.3, 1.3) * count if rng.random() < 0.3 else 0)
    place_m = place_m[0] + np.cumsum(np.diff(place_m, prepend=place_m[0]) * (bowing > 0.99) * begun)
    motion, speed_mps = _play(np.clip(place_m, 0.0, HAIR_M), begun, kind == "pluck", player, rng)
    if kind == "pause":
        for columns, share in ((pose.RIGHT_ARM, bowing), (pose.LEFT_ARM, holding), ([pose.VIOLIN_UP], bowing)):
            motion[:, columns] += (1.0 - share[:, None]) * (idle[:, columns] - motion[:, columns])
    _sway(motion, rng, 1.0 if begun[0] else 0.3)
    motion[:, [pose.TWIST, pose.TILT]] += (smooth(place_m, 0.2) - 0.3)[:, None] * rng.normal(0.0, (0.25, 0.1))
    on = np.clip(10.0 * bowing - 9.0, 0.0, 1.0)
    return Scene(joints(motion, player), speed_mps * on, on, np.clip(4.0 * holding - 3.0, 0.0, 1.0))


def _comes_and_goes(count: int, rng: Rng) -> Array:
    share, time_s = Moves(count, float(rng.integers(2))), rng.uniform(0.0, 4.0)
    while time_s < count / RATE_HZ:
        share.to(1.0 - share.target, time_s, rng.uniform(0.5, 1.6))
        time_s += rng.uniform(2.5, 7.0)
    return share.curve()


def _bow_place(count: int, rng: Rng) -> Array:
    """Passages of any articulation, in free time, cut from the middle of the music."""
    names = rng.choice(list(SHARES), count // steps(2.0) + 4, p=list(SHARES.values())).tolist()
    passages = [Passage(name, rng.uniform(2.0, 6.0) if name == "legato" else rng.uniform(1.0, 3.0)) for name in names]
    opening_m, phrases = plan(passages, 0.0, HAIR_M, False, rng)
    pace = np.exp(rng.uniform(0.0, 0.35) * wander(rng, count, rng.uniform(0.5, 2.0))[:, 0])
    place_m = bow_place(opening_m, phrases, 2 * count + steps(2.0))
    place_m = sample(place_m[:, None], rng.uniform(0.0, 2.0) + np.cumsum(pace) / RATE_HZ)[:, 0]
    # Some players turn a slow bow very gently.
    is_slow = np.exp(-((smooth(np.abs(rate_of(np.sign(rate_of(place_m)))), 0.5) / 4.0) ** 4))
    return place_m + is_slow * (smooth(place_m, log_uniform(rng, 0.02, 0.16)) - place_m)


def _hold(rng: Rng) -> _Hold:
    if rng.random() < 0.5:
        axes = turn(2, np.radians(rng.uniform(15.0, 70.0))) @ turn(0, -np.radians(rng.uniform(-8.0, 32.0)))
        contact_m = VIOLIN.top_m + rng.normal(0.0, 0.02, 3) + rng.uniform(0.9, 1.25) * VIOLIN.to_bow_m * axes[:, 1]
        lowest_deg = rng.uniform(0.0, 25.0)
        return _Hold(contact_m, axes, (lowest_deg, lowest_deg + 55.0), (0.15, rng.uniform(0.24, 0.34)), -UP)
    bass = rng.random() ** 1.3
    lean = turn(1, -rng.uniform(0.0, 0.35)) @ turn(0, np.radians(rng.uniform(112.0, 138.0) - 15.0 * bass))
    axes = turn(2, -rng.normal(0.1 + 0.3 * bass, 0.15)) @ lean * (1.0, 1.0, -1.0)
    contact_m = rng.normal((0.0, 0.34 - 0.06 * bass, -0.33 - 0.12 * bass), 0.04)
    return _Hold(contact_m, axes, (25.0, -35.0), (0.25 + 0.15 * bass, 0.55 + 0.25 * bass), RIGHT - 0.7 * UP)


def _play(place_m: Array, begun: np.ndarray, plucks: bool, player: Player, rng: Rng) -> tuple[Array, Array]:
    """The motion, and the speed of a bow that has been fitted to the arm's reach."""
    count, hold = len(place_m), _hold(rng)
    across, along, normal = hold.axes.T
    string = _steps_between(count, log_uniform(rng, 0.1, 1.5), rng.uniform(0.25, 0.8), rng)
    string = np.where(begun, string, string[begun.argmax()])
    slope = np.radians(np.interp(string, (0.0, 1.0), hold.slopes_deg))[:, None]
    down_bow = unit(np.cos(slope) * across - np.sin(slope) * normal + rng.normal(0.0, 0.08) * along)
    off_string = np.sin(slope) * across + np.cos(slope) * normal
    drift_m = log_uniform(rng, 0.003, 0.02) * wander(rng, count, 0.4, 3)
    contact_m = hold.contact_m + drift_m - SHOULDER_M
    nearest_m, arm_m = -dot(contact_m, down_bow), UPPER_ARM_M + FOREARM_M + HAND_M + 0.02
    usable_m = nearest_m + np.sqrt(np.maximum(arm_m**2 - dot(contact_m, contact_m) + nearest_m**2, 0.0))
    place_m = place_m * np.clip(usable_m.mean() / HAIR_M, 0.55, 1.0)
    out = place_m[:, None] / HAIR_M
    grip_m = contact_m + (place_m[:, None] + 0.03) * down_bow + 0.03 * off_string
    if plucks:
        phase = 2.0 * np.pi * log_uniform(rng, 0.7, 4.0) * np.arange(count)[:, None] / RATE_HZ
        loop = np.cos(phase) * across + np.sin(phase) * normal
        grip_m = contact_m + rng.uniform(0.08, 0.2) * along + 0.04 * across + log_uniform(rng, 0.008, 0.04) * loop
    # The fingers point on from the forearm, the wrist bends towards the tip, and it takes over part of quick strokes.
    bend = rng.uniform(0.0, 1.4) * (out - 0.5) * down_bow - rng.uniform(0.0, 0.8) * (0.8 - out) * off_string
    to_grip_m = HAND_M * unit(unit(grip_m) + bend)
    to_grip_m += rng.uniform(0.0, 0.6) * (place_m - smooth(place_m, 0.06))[:, None] * down_bow * (not plucks)

    motion = pose.at_ease(count, player, rng)
    motion[:, pose.SHOULDER] = rng.uniform(0.02, 0.09) * out**2 * unit(grip_m)
    drop = rng.uniform(0.0, 1.0) + rng.normal(0.0, 0.3) * (out - 0.5) + 0.1 * wander(rng, count, 0.5)
    elbow_towards = down_bow - 0.5 * FORWARD - drop * UP
    motion[:, pose.RAISE : pose.PRONATE] = _reach(grip_m - to_grip_m - motion[:, pose.SHOULDER], elbow_towards)
    motion[:, pose.GRIP], motion[:, pose.VIOLIN_UP] = to_grip_m, 1.0
    position = _steps_between(count, log_uniform(rng, 0.05, 0.8), 0.3, rng) ** 0.5
    left_m = hold.contact_m + 1.5 * drift_m + np.interp(position, (0.0, 1.0), hold.left_hand_m)[:, None] * along
    left_m += (
        rng.uniform(0.06, 0.15) * MIRROR * unit(hold.left_elbow)
        + log_uniform(rng, 0.001, 0.012) * wander(rng, count, 6.0) * along
    )
    _place_wrist(motion, pose.LEFT_ARM, MIRROR * left_m, hold.left_elbow + rng.normal(0.0, 0.25, 3))
    motion[:, pose.NOD] = rng.normal(0.2, 0.25) + 0.15 * wander(rng, count, 0.4)[:, 0]
    return motion, rate_of(place_m) * (not plucks)


def _steps_between(count: int, per_s: float, seconds: float, rng: Rng) -> Array:
    """From 0 to 1, mostly by thirds, as from string to string."""
    value, time_s = Moves(count, rng.integers(4) / 3), 0.0
    while (time_s := time_s + 0.6 * seconds + rng.exponential(1.0 / per_s)) < count / RATE_HZ:
        value.to(float(np.clip(value.target + rng.choice([-2, -1, -1, 1, 1, 2]) / 3, 0.0, 1.0)), time_s, seconds)
    return np.clip(value.curve(), 0.0, 1.0)


def _place_wrist(motion: Array, arm: slice, wrist_m: Array, elbow_towards: Array) -> None:
    """Places are given as for a right arm."""
    motion[:, arm.start : arm.stop - 1] = _reach(wrist_m - SHOULDER_M, elbow_towards[None])


def _reach(wrist_m: Array, elbow_towards: Array) -> Array:
    """An elbow bends only so far, so the wrist keeps away from the shoulder."""
    return reach(unit(wrist_m) * np.sqrt(np.maximum(dot(wrist_m, wrist_m), 0.13**2)), elbow_towards, 1.0)


def _busy_hands(motion: Array, rng: Rng) -> None:
    """At a keyboard or a desk, on a wind instrument, or talking with both hands."""
    count, keyboard = len(motion), rng.random() < 0.55
    motion[:, : pose.NOD + 1] = 0.0
    middle_m = rng.normal((0.17, 0.36, -0.28), 0.05) if keyboard else rng.uniform((0.0, 0.15, -0.45), (0.3, 0.4, 0.15))
    for arm in (pose.RIGHT_ARM, pose.LEFT_ARM):
        spread_m = np.array([0.12, 0.03, 0.025] if keyboard else [0.07] * 3) * log_uniform(rng, 0.1, 1.5)
        wrist_m = middle_m + spread_m * wander(rng, count, log_uniform(rng, 0.3, 2.0), 3) + rng.normal(0.0, 0.03, 3)
        _place_wrist(motion, arm, wrist_m, rng.uniform(0.1, 1.0) * RIGHT - UP)


def _sway(motion: Array, rng: Rng, share: float = 1.0) -> None:
    count = len(motion)
    pose.add_sway(motion, share * log_uniform(rng, 0.4, 5.0), rng, rng.uniform(0.25, 0.7))
    motion[:, pose.TWIST] += share * log_uniform(rng, 0.02, 0.3) * wander(rng, count, 0.35)[:, 0]
    motion[:, [pose.LEAN, pose.TILT]] += rng.normal((0.05, 0.0), (0.12, 0.07))


def any_build(joints_m: Array, rng: Rng) -> Array:
    """A scene's joints, on a body of other proportions and habits, with its shoulders where `random_view` aims."""
    count, (left, right) = len(joints_m), ARMS.values()
    joints_m = joints_m + (1.25 - joints_m[0, left.shoulder, 2]) * UP
    shoulders = [left.shoulder, right.shoulder]
    joints_m[:, shoulders] += rng.normal(-0.03, 0.07) * (joints_m[:, shoulders] - joints_m[:, shoulders[::-1]])
    # The trunk also moves against the instrument, which a cellist's knees hold still.
    against_m = log_uniform(rng, 0.005, 0.05) * wander(rng, count, 0.4, 3) + rng.normal(0.0, 0.035, 3)
    joints_m[:, [NOSE, *shoulders]] += against_m[:, None]
    joints_m[:, [left.elbow, right.elbow]] += 0.5 * against_m[:, None] + rng.normal(0.0, 0.025, (2, 3))
    joints_m[:, NOSE] += rng.normal(0.0, 0.04, 3) + 0.03 * wander(rng, count, 0.5, 3)
    joints_m[:, HANDS["left"]] += rng.normal(0.0, 0.035, 3)
    return joints_m * rng.normal(1.0, 0.05, 3)
