"""Bow division: when each stroke comes, how much bow it takes and how its speed rises and falls."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .curves import RATE_HZ, Array, Range, Rng, log_uniform, smooth
from .script import BOW_SET, PIZZICATO, TUNING, Passage

HAIR_M = 0.65


@dataclass(frozen=True)
class Technique:
    strokes_per_s: Range
    length_m: Range  # from pianissimo to fortissimo
    top_speed_mps: float  # the mean over a stroke; quick strokes get shorter to stay below it
    place: Range  # 0 at the frog, 1 at the tip
    arm_share: Range  # of a quick stroke; the wrist and fingers do the rest


# Tempi and bow division as they are taught. Lengths and shares give the forearm the speeds that real armbands read.
TECHNIQUES = {
    "detache": Technique((1.25, 6.0), (0.09, 0.46), 0.82, (0.42, 0.78), (0.8, 1.0)),
    "legato": Technique((0.22, 1.0), (0.3, 0.9), 0.7, (0.45, 0.55), (0.8, 1.0)),
    "sautille": Technique((7.0, 10.5), (0.012, 0.04), 0.4, (0.4, 0.55), (0.2, 0.55)),
    "spiccato": Technique((3.0, 7.0), (0.03, 0.12), 0.5, (0.22, 0.45), (0.5, 0.95)),
    "martele": Technique((0.8, 2.5), (0.1, 0.5), 0.5, (0.5, 0.78), (0.85, 1.0)),
    "tremolo": Technique((9.5, 17.0), (0.01, 0.04), 0.45, (0.55, 0.9), (0.2, 0.7)),
    TUNING: Technique((0.4, 1.0), (0.12, 0.35), 0.3, (0.6, 0.8), (0.8, 1.0)),
}
HEAVY_SPICCATO = Technique((1.9, 5.5), (0.05, 0.2), 0.6, (0.15, 0.38), (0.7, 1.0))
# Where a stroke's speed is tabulated: closely at its ends, where it changes fast.
_PHASE = 0.5 - 0.5 * np.cos(np.linspace(0.0, np.pi, 33))


@dataclass(frozen=True, slots=True)
class BowChange:
    """The moment at which the bow begins to move the other way, or sets off."""

    time_s: float
    down: bool
    first: bool  # no stroke came directly before it


@dataclass(frozen=True)
class Phrase:
    """One passage's strokes, an array entry for each. The bow may stop before the next stroke starts."""

    passage: Passage
    dynamics: float
    arm_share: float
    start_s: Array
    seconds: Array
    moving_s: Array
    travel_m: Array  # positive for a down bow
    end_m: Array  # from the frog to the string
    shape: Array  # (strokes, phases): speed, with a mean of 1


def plan(
    passages: Sequence[Passage], start_s: float, usable_m: float, heavy: bool, rng: Rng
) -> tuple[float, list[Phrase]]:
    """Where on the hair the bow starts, and the strokes that follow on from each other from there."""
    phrases: list[Phrase] = []
    opening_m, place_m, sign = usable_m * rng.uniform(0.1, 0.8), None, 1.0
    for passage in passages:
        if passage.activity not in (BOW_SET, PIZZICATO):
            technique = HEAVY_SPICCATO if heavy and passage.activity == "spiccato" else TECHNIQUES[passage.activity]
            phrase = _phrase(passage, technique, start_s, place_m, sign, usable_m, rng)
            if not phrases:
                opening_m = float(phrase.end_m[0] - phrase.travel_m[0])
            phrases.append(phrase)
            place_m, sign = float(phrase.end_m[-1]), -float(np.sign(phrase.travel_m[-1]))
        start_s += passage.seconds
    return opening_m, phrases


def _phrase(
    passage: Passage,
    technique: Technique,
    start_s: float,
    place_m: float | None,
    sign: float,
    usable_m: float,
    rng: Rng,
) -> Phrase:
    name = passage.activity
    tempo = passage.strokes_per_s or log_uniform(rng, *technique.strokes_per_s)
    dynamics = rng.random() if passage.dynamics is None else passage.dynamics
    soft_m, loud_m = technique.length_m
    loud_m = min(loud_m, technique.top_speed_mps / tempo)
    soft_m = min(soft_m, 0.5 * loud_m)
    length_m = min(soft_m + (loud_m - soft_m) * dynamics, 0.94 * usable_m)
    margin_m = 0.5 * length_m + 0.03 * usable_m
    centre_m = min(max(usable_m * rng.uniform(*technique.place), margin_m), usable_m - margin_m)
    if place_m is None:
        place_m = centre_m - 0.5 * length_m
    place = place_m

    # A long first stroke that finds little bow left is over sooner.
    room_m = usable_m - place if sign > 0 else place
    first = min(1.0, max(0.3, room_m / length_m))
    count = max(1, round(passage.seconds * tempo + 1.0 - first))
    beats = np.exp(rng.normal(0.0, rng.uniform(0.015, 0.13 if name == "tremolo" else 0.07), count))
    beats[0] *= first
    beats *= 1.0 + rng.normal(0.0, 0.07 if name == "tremolo" else 0.03) * (-1.0) ** np.arange(count)
    seconds = beats * (passage.seconds / beats.sum())
    starts_s = np.cumsum(seconds) - seconds

    swell = rng.uniform(0.0, 0.3) * np.sin(starts_s * rng.uniform(0.4, 2.0) + rng.uniform(0.0, 2.0 * np.pi))
    lengths_m = (
        length_m
        * np.exp(rng.normal(0.0, 0.16 if name == "tremolo" else 0.07, count) + swell)
        * np.minimum(1.0, seconds * tempo * 1.1)
    )
    ends_m = np.empty(count)
    for index, wanted_m in enumerate(lengths_m.tolist()):
        # Players work their way to the right part of the bow by making the strokes towards it a little longer.
        ideal_m = sign * (centre_m - place) + 0.5 * wanted_m
        room_m = usable_m - place if sign > 0 else place
        place += sign * min(max(ideal_m, 0.7 * wanted_m), 1.3 * wanted_m, 0.97 * room_m)
        ends_m[index], sign = place, -sign

    moving_s = seconds
    if name == "martele":
        moving_s = np.minimum(seconds * rng.uniform(0.45, 0.86), rng.uniform(0.42, 0.75)) * rng.uniform(0.9, 1.1, count)
    travel_m = np.diff(ends_m, prepend=place_m)
    shape = _shapes(name, moving_s, travel_m > 0, rng)
    arm_share = rng.uniform(*technique.arm_share)
    return Phrase(passage, dynamics, arm_share, start_s + starts_s, seconds, moving_s, travel_m, ends_m, shape)


def _shapes(name: str, moving_s: Array, down: np.ndarray, rng: Rng) -> Array:
    def habit(mean: float, spread: float) -> Array:
        """(strokes, 1): a player's down bows are alike, and differ from the up bows."""
        down_bows, up_bows = rng.normal(mean, spread, 2)
        return (np.where(down, down_bows, up_bows) + rng.normal(0.0, 0.4 * spread, len(down)))[:, None]

    if name == "martele":
        # A bite, then a longer run-out.
        attack, release = rng.uniform(1.1, 1.9), rng.uniform(1.3, 3.0)
        shape = _PHASE ** (attack * np.exp(habit(0.0, 0.1))) * (1.0 - _PHASE) ** (release * np.exp(habit(0.0, 0.15)))
    else:
        # An even sound needs an even speed, so the turn is quick; short strokes are all turn, and so nearly sines.
        turn_s = log_uniform(rng, 0.03, 0.11) * (1.2 if name == "legato" else 1.0)
        time_s = moving_s[:, None] * _PHASE
        shape = np.tanh(time_s / (turn_s * np.exp(habit(0.0, 0.15))))
        shape *= np.tanh(time_s[:, ::-1] / (turn_s * np.exp(habit(0.0, 0.15))))
        shape *= np.exp(habit(0.03, 0.14) * (2.0 * _PHASE - 1.0) + habit(0.0, 0.07) * np.cos(2.0 * np.pi * _PHASE))
        if name == "tremolo":
            # A shaken wrist snaps one way and swings back.
            shape *= np.exp(habit(0.0, 0.6) * (2.0 * _PHASE - 1.0))
        # Many players hurry the bow just before they turn it.
        shape *= 1.0 + np.abs(habit(0.0, 0.45 if name == "legato" else 0.25)) * np.exp(
            -(((time_s[:, ::-1] - 0.1) / 0.1) ** 2)
        )
    return shape / np.asarray(np.trapezoid(shape, _PHASE))[:, None]


def bow_place(opening_m: float, phrases: Sequence[Phrase], count: int) -> Array:
    """The distance from the frog to the string at each time step."""
    if not phrases:
        return np.full(count, opening_m)
    time_s = np.arange(count) / RATE_HZ
    knots_s = np.concatenate([(p.start_s[:, None] + p.moving_s[:, None] * _PHASE).ravel() for p in phrases])
    speeds = np.concatenate([(p.shape * (p.travel_m / p.moving_s)[:, None]).ravel() for p in phrases])
    speed = np.interp(time_s, knots_s, speeds)
    place_m = opening_m + (np.cumsum(speed) - 0.5 * speed) / RATE_HZ
    # Summing samples of the speed drifts; over an hour it would run off the bow.
    ends_s = np.concatenate([p.start_s + p.moving_s for p in phrases])
    drift_m = np.interp(ends_s, time_s, place_m) - np.concatenate([p.end_m for p in phrases])
    return place_m - smooth(np.interp(time_s, ends_s, drift_m), 0.4)


def bow_changes(phrases: Sequence[Phrase], offset_s: float) -> list[BowChange]:
    changes, stopped_s = [], -1.0
    for phrase in phrases:
        for index, (start_s, travel_m) in enumerate(zip(phrase.start_s.tolist(), phrase.travel_m, strict=True)):
            changes.append(BowChange(start_s + offset_s, bool(travel_m > 0), index == 0 and start_s > stopped_s + 0.1))
        stopped_s = float(phrase.start_s[-1] + phrase.seconds[-1])
    return changes
