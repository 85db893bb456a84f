"""Finds where strokes begin in a signed speed, from either sensor.

Flowing strokes pass through zero at full deceleration, so their reversal is announced as it happens, from the slope.
Detached strokes slow down in the same way and then stop, so there the next stroke has to be seen to start.
"""

import math
from collections import deque

from .smoothing import share

SLOPE_SPAN_S = 0.03  # two steps at 50 Hz, one at 30
SHORTEST_STROKE_S = 0.045  # the fastest tremolo has about 16 strokes a second
LEVEL_MEMORY_S = 1.5

# Shares of the recent top speed. The rebound after a martelé stroke reaches about 0.15.
START_SHARE = 0.25
CARRY_SHARE = 0.12

CROSSING_LEAD_S = 0.01  # half a step at 50 Hz, which centres the timing error on zero
CARRY_LEAD_S = 0.06  # a reversal is believed if the slope would carry it well past zero within this time
START_LEAD_S = 0.02
ATTACK_S = 0.1  # about how long a stroke takes to reach its speed

# Strokes flow if the slow spell between them is short, outright or beside the stroke. In détaché it takes up to a
# quarter of the stroke, and in martelé a half.
FLOWING_GAP_S = 0.1
FLOWING_GAP_SHARE = 0.33
STOPPED_S = 0.6  # after this the next stroke may go either way; longer than martelé's rest at 60 a minute


class Reversals:
    def __init__(self) -> None:
        self.direction = 0
        """+1 or -1 during a stroke, and 0 once the bow has stopped."""
        self.level = 0.0
        """The recent top speed."""
        self.slope = 0.0
        self._recent: deque[tuple[float, float]] = deque(maxlen=64)
        self._began_s = self._fast_s = -math.inf
        self._last_length_s = math.inf
        self._under_way = self._flowing = False

    def push(self, time_s: float, speed: float, floor: float) -> int:
        """The direction of a stroke that begins now, or 0. Speeds below `floor` are noise."""
        recent = self._recent
        if recent:
            self.level *= 1.0 - share(time_s - recent[-1][0], LEVEL_MEMORY_S)
        self.level = max(self.level, abs(speed))
        recent.append((time_s, speed))
        while len(recent) > 2 and time_s - recent[1][0] >= SLOPE_SPAN_S:
            recent.popleft()
        # Samples that arrive in a burst can be stamped almost together.
        self.slope = (speed - recent[0][1]) / max(time_s - recent[0][0], SLOPE_SPAN_S)

        start = max(floor, START_SHARE * self.level)
        if speed * self.direction > start:
            self._keep_going(time_s)
            return 0
        if time_s - max(self._fast_s, self._began_s) > STOPPED_S and abs(speed) < floor:
            self.direction, self._flowing = 0, False

        toward = -self.direction or (1 if speed > 0 else -1)
        along, gain = speed * toward, self.slope * toward
        if self._flowing and self._under_way:
            crossing = along + gain * CROSSING_LEAD_S >= 0
            begins = crossing and along + max(gain, 0.0) * CARRY_LEAD_S > max(floor, CARRY_SHARE * self.level)
        else:
            begins = along > start / 2 and along + max(gain, 0.0) * START_LEAD_S > start
        if not begins or time_s - self._began_s < SHORTEST_STROKE_S:
            return 0
        self._last_length_s = time_s - self._began_s if self.direction else 0.0
        self.direction, self._began_s, self._under_way = toward, time_s, False
        if along > start:
            self._keep_going(time_s)
        return toward

    def stop(self) -> None:
        """The bow is at rest, so the next stroke may go either way and be of any size."""
        self.direction, self.level, self._flowing = 0, 0.0, False

    def expected_speed(self) -> float:
        """For a stroke that has only just begun: between the last strokes' speed and where its attack is heading."""
        attack = abs(self._recent[-1][1] + self.slope * ATTACK_S)
        return (attack + max(self.level, attack)) / 2

    def _keep_going(self, time_s: float) -> None:
        if not self._under_way:
            self._under_way = True
            self._flowing = time_s - self._fast_s <= max(FLOWING_GAP_S, FLOWING_GAP_SHARE * self._last_length_s)
        self._fast_s = time_s
