"""The flash limit. A flash is a rise and a fall; a fall is always let through, so the limit never leaves a light on.

A light may rise only when its third-last fall is over a second old, which keeps both its rises and its falls to three
in any second. All the lights together may also begin to rise only three times a second, so that two lamps that take
turns make no strobe either.
"""

import math
from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

# Half of the tenth of full brightness that WCAG 2 counts, since a dimmer's curve can magnify a step.
_STEP = 0.05
_PLAIN_STEP = 0.11
# A second, with room for a DMX frame's wait and for the network.
_WINDOW_S, _REAL_WINDOW_S = 1.1, 1.05
# Lights that rise this close together are seen as one flash.
_TOGETHER_S = 0.015
_MOST_REMEMBERED = 50

_Moment = tuple[float, float]


@dataclass(slots=True)
class _Light:
    level: float = 0.0
    rising: bool = False
    extreme: float = 0.0
    peak: float = 0.0
    falls: deque[_Moment] = field(default_factory=lambda: deque(maxlen=_MOST_REMEMBERED))


class FlashLimit:
    """Works on the events' time. `real_clock` adds a check in real time, which binds in a fast replay or a stall."""

    def __init__(self, real_clock: Callable[[], float] | None = None) -> None:
        self.per_s = 3
        self._real_clock = real_clock
        self._lights: dict[Hashable, _Light] = {}
        self._rises: deque[_Moment] = deque(maxlen=_MOST_REMEMBERED)

    def allows(self, key: Hashable, now_s: float) -> bool:
        """Whether this light may be bright now."""
        light = self._light(key)
        return light.rising or self._may_rise(light, self._moment(now_s))

    def flash(self, key: Hashable, now_s: float, force: bool = False) -> bool:
        """Go to full as if by way of darkness, or else change nothing and answer False."""
        light, now = self._light(key), self._moment(now_s)
        if not (force or self._may_rise(_Light(falls=light.falls + deque([now] if light.rising else [])), now)):
            return False
        self.limit(key, 0.0, now_s)
        self.limit(key, 1.0, now_s, force=True)
        return True

    def limit(self, key: Hashable, level: float, now_s: float, force: bool = False) -> float:
        """The level, from 0 to 1, that the light may have instead."""
        light = self._light(key)
        if level > light.extreme if light.rising else level < light.extreme:
            if not light.rising and light.falls and light.peak - light.extreme < _PLAIN_STEP:
                light.falls[-1] = self._moment(now_s)  # A slow fall is dated from when it becomes plain.
            light.extreme = level
        elif abs(level - light.extreme) >= _STEP:
            now = self._moment(now_s)
            if light.rising:
                light.falls.append(now)
                light.peak = light.extreme
            elif not (force or self._may_rise(light, now)):
                return light.level
            elif not self._joins(now):
                self._rises.append(now)
            light.rising, light.extreme = not light.rising, level
        light.level = level
        return level

    def _light(self, key: Hashable) -> _Light:
        return self._lights.get(key) or self._lights.setdefault(key, _Light())

    def _moment(self, now_s: float) -> _Moment:
        return now_s, self._real_clock() if self._real_clock else math.nan

    def _joins(self, now: _Moment) -> bool:
        return bool(self._rises) and now[0] - self._rises[-1][0] <= _TOGETHER_S

    def _may_rise(self, light: _Light, now: _Moment) -> bool:
        return self._has_room(light.falls, now) and (self._joins(now) or self._has_room(self._rises, now))

    def _has_room(self, moments: deque[_Moment], now: _Moment) -> bool:
        if len(moments) < self.per_s:
            return True
        then_s, real_then_s = moments[-self.per_s]
        return now[0] - then_s >= _WINDOW_S and not now[1] - real_then_s < _REAL_WINDOW_S
