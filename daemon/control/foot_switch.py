"""Turns the values that a pedal sends into presses and releases. It reads no clock."""

import math

FULL = 127
# MIDI's rule for a switch on a controller.
_PRESSED_FROM = 64
# A continuous pedal wobbles by a few steps under a foot. It must move this far to count as moving the other way.
_TRAVEL = 20
# Contacts bounce for up to about 20 ms. In a quick double press, the foot is off for 50 ms or more.
BOUNCE_S = 0.04
# No foot presses twice in this time.
SHORTEST_PRESS_S = 0.08


class FootSwitch:
    """Gives True for a press, at once, and False for a release, when the contact has stopped bouncing."""

    def __init__(self) -> None:
        self._contact = self._pressed = self._only_full = False
        self._furthest = 0
        self._settled_s = -math.inf

    @property
    def releasing(self) -> bool:
        """Whether `settle` has a release to give, now or soon."""
        return self._pressed and not self._contact

    def move(self, value: int, now_s: float) -> list[bool]:
        changes = self.settle(now_s)
        self._furthest = max(self._furthest, value) if self._contact else min(self._furthest, value)
        self._only_full = self._only_full and value == FULL
        if (value >= _PRESSED_FROM) != self._contact and abs(value - self._furthest) >= _TRAVEL:
            self._contact, self._furthest, self._only_full = not self._contact, value, value == FULL
            press = not self._pressed
        elif self._only_full:  # Program changes, and some switches, send the same at each press and nothing between.
            press = now_s >= self._settled_s
        else:
            return changes
        self._pressed = True
        self._settled_s = max(self._settled_s, now_s + (SHORTEST_PRESS_S if press else BOUNCE_S))
        return [*changes, True] if press else changes

    def settle(self, now_s: float) -> list[bool]:
        if not self.releasing or now_s < self._settled_s:
            return []
        self._pressed = False
        return [False]
