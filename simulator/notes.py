"""What the left hand does: a pitch for each stroke and pluck, and more of them under a slur."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from . import pose
from .curves import RATE_HZ, Array, Rng, ease, log_uniform, steps
from .instruments import BUILDS
from .player import Player
from .script import PIZZICATO, TUNING, Passage
from .strokes import BowChange

MAJOR_SCALE = (0, 2, 4, 5, 7, 9, 11)
# How likely a note is to repeat the one before. Quick strokes often do.
REPEATS = {"tremolo": (0.8, 0.97), "sautille": (0.3, 0.8), "spiccato": (0.0, 0.9), "legato": (0.0, 0.0)}
BOUNCING = ("spiccato", "sautille")


@dataclass(frozen=True, slots=True)
class Note:
    time_s: float  # when it begins to sound
    end_s: float  # when the player leaves it; it may die away before, or ring on after
    pitch: float  # MIDI
    activity: str
    string: int
    slurred: bool = False  # it begins within a stroke
    vibrato: float = 0.0  # semitones to each side
    vibrato_hz: float = 6.0
    slide: float = 0.0  # it starts this many semitones from its pitch
    slide_s: float = 0.03

    def pitch_after(self, since_s: Array) -> Array:
        vibrato = self.vibrato * ease(since_s / 0.25) * np.sin(2.0 * np.pi * self.vibrato_hz * since_s)
        return self.pitch + vibrato + self.slide * (1.0 - ease(since_s / self.slide_s))


def compose(
    script: Sequence[Passage], changes: Sequence[BowChange], motion: Array, start_s: float, player: Player, rng: Rng
) -> list[Note]:
    strings = np.add(BUILDS[player.instrument].open_strings, rng.normal(0.05, 0.08))
    strokes_s = np.array([change.time_s for change in changes]) - start_s
    notes: list[Note] = []
    begin_s = 0.0
    for passage in script:
        end_s = begin_s + passage.seconds
        # Bow changes are on the motion's grid, and a passage's edges may be half a step off it.
        own_s = strokes_s[slice(*np.searchsorted(strokes_s, (begin_s - 0.011, end_s - 0.011)))]
        if passage.activity == TUNING:
            notes += _open_fifths(start_s + np.append(own_s, end_s), strings, rng)
        elif passage.label == passage.activity:
            onsets = _onsets(passage.activity, own_s, begin_s, end_s, motion, rng)
            notes += _melody(passage.activity, onsets, end_s, motion, start_s, strings, rng)
        begin_s = end_s
    return notes


def _onsets(
    activity: str, strokes_s: Array, begin_s: float, end_s: float, motion: Array, rng: Rng
) -> list[tuple[float, bool]]:
    """When each note begins, from the start of the motion, and whether it is slurred."""
    if activity == PIZZICATO:
        plucks = steps(begin_s) + np.flatnonzero(motion[steps(begin_s) : steps(end_s), pose.PLUCK])
        return [(step / RATE_HZ, False) for step in plucks.tolist()]
    onsets, per_s = [], log_uniform(rng, 0.8, 7.0)
    for from_s, to_s in pairwise([*strokes_s.tolist(), end_s]):
        if activity in BOUNCING:  # the note waits for the hair to land
            landing = int(np.argmax(motion[steps(from_s) : steps(to_s) + 1, pose.PRESSURE] > 0.0))
            from_s = max(from_s, (steps(from_s) + landing - 0.5) / RATE_HZ)
        count = max(1, round((to_s - from_s) * per_s)) if activity == "legato" else 1
        beats = rng.choice([1.0, 1.0, 1.0, 2.0], count)
        shares = ((np.cumsum(beats) - beats) / beats.sum()).tolist()
        onsets += [(from_s + share * (to_s - from_s), share > 0.0) for share in shares]
    return onsets


def _melody(
    activity: str,
    onsets: Sequence[tuple[float, bool]],
    end_s: float,
    motion: Array,
    start_s: float,
    strings: Array,
    rng: Rng,
) -> list[Note]:
    """Steps and small leaps in one key, on whichever string the bow is."""
    key, position = int(rng.integers(12)), int(rng.choice([0, 0, 0, 2, 4, 7]))
    repeats = rng.uniform(*REPEATS.get(activity, (0.0, 0.4)))
    vibrato, vibrato_hz = rng.uniform(0.08, 0.4) * (rng.random() < 0.85), rng.uniform(5.0, 7.0)
    notes: list[Note] = []
    string, stop = int(rng.integers(4)), position + 3
    for (time_s, slurred), (next_s, _) in pairwise([*onsets, (end_s, False)]):
        string_before, stop_before = string, stop
        if activity != PIZZICATO:
            string = int(np.clip(np.round(motion[steps(0.5 * (time_s + next_s)), pose.STRING]), 0, 3))
        elif rng.random() < 0.3:
            string = int(np.clip(string + rng.choice([-1, 1]), 0, 3))
        if not notes or string != string_before or rng.random() >= repeats:
            reach = np.arange(position, position + (13 if string == 3 else 8))
            pitches = np.round(strings[string]) + reach
            fresh = pitches != np.round(strings[string_before]) + stop_before
            stops = reach[np.isin((pitches - key) % 12, MAJOR_SCALE) & fresh]
            nearness = 1.0 / (1.0 + np.abs(stops - stop_before))
            stop = int(rng.choice(stops, p=nearness / nearness.sum()))
        fingered, shifting = stop > 0, slurred and string == string_before and rng.random() < 0.15
        notes.append(
            Note(
                start_s + time_s,
                start_s + next_s,
                float(strings[string] + stop + fingered * rng.normal(0.0, 0.05)),
                activity,
                string,
                slurred,
                fingered * vibrato * rng.uniform(0.6, 1.2) * (0.3 if activity == PIZZICATO else 1.0),
                vibrato_hz * rng.uniform(0.93, 1.07),
                float(stop_before - stop) if shifting else fingered * rng.normal(0.0, 0.12),
                rng.uniform(0.03, 0.09),
            )
        )
    return notes


def _open_fifths(strokes_s: Array, strings: Array, rng: Rng) -> list[Note]:
    """Two open strings at a time, while a peg brings the lower one up to pitch."""
    notes, lower = [], int(rng.integers(3))
    for from_s, to_s in pairwise(strokes_s.tolist()):
        flat = -rng.uniform(0.0, 0.8) * (rng.random() < 0.5)
        notes.append(Note(from_s, to_s, float(strings[lower]), TUNING, lower, slide=flat, slide_s=to_s - from_s))
        notes.append(Note(from_s, to_s, float(strings[lower + 1]), TUNING, lower + 1))
        lower = (lower - int(rng.random() < 0.35)) % 3
    return notes
