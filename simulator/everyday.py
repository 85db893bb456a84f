"""Movement that is not playing: eased moves between random postures, with swings and blows laid over them."""

from collections.abc import Callable, Sequence

import numpy as np

from . import pose
from .bowing import at_the_string
from .curves import RATE_HZ, Array, Moves, Rng, ease, log_uniform, steps, wander
from .player import Player
from .script import BOW_SET, Passage

ARM = range(pose.RIGHT_ARM.start, pose.RIGHT_ARM.stop)
LEGS = range(pose.LEGS.start, pose.LEGS.stop)
# What an adult arm can do, in the order of arm.py.
ARM_LOW, ARM_HIGH = np.array([-0.7, -0.4, -0.9, 0.1, -1.3]), np.array([2.3, 1.4, 1.4, 2.4, 1.6])


class _Actor:
    """Builds a passage's motion one gesture after another. `now_s` is where the last gesture ended."""

    def __init__(self, motion: Array, vigour: float, rng: Rng) -> None:
        self.rng, self.vigour, self.now_s = rng, vigour, 0.0
        self.home = motion[0].copy()
        self._motion = motion
        self._moves: dict[int, Moves] = {}

    def go(self, columns: Sequence[int], targets: Sequence[float] | Array, seconds: float, skew: float = 1.0) -> None:
        """Joints neither start nor stop quite together, and the next move may begin before this one is over."""
        for column, target in zip(columns, targets, strict=True):
            if column not in self._moves:
                self._moves[column] = Moves(len(self._motion), float(self.home[column]))
            late, early = self.rng.uniform(0.0, 0.18, 2).tolist()
            self._moves[column].to(
                float(target), self.now_s + late * seconds, (1 - late - early) * seconds * 1.15, skew
            )
        self.now_s += seconds * self.rng.uniform(0.75, 1.0)

    def pace(self) -> float:
        """Seconds for an ordinary move."""
        return 1.7 * 0.36**self.vigour * self.rng.uniform(0.7, 1.35)

    def arm(self, mean: Sequence[float] | Array, spread: float = 0.25, seconds: float = 0.0, skew: float = 1.0) -> None:
        target = np.clip(self.rng.normal(mean, spread), ARM_LOW, ARM_HIGH)
        self.go(ARM, target, seconds or self.pace(), skew * self.rng.uniform(0.8, 1.15))

    def anywhere(self) -> Array:
        return ARM_LOW + (ARM_HIGH - ARM_LOW) * self.rng.beta(1.6, 1.9, 5)

    def relax(self) -> None:
        """An arm is often let down more slowly than it was raised."""
        self.arm(self.home[pose.RIGHT_ARM], 0.07, self.pace() * self.rng.uniform(0.9, 1.5), self.rng.uniform(0.7, 1.1))
        if self.rng.random() < 0.4:
            self.footfall(self.rng.uniform(0.1, 0.6), self.now_s)
        self.wait(0.1, 1.5)

    def wait(self, shortest_s: float, longest_s: float) -> None:
        self.now_s += log_uniform(self.rng, shortest_s, longest_s)

    def blow(self, size_g: float, time_s: float | None = None) -> None:
        step = steps(self.now_s if time_s is None else time_s)
        self._motion[step : step + 1, pose.JOLT] += size_g

    def pulse(self, columns: Sequence[int], sizes: Array, start_s: float, seconds: float) -> None:
        """Out and straight back."""
        span = self._motion[steps(start_s) : steps(start_s + seconds)]
        phase = np.arange(len(span))[:, None] / (seconds * RATE_HZ)
        span[:, columns] += sizes * np.sin(np.pi * phase) ** self.rng.uniform(2.0, 3.0)

    def footfall(self, size_g: float, time_s: float) -> None:
        """A blow that also leaves a slack arm shaking."""
        self.blow(size_g * self.rng.uniform(0.6, 1.4), time_s)
        span = self._motion[steps(time_s) : steps(time_s + 0.8)]
        since_s = np.arange(len(span))[:, None] / RATE_HZ
        shake = np.sin(2.0 * np.pi * self.rng.uniform(3.0, 6.5) * since_s) * (10.0 * since_s) * np.exp(-12.0 * since_s)
        span[:, pose.RIGHT_ARM] += min(size_g, 1.2) * shake * self.rng.normal(0.0, (0.02, 0.02, 0.05, 0.03, 0.4))

    def repeat(self, hz: float, cycles: int, sizes: Array, lags: Array, blow_g: float = 0.0) -> None:
        """Swing the arm's joints to and fro. With `blow_g` the hand strikes something at the end of each swing."""
        seconds = cycles / hz
        span = self._motion[steps(self.now_s) : steps(self.now_s + seconds)]
        if len(span):
            time_s = np.arange(len(span))[:, None] / RATE_HZ
            drift = wander(self.rng, len(span), 0.4 * hz, 6)
            phase = 2.0 * np.pi * hz * time_s + lags + (0.0 if blow_g else 0.25 * drift[:, :1])
            wave = 1.0 - 2.0 * np.sqrt(np.cos(0.5 * phase) ** 2 + 0.02) if blow_g else np.sin(phase)
            fade = ease(time_s * hz / 0.45) * ease((seconds - time_s) * hz / 0.45)
            span[:, pose.RIGHT_ARM] += sizes * (1.0 + 0.15 * drift[:, 1:]) * fade * wave
        for cycle in range(cycles if blow_g else 0):
            self.blow(blow_g * self.rng.uniform(0.6, 1.4), self.now_s + (cycle + 0.5) / hz)
        self.now_s += 0.95 * seconds

    def perform(self, gesture: Callable[["_Actor"], None]) -> None:
        self.now_s = self.rng.uniform(0.0, 0.8)
        while self.now_s < len(self._motion) / RATE_HZ:
            gesture(self)
        for column, moves in self._moves.items():
            self._motion[:, column] += moves.curve() - self.home[column]


def _fidget(a: _Actor) -> None:
    columns = [*ARM, pose.TWIST, pose.TILT, pose.NOD, pose.ACROSS]
    size = log_uniform(a.rng, 0.02, 0.25) * np.array([0.6, 0.4, 1.0, 1.2, 2.0, 0.4, 0.15, 0.6, 0.2])
    a.go(columns, a.rng.normal(a.home[columns], size), log_uniform(a.rng, 0.3, 1.8))
    if a.rng.random() < 0.15:
        a.repeat(a.rng.uniform(1.5, 4.0), int(a.rng.integers(2, 5)), a.rng.normal(0.0, 0.015, 5), np.zeros(5))
    if a.rng.random() < 0.15:
        a.blow(a.rng.uniform(0.1, 0.6))
    a.wait(0.05, 2.0)


def _page_turn(a: _Actor) -> None:
    a.arm((1.0, 0.45, 0.1, 0.6, 0.6), 0.15)
    a.wait(0.1, 0.7)
    a.arm((1.15, -0.1, 0.8, 0.7, 1.3), 0.15, 0.7 * a.pace())
    a.wait(0.05, 0.4)
    a.relax()


def _wave(a: _Actor) -> None:
    a.arm((0.7, 0.8, -0.2, 1.7, 0.8), 0.3)
    sizes = a.rng.normal((0.0, 0.08, -0.35, -0.1, 0.2), (0.05, 0.08, 0.12, 0.12, 0.3)) * (0.6 + 0.7 * a.vigour)
    a.repeat(a.rng.uniform(1.3, 3.0), int(a.rng.integers(2, 7)), sizes, a.rng.normal(0.0, 0.5, 5))
    a.relax()


def _clap(a: _Actor) -> None:
    a.arm((0.45, 0.15, 0.6, 1.6, 0.1), 0.12)
    sizes = a.rng.normal((0.03, -0.03, 0.2, 0.0, 0.0), 0.04) * (0.5 + a.vigour)
    a.repeat(a.rng.uniform(2.0, 4.5), int(a.rng.integers(2, 12)), sizes, np.zeros(5), a.rng.uniform(1.5, 6.0))
    a.relax()


def _take_bow(a: _Actor) -> None:
    columns = [pose.LEAN, pose.NOD, pose.AHEAD, pose.RAISE, pose.BEND]
    depth = a.rng.uniform(0.4, 1.2)
    bent = depth * np.array([1.0, 0.4, -0.12, a.rng.uniform(0.1, 1.0), a.rng.uniform(0.0, 0.8)])
    for target in (a.home[columns] + bent, a.home[columns]):
        a.go(columns, target, 1.3 * a.pace())
        a.wait(0.3, 1.6)


def _reach(a: _Actor) -> None:
    for _ in range(a.rng.integers(1, 4)):
        if a.rng.random() < 0.3:  # lifting something: little but the elbow moves
            a.arm(a.home[pose.RIGHT_ARM] + a.rng.uniform(0.4, 1.0) * np.array([0.3, 0, 0, 2.2, -0.8]), 0.12)
        else:
            a.arm(a.anywhere(), 0.0)
        a.wait(0.02, 1.2)
    a.relax()


def _swing(a: _Actor) -> None:
    """Wide sweeps through two to four postures, with the trunk behind them."""
    for _ in range(a.rng.integers(2, 5)):
        seconds, start_s = a.pace() * a.rng.uniform(0.5, 1.0), a.now_s
        a.go([pose.TWIST, pose.LEAN], a.rng.normal((0.0, 0.1), (0.35, 0.12)), seconds)
        a.now_s = start_s
        a.arm(a.anywhere(), 0.0, seconds)
    a.go([pose.TWIST, pose.LEAN], (0.0, 0.0), 0.8)
    a.now_s -= 0.6
    a.relax()


def _throw(a: _Actor) -> None:
    """A wind-up, then a throw, a punch or a push."""
    overarm = a.rng.random() < 0.5
    for _ in range(1 if overarm else a.rng.integers(1, 4)):
        a.arm((0.9, 1.0, -0.5, 2.0, 0.5) if overarm else (0.0, 0.3, 0.3, 2.0, 0.3), 0.3, 0.75 * a.pace())
        a.wait(0.01, 0.4)
        a.arm((1.25, 0.1, 0.7, 0.35, 1.0), 0.25, a.rng.uniform(0.25, 0.75), 1.3)
        a.blow(max(0.0, a.rng.uniform(-1.0, 2.0)))
    if a.rng.random() < 0.4:  # the hand is snatched back
        a.arm((0.3, 0.3, 0.3, 1.7, 0.5), 0.3, a.rng.uniform(0.35, 0.7))
    a.wait(0.02, 0.5)
    a.relax()


def _circle(a: _Actor) -> None:
    """Drawing in the air: loops, or straight lines from corner to corner."""
    centre = a.rng.normal((1.0, 0.3, 0.4, 0.9, 0.8), 0.25)
    a.arm(centre, 0.0)
    if a.rng.random() < 0.6:
        sizes = a.rng.uniform(0.2, 0.55) * a.rng.normal((1.0, 1.0, -0.6, 0.5, 0.4), 0.25)
        lags = a.rng.choice([-1.0, 1.0]) * a.rng.normal((0.0, 1.57, 1.57, 0.0, 1.0), 0.35)
        a.repeat(a.rng.uniform(0.5, 1.3), int(a.rng.integers(1, 4)), sizes, lags)
    else:
        for _ in range(a.rng.integers(2, 5)):
            a.arm(centre, 0.42, 0.65 * a.pace())
    a.relax()


def _knock(a: _Actor) -> None:
    a.arm((0.7, 0.25, 0.2, 1.7, 0.8), 0.25)
    sizes = a.rng.normal((0.04, 0.0, 0.05, -0.17, 0.0), 0.04) * (0.5 + a.vigour)
    a.repeat(a.rng.uniform(2.0, 5.0), int(a.rng.integers(2, 6)), sizes, np.zeros(5), a.rng.uniform(0.5, 4.0))
    a.relax()


def _sit(a: _Actor) -> None:
    """Sitting down, squatting or lunging, and getting up. The forearm comes level, as if to rest on the thigh."""
    columns = [*LEGS, *ARM]
    depth = a.rng.uniform(0.65, 1.15)
    arm = a.rng.normal((0.25, 0.0, 0.0, 1.0, 0.0), (0.1, 0.08, 0.1, 0.12, 0.35))
    for change in (depth * np.concatenate([pose.SITTING, arm]), 0.0):
        seconds, start_s = 1.25 * a.pace(), a.now_s
        lean = a.rng.uniform(0.0, 0.35)
        a.go([pose.LEAN], [lean], 0.55 * seconds)
        a.go([pose.LEAN], [0.0], 0.55 * seconds)
        a.now_s = start_s
        a.footfall(a.rng.uniform(0.0, 0.6), start_s + seconds * a.rng.uniform(0.1, 0.9))
        a.go(columns, a.home[columns] + change, seconds, a.rng.uniform(0.75, 1.2))
        a.wait(0.05, 2.5)


def _march(a: _Actor) -> None:
    """Marching or running on the spot: the hanging forearm comes up and drops again with the knee."""
    running = a.rng.random() < 0.5
    stride_s = a.rng.uniform(0.5, 0.85) if running else a.rng.uniform(0.85, 1.35)
    lifted = a.rng.uniform(0.85, 1.15) if running else a.rng.uniform(0.55, 0.85)
    size = a.rng.uniform(0.35, 1.0) * min(1.0, stride_s + 0.15)
    sizes = size * np.concatenate([a.rng.normal((0.12, 0, 0, 0.9, 0), (0.12, 0.08, 0.15, 0.1, 0.45)), (1.0, 1.6)])
    hop_m, blow_g = a.rng.uniform(0.0, 0.06 if running else 0.035), a.rng.uniform(0.2, 1.2) / stride_s**2
    for _ in range(a.rng.integers(3, 9)):
        seconds = lifted * stride_s * a.rng.uniform(0.92, 1.08)
        a.pulse([*ARM, pose.RIGHT_HIP, pose.RIGHT_KNEE], sizes * a.rng.normal(1.0, 0.12, 7), a.now_s, seconds)
        a.pulse([pose.LEFT_HIP, pose.LEFT_KNEE], sizes[5:], a.now_s + 0.5 * stride_s, seconds)
        for start_s, share in ((a.now_s, 1.0), (a.now_s + 0.5 * stride_s, 0.4)):
            a.pulse([pose.HOP], np.array([hop_m]), start_s + 0.2 * seconds, 0.5 * stride_s)
            a.footfall(share * blow_g, start_s + 0.9 * seconds)
        a.now_s += stride_s * a.rng.uniform(0.95, 1.05)
    a.wait(0.4, 1.5)


def _step(a: _Actor) -> None:
    """A step or a lunge away, and back. The arm hangs and is carried along."""
    columns = [pose.ACROSS, pose.AHEAD, pose.HEADING, pose.RAISE, pose.BEND, pose.LEFT_HIP, pose.LEFT_KNEE]
    away = a.rng.normal((0.0, 0.15, 0.0, 0.0, 0.1, 0.3, 0.4), (0.15, 0.2, 0.25, 0.15, 0.15, 0.15, 0.15))
    for change in (away, 0.0):
        seconds = max(0.7, a.pace())
        for share in a.rng.uniform(0.0, 1.2, 3).tolist():
            a.footfall(log_uniform(a.rng, 0.08, 0.6), a.now_s + share * seconds)
            nudge = a.rng.normal(0.0, (0.06, 0.05, 0.1, 0.1, 0.25, 0.012))
            a.pulse([*ARM, pose.HOP], nudge, a.now_s + 0.7 * share * seconds, a.rng.uniform(0.35, 0.9))
        a.go(columns, a.home[columns] + change, seconds)
        a.wait(0.1, 1.5)


def _talk(a: _Actor) -> None:
    centre = a.rng.normal((0.3, 0.2, 0.4, 1.4, 0.0), 0.25)
    for _ in range(a.rng.integers(3, 8)):
        a.arm(centre, log_uniform(a.rng, 0.06, 0.35), log_uniform(a.rng, 0.3, 1.1))
        a.wait(0.02, 0.8)
    a.relax()


GESTURES: dict[str, Callable[[_Actor], None]] = {
    "fidget": _fidget,
    "page_turn": _page_turn,
    "wave": _wave,
    "clap": _clap,
    "take_bow": _take_bow,
    "reach": _reach,
    "swing": _swing,
    "throw": _throw,
    "circle": _circle,
    "knock": _knock,
    "sit": _sit,
    "talk": _talk,
    "march": _march,
    "step": _step,
}


def _gait(motion: Array, jogging: bool, vigour: float, rng: Rng) -> None:
    """On the spot, or to and fro across the stage."""
    count = len(motion)
    time_s = np.arange(count) / RATE_HZ
    strides_hz = rng.uniform(1.2, 1.55) if jogging else rng.uniform(0.6, 1.05)
    drift = wander(rng, count, 0.5, 2)
    phase = 2.0 * np.pi * (strides_hz * time_s + rng.random()) + 0.25 * drift[:, 0]
    size = (0.4 + 0.8 * vigour) * (1.0 + 0.15 * drift[:, 1])
    swing = rng.normal((0.3, 0.0, 0.1, 0.2, 0.0), (0.08, 0.04, 0.1, 0.1, 0.2))
    lags, overtone = rng.normal(0.0, 0.5, 5), rng.uniform(0.0, 0.35)
    for arm, hip, side in ((pose.RIGHT_ARM, pose.LEFT_HIP, 0.0), (pose.LEFT_ARM, pose.RIGHT_HIP, np.pi)):
        own = phase[:, None] + side + lags
        motion[:, arm] += size[:, None] * swing * (np.sin(own) + overtone * np.sin(2.0 * own + lags[::-1]))
        motion[:, arm.start + 3] += rng.uniform(0.2, 1.5) if jogging else 0.15
        motion[:, hip] += 0.1 + 0.3 * np.sin(phase + side)
        motion[:, hip + 1] += 0.9 * (0.5 + 0.5 * np.cos(phase + side)) ** 3
    motion[:, pose.TWIST] += 0.08 * size * np.sin(phase)
    motion[:, pose.HOP] += rng.uniform(0.015, 0.04) * jogging * (1.0 + np.cos(2.0 * phase))
    footfalls = np.flatnonzero(np.diff(np.floor(phase / np.pi + 0.5)))
    motion[footfalls, pose.JOLT] += rng.uniform(0.1, 2.0 if jogging else 0.8) * rng.uniform(0.6, 1.4, len(footfalls))
    if rng.random() < 0.6:
        lap = 2.0 * np.pi * time_s / rng.uniform(6.0, 10.0)
        way = rng.choice([-1.0, 1.0])
        motion[:, pose.ACROSS] += way * rng.uniform(0.5, 0.9) * np.sin(lap)
        motion[:, pose.HEADING] -= way * 1.4 * np.tanh(2.5 * np.cos(lap))


def not_playing(passage: Passage, player: Player, margin_s: float, rng: Rng) -> Array:
    """The passage's motion, running on for `margin_s` more."""
    name, count = passage.activity, steps(passage.seconds + margin_s) + 1
    vigour = rng.random() if passage.dynamics is None else passage.dynamics
    motion = pose.at_ease(count, player, rng, standing=name in ("walk", "jog", "take_bow", "sit", "march", "step"))
    motion[:, pose.HOLDING] = passage.violin
    if name in ("ready", "raise_violin", "lower_violin"):
        held, _ = at_the_string([Passage(BOW_SET, passage.seconds)], player, margin_s, rng, rng.uniform(0.02, 0.12))
        seconds = min(passage.seconds, 2.2 - 1.2 * vigour)
        up = ease((np.arange(count) / RATE_HZ - 0.5 * (passage.seconds - seconds)) / seconds)[:, None]
        motion += (held[:count] - motion) * {"ready": 1.0, "raise_violin": up, "lower_violin": 1.0 - up}[name]
        if name == "ready" and rng.random() < 0.5:
            _Actor(motion, vigour, rng).perform(_fidget)
    elif name in ("walk", "jog"):
        _gait(motion, name == "jog", vigour, rng)
    elif name in GESTURES:
        start = motion[0, pose.RIGHT_ARM].copy()
        _Actor(motion, vigour, rng).perform(GESTURES[name])
        both_hands = name in ("clap", "sit", "take_bow") or (not passage.violin and rng.random() < 0.3)
        motion[:, pose.LEFT_ARM] += (1.0 if both_hands else 0.08) * (motion[:, pose.RIGHT_ARM] - start)
        # A held bow swings up with the forearm.
        motion[:, pose.STICK.stop - 1] += 0.8 * (motion[:, pose.RAISE] + motion[:, pose.BEND] - start[0] - start[3])
    pose.add_sway(motion, player.sway * log_uniform(rng, 0.04, 0.4 if name == "still" else 1.0), rng)
    return motion
