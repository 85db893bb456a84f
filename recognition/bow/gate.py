"""Is this bowing? Decides, as each stroke begins, whether it is sent. What it holds back is never sent later."""

import math
from dataclasses import dataclass

from .arm import ROLL_WEIGHT, Arm

# The slowest movement that counts as a stroke.
BOWING_FLOOR_DPS = 7.0
FIRST_FLOOR_DPS = 18.0
UNSEEN_FLOOR_DPS = 50.0  # just after the sensor starts, when nothing is known of what came before
UNSEEN_FOR_S = 0.5

SET_FOR_S = 0.25  # a bow rests on the string at least this long before a first stroke
LEAVES_WITHIN_S = 0.2  # and is up to speed this soon
SETTLE_S = 1.5  # from a hanging arm or a violent movement to a set bow
FIRST_COSINE = 0.75  # how nearly a first stroke must turn about the bowing axis
PAUSE_S = 0.8  # of stillness ends a phrase

LONGEST_SWEEP_DEG = 135.0  # a whole bow opens the elbow by about 100°
LONGEST_STROKE_S = 12.0


@dataclass(slots=True)
class Stroke:
    began_s: float
    from_set_bow: bool
    length_s: float = 0.0
    sweep_deg: float = 0.0
    peak_dps: float = 0.0
    on_axis: float = 0.0
    total: float = 1e-9

    @property
    def purity(self) -> float:
        """The share of the rotation's power that is about the bowing axis."""
        return self.on_axis / self.total

    @property
    def bold(self) -> bool:
        """Larger and cleaner than fidgeting. Recorded détaché and martelé sweep 25° or more, at a purity of 0.9."""
        return self.purity > 0.8 and self.sweep_deg > 12 and self.peak_dps > 50

    def echoes(self, other: "Stroke") -> bool:
        sizes = (self.length_s, other.length_s), (self.peak_dps, other.peak_dps)
        return self.purity > 0.7 and self.peak_dps > 35 and all(max(pair) < 1.6 * min(pair) for pair in sizes)


class Gate:
    def __init__(self, arm: Arm, start_s: float) -> None:
        self.open = False
        self.proven = False
        """Open, and on more evidence than the start of one stroke."""
        self._arm, self._start_s = arm, start_s
        self._stroke = self._before = Stroke(start_s, from_set_bow=True)
        self._bold_run = self._even_run = self._doubts = 0

    def floor_dps(self, time_s: float, playing: bool) -> float:
        if self.proven or playing:
            return BOWING_FLOOR_DPS
        unseen = time_s - self._start_s < UNSEEN_FOR_S and not self._bow_was_set(time_s)
        return UNSEEN_FLOOR_DPS if unseen and not self.open else FIRST_FLOOR_DPS

    def push(self, time_s: float, elapsed_s: float, turn_dps: complex, roll_dps: float, playing: bool) -> None:
        """`turn_dps` is the rotation about the bowing axis (real) and about the other axis across the forearm."""
        stroke, arm = self._stroke, self._arm
        stroke.length_s = time_s - stroke.began_s
        stroke.sweep_deg += abs(turn_dps.real) * elapsed_s
        stroke.peak_dps = max(stroke.peak_dps, abs(turn_dps.real))
        stroke.on_axis += turn_dps.real**2 * elapsed_s
        stroke.total += (abs(turn_dps) ** 2 + (ROLL_WEIGHT * roll_dps) ** 2) * elapsed_s
        paused = arm.still_s == time_s and arm.still_for_s > PAUSE_S
        hanging = arm.hanging_s == time_s and not playing
        if paused or hanging or arm.violent_s == time_s or not self._possible(stroke):
            self._shut()

    def admits(self, time_s: float, turn_dps: complex, roll_dps: float, playing: bool) -> bool:
        """A stroke begins. Judge the one that it ends, and say whether to send this one."""
        arm, ended = self._arm, self._stroke
        disturbed_s = max(arm.hanging_s, arm.violent_s)
        calm = self._possible(ended) and ended.began_s - disturbed_s > (SETTLE_S if ended.from_set_bow else 0.0)
        self._bold_run = self._bold_run + 1 if calm and ended.bold else 0
        self._even_run = self._even_run + 1 if calm and ended.echoes(self._before) else 0
        hinted = playing and self._possible(ended) and arm.violent_s < ended.began_s and ended.purity > 0.3

        unseen = time_s - self._start_s < UNSEEN_FOR_S
        set_bow = self._bow_was_set(time_s)
        if hinted or self._even_run >= 4 or self._bold_run >= (1 if ended.from_set_bow else 3):
            self.open = self.proven = True
            self._doubts = 0
        elif self.open:
            self._doubts = 0 if ended.purity > 0.7 else self._doubts + 1
            if self._doubts >= (3 if self.proven else 1):
                self._shut()
        if not self.open and time_s - disturbed_s > SETTLE_S:
            aligned = abs(turn_dps.real) > FIRST_COSINE * math.hypot(abs(turn_dps), roll_dps)
            # A stroke that was under way when the sensor started would be late.
            witnessed = unseen and time_s > self._start_s + 0.03 and ended.began_s == self._start_s
            self.open = aligned and (set_bow or witnessed)
        self._before, self._stroke = ended, Stroke(time_s, from_set_bow=set_bow or unseen)
        return self.open

    def _bow_was_set(self, time_s: float) -> bool:
        return self._arm.still_for_s >= SET_FOR_S and time_s - self._arm.still_s <= LEAVES_WITHIN_S

    def _possible(self, stroke: Stroke) -> bool:
        return stroke.sweep_deg < LONGEST_SWEEP_DEG and stroke.length_s < LONGEST_STROKE_S

    def _shut(self) -> None:
        self.open = self.proven = False
        self._doubts = 0
