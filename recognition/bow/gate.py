"""Is this bowing? Decides, as each stroke begins, whether it is sent. What it holds back is never sent later."""

from dataclasses import dataclass

from .arm import ROLL_WEIGHT, Arm

# The slowest turn of the forearm that counts as a stroke.
BOWING_FLOOR_DPS = 6.0
IDLE_FLOOR_DPS = 15.0
UNSEEN_FLOOR_DPS = 50.0  # just after the sensor starts, when nothing is known of what came before
UNSEEN_FOR_S = 0.5

EVEN_RUN = 10  # bold strokes in even rhythm that open the gate unaided; a wave is over sooner
DOUBT_S = 0.8  # small strokes are sent for this long, by when the networks should have recognised them
PAUSE_S = 0.8  # of stillness ends a phrase
LONGEST_SWEEP_DEG = 150.0  # a whole bow turns the forearm by about 100°


@dataclass(slots=True)
class Stroke:
    began_s: float
    from_rest: bool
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
    def possible(self) -> bool:
        return self.sweep_deg < LONGEST_SWEEP_DEG

    @property
    def bold(self) -> bool:
        """Larger and cleaner than fidgeting. Recorded détaché and martelé sweep 25° or more, at a purity of 0.9."""
        return self.purity > 0.8 and self.sweep_deg > 12 and self.peak_dps > 50

    def echoes(self, other: "Stroke") -> bool:
        sizes = (self.length_s, other.length_s), (self.peak_dps, other.peak_dps)
        return all(max(pair) < 1.6 * min(pair) for pair in sizes)


class Gate:
    """`turn_dps` is the rotation about the bowing axis (real) and about the other axis across the forearm."""

    def __init__(self, arm: Arm, start_s: float) -> None:
        self.open = False
        self.proven = False
        """Open, and on more evidence than the start of one stroke."""
        self._arm, self._start_s = arm, start_s
        self._stroke = self._before = Stroke(start_s, from_rest=False)
        self._even_run = self._doubts = 0
        self._believed_s = start_s

    def floor_dps(self, time_s: float, playing: bool) -> float:
        if self.open or playing:
            return BOWING_FLOOR_DPS
        return UNSEEN_FLOOR_DPS if time_s - self._start_s < UNSEEN_FOR_S else IDLE_FLOOR_DPS

    def push(
        self, time_s: float, elapsed_s: float, turn_dps: complex, roll_dps: float, still_for_s: float, playing: bool
    ) -> None:
        stroke, arm = self._stroke, self._arm
        stroke.length_s = time_s - stroke.began_s
        stroke.sweep_deg += abs(turn_dps.real) * elapsed_s
        stroke.peak_dps = max(stroke.peak_dps, abs(turn_dps.real))
        stroke.on_axis += turn_dps.real**2 * elapsed_s
        stroke.total += (abs(turn_dps) ** 2 + (ROLL_WEIGHT * roll_dps) ** 2) * elapsed_s
        idle = not playing and (still_for_s > PAUSE_S or arm.plumb_s == time_s)
        if idle or arm.violent_s == time_s or not stroke.possible:
            self._shut()

    def set_off(self, time_s: float) -> None:
        """A first stroke begins."""
        self.open, self._believed_s, self._stroke = True, time_s, Stroke(time_s, from_rest=True)

    def admits(self, time_s: float, turn_dps: complex, roll_dps: float, playing: bool) -> bool:
        """A stroke begins. Judge the one that it ends, and say whether to send this one."""
        arm, ended = self._arm, self._stroke
        bold = ended.bold and ended.possible and arm.settled(ended.began_s)
        self._even_run = self._even_run + 1 if bold and ended.echoes(self._before) else 0
        hinted = playing and ended.possible and arm.violent_s < ended.began_s and ended.purity > 0.2

        unseen = time_s - self._start_s < UNSEEN_FOR_S and arm.level and arm.settled(time_s)
        if hinted or self._even_run >= EVEN_RUN or (bold and ended.from_rest):
            self.open = self.proven = True
            self._doubts = 0
        elif self.open:
            self._doubts = 0 if ended.bold else self._doubts + 1
            if self._doubts >= 2 and time_s - self._believed_s > DOUBT_S:
                self._shut()
        elif unseen and ended.began_s == self._start_s and 0 < ended.peak_dps < abs(turn_dps):
            # The sensor started as the stroke did. One that was under way already would be late.
            self.open = abs(turn_dps.real) > abs(complex(turn_dps.imag, roll_dps))
        if not self._doubts:
            self._believed_s = time_s
        self._before, self._stroke = ended, Stroke(time_s, from_rest=unseen)
        return self.open

    def _shut(self) -> None:
        self.open = self.proven = False
        self._doubts = 0
