"""Where a replay is at any real time. It reads no clock, and is never changed in place, so any thread may ask it."""

import math
from dataclasses import dataclass, replace
from typing import Self

# Further behind than this, the replay slips instead of catching up in a burst.
SLIP_S = 0.1


@dataclass(frozen=True, slots=True)
class Playhead:
    at_s: float = 0.0
    since_s: float | None = None
    """The real time at which it leaves `at_s`, which may be still to come. None is paused."""
    speed: float = 1.0
    """Infinity is as fast as the session can be read."""
    stop_s: float = math.inf

    @property
    def running(self) -> bool:
        return self.since_s is not None

    def place_s(self, now_s: float) -> float:
        if self.since_s is None or now_s <= self.since_s or self.speed == math.inf:
            return self.at_s
        return min(self.at_s + (now_s - self.since_s) * self.speed, self.stop_s)

    def wait_s(self, time_s: float, now_s: float) -> float:
        """The real time until this time in the session is due; negative if it is late."""
        return math.inf if self.since_s is None else self.since_s + (time_s - self.at_s) / self.speed - now_s

    def having_played(self, time_s: float, now_s: float) -> Self:
        if self.speed < math.inf and self.wait_s(time_s, now_s) >= -SLIP_S:
            return self
        return type(self)(max(time_s, self.at_s), now_s, self.speed, self.stop_s)

    def paused(self, now_s: float, next_s: float) -> Self:
        """It stops no later than what is to be played next, so that nothing is overdue when it goes on."""
        return replace(self, at_s=max(min(self.place_s(now_s), next_s), self.at_s), since_s=None)

    def started(self, now_s: float) -> Self:
        return self if self.running else replace(self, since_s=now_s)

    def at_speed(self, speed: float, now_s: float, next_s: float) -> Self:
        changed = replace(self.paused(now_s, next_s), speed=speed)
        return changed if self.since_s is None else changed.started(max(now_s, self.since_s))
