"""Finds where strokes begin in the armband's signed speed.

Flowing strokes pass through zero at full deceleration, so their reversal is announced as it happens, from the slope.
Detached strokes slow down in the same way and then stop, so there the next stroke has to be seen to start.
"""

import math
from collections import deque
from statistics import median

from .smoothing import share

SLOPE_SPAN_S = 0.03  # two steps at 50 Hz
SHORTEST_STROKE_S = 0.03  # the fastest tremolo, 17 strokes a second, can seem to turn within two samples
LEVEL_MEMORY_S = 2.5
OVERDUE_MEMORY_S = 0.4
ATTACK_S = 0.1  # about how long a stroke takes to reach its speed

# Shares of the recent top speed. The rebound after a recorded martelé stroke reaches about 0.15.
START_SHARE = 0.25
CARRY_SHARE = 0.18
# A stroke that cuts the one before it to under this share of the usual length must be that much plainer.
EARLY_SHARE = 0.65
EARLY_START_SHARE = 0.5
EARLY_FLOWING_S = 0.15  # flowing strokes longer than this may come in any rhythm
SIDEWAYS_TIMES = 1.2  # a string crossing moves the arm more across the line of the bow than along it

CROSSING_LEAD_S = 0.004  # any more gains no accuracy on recorded détaché, and takes more stops for reversals
CARRY_LEAD_S = 0.06  # a reversal is believed if the slope would carry it well past zero within this time
START_LEAD_S = 0.02

# Strokes flow if the slow spell between them is short, outright or beside the stroke. In détaché it takes up to a
# quarter of the stroke, and in martelé a half.
FLOWING_GAP_S = 0.1
FLOWING_GAP_SHARE = 0.33
LONG_STROKE_S = 1.1  # a longer one is as likely to end the phrase as to turn, and its turn is less urgent
STOPPED_S = 0.8  # after this the next stroke may go either way; longer than the rests in slow martelé

QUICK_STROKE_S = 0.16  # tremolo and sautillé
MISSED_SHARE, MISSED_S = 0.6, 0.05


class Reversals:
    def __init__(self) -> None:
        self.direction = 0
        """+1 or -1 during a stroke, and 0 once the bow has stopped."""
        self._level = self._slope = self._speed = 0.0
        self._recent: deque[tuple[float, float]] = deque(maxlen=64)
        self._lengths_s: deque[float] = deque(maxlen=3)
        self._usual_s = self._unseen_s = 0.0
        self._began_s = self._fast_s = -math.inf
        self._under_way = self._flowing = False

    def quick(self, time_s: float) -> bool:
        return 0 < self._usual_s < QUICK_STROKE_S and time_s - self._began_s < QUICK_STROKE_S * 1.5

    def see(self, time_s: float, speed: float) -> None:
        recent = self._recent
        elapsed_s = max(time_s - recent[-1][0], 1e-6) if recent else 1e-6
        recent.append((time_s, speed))
        while len(recent) > 2 and time_s - recent[1][0] >= SLOPE_SPAN_S:
            recent.popleft()
        # Samples that arrive in a burst can be stamped almost together.
        self._slope = (speed - recent[0][1]) / max(time_s - recent[0][0], SLOPE_SPAN_S)
        self._speed, self._unseen_s = speed, elapsed_s
        if elapsed_s > MISSED_S:
            # Time in which the radio was frozen does not count as a pause between strokes.
            self._fast_s += elapsed_s - MISSED_S
        # If no stroke has been found for a while, the player may have become suddenly soft.
        overdue = time_s - self._fast_s > max(1.5 * self._usual_s, OVERDUE_MEMORY_S) and self._usual_s > 0
        kept = 1.0 - share(elapsed_s, OVERDUE_MEMORY_S if overdue else LEVEL_MEMORY_S)
        self._level = max(self._level * kept, abs(speed))

    def decide(self, time_s: float, floor: float, sideways: float = 0.0) -> int:
        """The direction of a stroke that begins now, or 0. `time_s` may be a little past the last speed seen.

        Speeds below `floor` are noise. `sideways` is how fast the arm is moving across the line of the bow.
        """
        speed, age_s = self._speed, time_s - self._began_s
        start = max(floor, START_SHARE * self._level)
        if speed * self.direction > start and (time_s == self._recent[-1][0] or not self._flowing):
            self._keep_going(time_s)
            return 0
        if min(time_s - self._fast_s, age_s) > STOPPED_S and abs(speed) < floor:
            self.direction, self._flowing = 0, False

        toward = -self.direction or (1 if speed > 0 else -1)
        along, gain = speed * toward, max(self._slope * toward, 0.0)
        if age_s < min(EARLY_SHARE * self._usual_s, EARLY_FLOWING_S if self._flowing else math.inf):
            begins = along > max(floor, EARLY_START_SHARE * self._level, SIDEWAYS_TIMES * sideways)
        elif self._flowing and self._under_way and age_s < LONG_STROKE_S:
            along += gain * (time_s - self._recent[-1][0])
            crossing = along + gain * CROSSING_LEAD_S >= 0
            begins = crossing and along + gain * CARRY_LEAD_S > max(floor, CARRY_SHARE * self._level)
        else:
            start = max(start, min(SIDEWAYS_TIMES * sideways, self._level / 2))
            begins = along > start / 2 and along + gain * START_LEAD_S > start
        if not begins or age_s < SHORTEST_STROKE_S:
            return 0
        self._begin(time_s, toward)
        if along > start:
            self._keep_going(time_s)
        # After lost readings a quick stroke is mostly over by the time that it is seen.
        missed = self.quick(time_s) and self._unseen_s > max(MISSED_SHARE * self._usual_s, MISSED_S)
        return 0 if missed else toward

    def set_off(self, time_s: float, direction: int) -> None:
        """A first stroke was found by other means. It may be of any size and length."""
        self.direction, self._level, self._flowing = 0, abs(self._speed), False
        self._begin(time_s, direction)

    def expected_speed(self) -> float:
        """For a stroke that has only just begun: between the last strokes' speed and where its attack is heading."""
        attack = abs(self._speed + self._slope * min(ATTACK_S, self._usual_s / 4 or ATTACK_S))
        return (attack + max(self._level, attack)) / 2

    def _begin(self, time_s: float, direction: int) -> None:
        if self.direction:
            self._lengths_s.append(time_s - self._began_s)
        else:
            self._lengths_s.clear()
        self._usual_s = median(self._lengths_s) if self._lengths_s else 0.0
        self.direction, self._began_s, self._under_way = direction, time_s, False

    def _keep_going(self, time_s: float) -> None:
        if not self._under_way and self._lengths_s:
            length_s = max(self._lengths_s[-1], self._usual_s)
            self._flowing = time_s - self._fast_s <= max(FLOWING_GAP_S, FLOWING_GAP_SHARE * length_s)
        self._under_way, self._fast_s = True, time_s
