"""Improvises the notes of a passage: one hand plays the technique's figure, and the other may accompany it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count, cycle

import numpy as np

from ..curves import Rng, log_uniform
from .pianist import Pianist
from .script import Passage

MODES = ((0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 11), (0, 2, 3, 5, 7, 8, 10), tuple(range(12)))
HARMONIES = ((0, 4, 7), (0, 3, 7), (0, 4, 7), (0, 3, 7), (0, 4, 7, 10), (0, 3, 6, 9))
NOTES_PER_S = {"scale": (3, 15), "arpeggio": (3, 14), "chord": (1, 7), "staccato": (2.5, 7), "rotation": (4, 14)}
PEDALLED = {"scale": 0.25, "arpeggio": 0.6, "chord": 0.55, "staccato": 0.0, "rotation": 0.45}
LOWEST, HIGHEST = 28, 101

Strike = list[tuple[int, int]]
"""The pitch and finger of each key that goes down together. Fingers count from 0, the thumb."""


@dataclass(frozen=True, slots=True)
class Note:
    start_s: float
    release_s: float
    """When the key comes up."""
    end_s: float
    """When the damper falls, which the pedal delays."""
    pitch: int
    """As in MIDI, where middle C is 60."""
    velocity: float
    finger: int
    followed: bool
    """Whether the hand in the picture plays it."""


def _keys(rng: Rng, kinds: tuple[tuple[int, ...], ...]) -> list[int]:
    degrees, root = kinds[rng.integers(len(kinds))], rng.integers(12)
    return [pitch for pitch in range(LOWEST, HIGHEST + 1) if (pitch - root) % 12 in degrees]


def _nearest(keys: list[int], pitch: float) -> int:
    return int(np.abs(np.array(keys) - pitch).argmin())


def _runs(rng: Rng, centre: int, kinds: tuple[tuple[int, ...], ...], fingering: tuple[int, ...]) -> Iterator[Strike]:
    """Up and down neighbouring keys of a scale or a harmony."""
    keys, pitch, way, turn = _keys(rng, kinds), centre + int(rng.integers(-8, 9)), int(rng.choice([-1, 1])), 0
    longest, only_one_way = int(rng.integers(5, 22)), rng.random() < 0.25
    while True:
        if rng.random() < 0.3:
            keys = _keys(rng, kinds)
        index = _nearest(keys, pitch)
        for _ in range(rng.integers(3, longest)):
            if not (0 <= index + way < len(keys) and way * (keys[index + way] - centre) < 19):
                break
            index, turn = index + way, turn + way
            yield [(pitch := keys[index], fingering[turn % len(fingering)])]
        if only_one_way:
            pitch = centre - way * int(rng.integers(0, 14))
        else:
            way = -way


def _scale(rng: Rng, centre: int) -> Iterator[Strike]:
    return _runs(rng, centre, MODES, (0, 1, 2, 0, 1, 2, 3))


def _arpeggio(rng: Rng, centre: int) -> Iterator[Strike]:
    return _runs(rng, centre, HARMONIES, (0, 1, 3))


def _chord(rng: Rng, centre: int) -> Iterator[Strike]:
    keys, size, pitch, change = _keys(rng, HARMONIES), int(rng.integers(3, 5)), centre, rng.uniform(0.2, 1.0)
    while True:
        if rng.random() < change:
            keys, pitch = _keys(rng, HARMONIES), round(centre + 0.6 * (pitch - centre) + rng.normal(0, 3))
        index = min(_nearest(keys, pitch - 4), len(keys) - size)
        yield list(zip(keys[index : index + size], (0, 2, 4) if size == 3 else (0, 1, 2, 4), strict=True))


def _staccato(rng: Rng, centre: int) -> Iterator[Strike]:
    keys, leap, doubling = _keys(rng, MODES[:3]), rng.uniform(0.8, 3.5), int(rng.choice([0, 0, 0, 0, 2, 5, 7]))
    middle = index = _nearest(keys, centre)
    while True:
        index = int(np.clip(index + round(rng.normal(0.15 * (middle - index), leap)), 7, len(keys) - 1))
        yield [(keys[index], 1 + index % 3), *([(keys[index - doubling], 0)] if doubling else [])]


def _rotation(rng: Rng, centre: int) -> Iterator[Strike]:
    keys, span, wander = _keys(rng, MODES[:3]), int(rng.choice([2, 2, 3, 4, 5, 5, 7, 7])), rng.choice([0.1, 0.3, 0.9])
    low, moving = _nearest(keys, centre - 5), rng.choice(["both", "lower", "upper"])
    middle = low
    while True:
        if rng.random() < wander:
            step = 1 if rng.normal(middle - low, 3) > 0 else -1
            if moving == "upper":
                span = int(np.clip(span + rng.choice([-1, 1]), 2, 8))
            else:
                low, span = low + step, span if moving == "both" else int(np.clip(span - step, 2, 8))
        low = int(np.clip(low, 0, len(keys) - 1 - span))
        yield [(keys[low], 0)]
        yield [(keys[low + span], 4)]


FIGURES: dict[str, Callable[[Rng, int], Iterator[Strike]]] = {
    "scale": _scale,
    "arpeggio": _arpeggio,
    "chord": _chord,
    "staccato": _staccato,
    "rotation": _rotation,
}


def compose(passage: Passage, start_s: float, pianist: Pianist, right: bool, rng: Rng) -> list[Note]:
    """`right` says which hand is followed. Now and then the figure is in the other one."""
    technique, end_s = passage.activity, start_s + passage.seconds
    if technique not in FIGURES:
        return []
    period_s = 1 / (passage.notes_per_s or log_uniform(rng, *NOTES_PER_S[technique]))
    dynamics = rng.uniform(0.1, 1.0) if passage.dynamics is None else passage.dynamics
    leads = rng.random() < 0.93
    upper = right == leads
    centre = int(rng.integers(62, 86) if upper else rng.integers(42, 62))
    if rng.random() < 0.2:  # the ends of the keyboard
        centre = int(rng.integers(84, 94) if upper and rng.random() < 0.5 else rng.integers(36, 48) + 14 * upper)
    # The share of the time to the next note for which a key stays down.
    held = rng.uniform(*{"staccato": (0.15, 0.42), "chord": (0.3, 0.95)}.get(technique, (0.7, 1.35)))
    varied = technique in ("chord", "staccato") and rng.random() < 0.4
    rhythm = cycle(rng.choice([0.6, 1.0, 1.0, 1.5], 4).tolist() if varied else [1.0])
    swell, other = rng.uniform(0, 2 * np.pi), _accompanist(technique, upper, period_s, rng)

    balance = rng.normal(0, 0.06)  # one side of the hand is brought out
    notes: list[Note] = []
    time_s = start_s + rng.uniform(0.0, 0.04)
    for number, strike in zip(count(), FIGURES[technique](rng, centre)):
        if time_s > end_s - 0.08:
            break
        gap_s = period_s * next(rhythm) * (1 + 0.08 * np.sin(swell + 1.3 * time_s))
        loudness = 0.25 + 0.6 * dynamics + 0.08 * np.sin(2 * swell + 2.1 * time_s)
        keys = [(pitch, finger if upper else 4 - finger, leads, 1.0) for pitch, finger in strike]
        keys += [(pitch, finger, not leads, beats) for pitch, finger, beats in other(number, strike)]
        for pitch, finger, followed, beats in keys:
            down_s = max(time_s + rng.normal(0, 0.007 * pianist.unevenness), start_s)
            up_s = min(down_s + max(0.035, beats * gap_s * held * rng.lognormal(0, 0.1)), end_s + 0.02)
            voicing = (1.0 if followed == leads else 0.85) * (1 + balance * (finger - 2))
            velocity = loudness * voicing + rng.normal(0, 0.05 * pianist.unevenness)
            if LOWEST <= pitch <= HIGHEST:
                notes.append(Note(down_s, up_s, up_s, pitch, min(max(velocity, 0.1), 1.0), finger, followed))
        time_s += gap_s
    if rng.random() < PEDALLED[technique]:
        bar_s = rng.uniform(0.3, 0.8 if technique == "scale" else 1.6)
        lifts_s = [start_s + bar_s * np.ceil((note.release_s - start_s) / bar_s) for note in notes]
        notes = [replace(x, end_s=max(x.release_s, min(at, end_s))) for x, at in zip(notes, lifts_s, strict=True)]
    return notes


def _accompanist(
    technique: str, below: bool, period_s: float, rng: Rng
) -> Callable[[int, Strike], list[tuple[int, int, float]]]:
    """What the other hand adds to each strike: pitch, finger, and length in strikes."""
    style, way = rng.choice(["none", "doubling", "notes", "chords"], p=[0.25, 0.2, 0.35, 0.2]), -1 if below else 1
    shift, keys = way * int(rng.choice([12, 12, 24])), _keys(rng, HARMONIES)
    detached = technique in ("chord", "staccato")
    every = int(rng.integers(1, 3)) if detached else max(2, round(rng.uniform(0.25, 1.0) / period_s))
    size = 1 if style == "notes" or technique == "staccato" else int(rng.integers(2, 4))
    every = max(every, 4) if size > 1 and not detached else every

    def add(number: int, strike: Strike) -> list[tuple[int, int, float]]:
        if style == "doubling":
            return [(pitch + shift, 4 - finger, 1.0) for pitch, finger in strike]
        if style == "none" or number % every:
            return []
        index = _nearest(keys, strike[0][0] + way * rng.uniform(12, 26))
        return [(key, 2 * n, 1.0 if detached else 0.8 * every) for n, key in enumerate(keys[index : index + size])]

    return add
