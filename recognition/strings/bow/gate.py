"""Is this bowing? Decides, as each stroke begins, whether it is sent. A blocked stroke is dropped."""

import math
from dataclasses import dataclass

from .arm import ArmPosture

# The slowest turn of the forearm that counts as a stroke.
BOWING_FLOOR_DPS = 7.0
IDLE_FLOOR_DPS = 15.0

# Of a sensor that has only just started, nothing earlier is known: a quick movement at once is taken for a first
# stroke, and a single full stroke soon after for playing.
UNSEEN_FLOOR_DPS = 50.0
UNSEEN_FOR_S, NEW_FOR_S = 0.5, 2.0
NEW_PEAK_DPS, NEW_SWEEP_DEG = 50.0, 9.0

# Half of the least that recorded détaché and martelé reach, and more than a wandering arm does.
LEAST_PEAK_DPS, LEAST_SWEEP_DEG, LEAST_PURITY = 35.0, 7.0, 0.7
ROLL_WEIGHT = 0.3  # players differ most in how much the forearm rolls
LONGEST_SWEEP_DEG = 150.0  # a whole bow turns the forearm by about 100°
ECHO_RATIO = 1.7  # a stroke is about as long as the one before it, since the bow has to come back

EVEN_RUN = 8  # bow-like strokes of like size that open the gate unaided
CLAP_S = 0.25  # shorter strokes could be clapping or waving, and are left to the networks
MOST_CREDIT = 5  # each bow-like stroke allows one later stroke that is not bow-like
DOUBT_S = 1.0  # small strokes are sent for this long, by when the networks should have recognised them
PAUSE_S = 0.8  # stillness for this long ends a phrase


@dataclass(slots=True)
class CandidateStroke:
    began_s: float
    decisive: bool
    """Whether this one stroke, if bow-like, shows that somebody is playing."""
    early: bool = False
    """Begun while the sensor was new."""
    sweep_deg: float = 0.0
    peak_dps: float = 0.0
    on_axis: float = 0.0
    total: float = 1e-9

    @property
    def purity(self) -> float:
        """The share of the rotation's power that is about the bowing axis."""
        return self.on_axis / self.total

    @property
    def possible(self) -> bool:
        return self.sweep_deg < LONGEST_SWEEP_DEG

    @property
    def bow_like(self) -> bool:
        large = self.sweep_deg > LEAST_SWEEP_DEG and self.peak_dps > LEAST_PEAK_DPS
        return large and self.possible and self.purity > LEAST_PURITY

    def echoes(self, other: "CandidateStroke") -> bool:
        return max(self.sweep_deg, other.sweep_deg) < ECHO_RATIO * min(self.sweep_deg, other.sweep_deg)


class Gate:
    """`turn_dps` is the rotation about the bowing axis (real) and about the other axis across the forearm."""

    def __init__(self, arm: ArmPosture, start_s: float) -> None:
        self.open = False
        self.proven = False
        """Open, and on more evidence than the start of one stroke."""
        self._arm, self._start_s = arm, start_s
        self._stroke = self._before = CandidateStroke(start_s, decisive=False)
        self._even_run = self._credit = 0
        self._believed_s = -math.inf

    def floor_dps(self, time_s: float, playing: bool) -> float:
        if self.open or playing:
            return BOWING_FLOOR_DPS
        return UNSEEN_FLOOR_DPS if time_s - self._start_s < UNSEEN_FOR_S else IDLE_FLOOR_DPS

    def push(
        self, time_s: float, elapsed_s: float, turn_dps: complex, roll_dps: float, still_for_s: float, playing: bool
    ) -> None:
        stroke, arm = self._stroke, self._arm
        stroke.sweep_deg += abs(turn_dps.real) * elapsed_s
        stroke.peak_dps = max(stroke.peak_dps, abs(turn_dps.real))
        stroke.on_axis += turn_dps.real**2 * elapsed_s
        stroke.total += (abs(turn_dps) ** 2 + (ROLL_WEIGHT * roll_dps) ** 2) * elapsed_s
        idle = not playing and (still_for_s > PAUSE_S or arm.plumb_s == time_s)
        if idle or arm.violent_s == time_s or not stroke.possible:
            self._shut()

    def set_off(self, time_s: float) -> None:
        """A first stroke begins."""
        self.open, self._believed_s, self._stroke = True, time_s, CandidateStroke(time_s, decisive=True)

    def admits(self, time_s: float, turn_dps: complex, roll_dps: float, playing: bool) -> bool:
        """A stroke begins. Judge the one that it ends, and say whether to send this one."""
        arm, ended, age_s = self._arm, self._stroke, time_s - self._start_s
        bow_like = ended.bow_like and (self.open or arm.settled(ended.began_s))
        even = bow_like and ended.echoes(self._before) and time_s - ended.began_s > CLAP_S
        self._even_run = self._even_run + 1 if even else 0
        hinted = playing and ended.possible and arm.violent_s < ended.began_s and ended.purity > 0.2
        new = age_s < NEW_FOR_S and arm.level and arm.settled(time_s)
        full = (new or ended.early) and ended.sweep_deg > NEW_SWEEP_DEG and ended.peak_dps > NEW_PEAK_DPS

        if hinted or self._even_run >= EVEN_RUN or (bow_like and (ended.decisive or self.proven or full)):
            self.open = self.proven = True
            self._believed_s, self._credit = time_s, min(self._credit + bow_like, MOST_CREDIT)
        elif self.open:
            self._credit -= 1
            if self._credit < 0 and time_s - self._believed_s > DOUBT_S:
                self._shut()
        elif new and age_s < UNSEEN_FOR_S and 0 < ended.peak_dps < abs(turn_dps):
            # The sensor started as the stroke did. One that was under way already would be late.
            self.open = abs(turn_dps.real) > abs(complex(turn_dps.imag, ROLL_WEIGHT * roll_dps))
            self._believed_s = time_s
        self._before, self._stroke = ended, CandidateStroke(time_s, decisive=False, early=new)
        return self.open

    def _shut(self) -> None:
        self.open = self.proven = False
        self._credit = 0
