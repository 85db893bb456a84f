"""Scores the bow changes that were sent: against the gyro for recorded takes, against the truth for simulated ones."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from typing import NamedTuple

import numpy as np

from downbow.recognition.strings.signals import DOWN, UP
from downbow.simulator import BowChange
from downbow.streams.samples import Floats
from downbow.streams.signals import Event

# An event belongs to the stroke that is under way, or about to be: it may lead by this much.
LEAD_S, LEAD_SHARE = 0.1, 0.25
LATE_S = 0.15
FIRST_WITHIN_S = 0.1
SIGN_OVER_S = 0.15


class Sent(NamedTuple):
    time_s: float
    down: bool


@dataclass(frozen=True)
class Tally:
    strokes: int = 0
    answered: int = 0
    """Strokes with an event within 150 ms of their start."""
    right: int = 0
    """Those whose first event has their direction."""
    extra: int = 0
    firsts: int = 0
    firsts_on_time: int = 0
    """First strokes with the right event within 100 ms."""

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


def bow_changes(events: Iterable[Event]) -> list[Sent]:
    return [Sent(e.time_s, e.signal == DOWN) for e in events if e.signal in (DOWN, UP)]


def tally(truth: Sequence[BowChange], sent: Sequence[Sent], end_s: float) -> Tally:
    """For one phrase. Events are matched to strokes by time alone, so a wrong direction cannot hide."""
    starts_s = np.array([change.time_s for change in truth])
    opens_s = (starts_s - np.minimum(LEAD_S, LEAD_SHARE * np.diff(starts_s, prepend=-np.inf))).tolist()
    sent = [each for each in sent if opens_s[0] - 0.4 <= each.time_s < end_s - 0.05]
    answers: dict[int, Sent] = {}
    for each in sent:
        index = bisect_right(opens_s, each.time_s) - 1
        if index >= 0 and each.time_s <= starts_s[index] + LATE_S:
            answers.setdefault(index, each)
    right = [index for index, each in answers.items() if each.down == truth[index].down]
    on_time = [i for i in right if truth[i].first and answers[i].time_s <= starts_s[i] + FIRST_WITHIN_S + 1e-6]
    firsts = sum(change.first for change in truth)
    return Tally(len(truth), len(answers), len(right), len(sent) - len(answers), firsts, len(on_time))


def main_axis_dps(gyro_dps: Floats) -> Floats:
    """The rotation about the axis of greatest variance, found from the whole take."""
    return gyro_dps @ np.linalg.eigh(np.cov(gyro_dps.T))[1][:, -1]


def against_gyro(time_s: Floats, gyro_dps: Floats, sent: Sequence[Sent]) -> tuple[int, Floats]:
    """How many events go against their address's usual gyro sign, and each one's error in seconds.

    The error is from the nearest zero crossing of the main axis in the same direction; positive is late.
    """
    turn_dps = main_axis_dps(gyro_dps)
    ways = np.array([1 if each.down else -1 for each in sent])
    after = [turn_dps[(time_s >= each.time_s) & (time_s <= each.time_s + SIGN_OVER_S)].sum() for each in sent]
    agreement = np.sign(after) * ways
    usual = 1 if agreement.sum() >= 0 else -1
    before = np.flatnonzero(np.diff(turn_dps > 0))
    crossings_s = time_s[before] - turn_dps[before] * np.diff(time_s)[before] / np.diff(turn_dps)[before]
    toward = np.where(turn_dps[before + 1] > 0, usual, -usual)
    errors_s = [min(each.time_s - crossings_s[toward == way], key=abs) for each, way in zip(sent, ways, strict=True)]
    return int((agreement != usual).sum()), np.array(errors_s)
