"""One cue while the show runs: whether its condition holds, and what it makes of a value."""

import math
from dataclasses import dataclass

from .actions import Action
from .sheet import Cue

# Of the value's usual reach: above the ripple of steady playing.
_HYSTERESIS = 0.05


@dataclass(eq=False, slots=True)
class Watch:
    cue: Cue
    action: Action
    met: bool | None = None
    """Whether its class is being played, or its threshold is passed. None is not known yet."""
    on: bool = False
    fired_s: float = -math.inf
    ends_s: float = math.inf
    sure_since_s: float | None = None
    quietly: bool = False
    _smoothed: float = 0.0
    _smoothed_s: float = 0.0

    @property
    def part(self) -> str | None:
        return self.cue.cause.part if self.cue.cause else None

    def meets(self, value: float) -> bool:
        config = self.cue.config
        if self.cue.kind != "threshold":
            return bool(value) == (self.cue.kind == "enter")
        assert self.cue.cause
        low, high = self.cue.cause.span
        mark, far = (config.above, low) if config.above is not None else (config.below or 0.0, high)
        # By default the way back lies within the value's reach, or the cue would never end.
        slack = min(_HYSTERESIS * (high - low), abs(mark - far) / 2) if config.hysteresis is None else config.hysteresis
        return (value - mark if config.above is not None else mark - value) > (-slack if self.met else 0.0)

    def amount(self, value: float) -> float:
        """From 0 to 1, through the cue's `input` and `curve`."""
        low, high = self.cue.config.input or (self.cue.cause.span if self.cue.cause else (0.0, 1.0))
        return max(0.0, min((value - low) / (high - low), 1.0)) ** self.cue.config.curve

    def smoothed(self, value: float, now_s: float) -> float:
        """It starts from the bottom of its range, so that a light does not jump when the cue begins."""
        amount, smooth_s = self.amount(value), self.cue.config.smooth_s
        if not self.on:
            self._smoothed, self._smoothed_s = 0.0, now_s
        share = -math.expm1((self._smoothed_s - now_s) / smooth_s) if smooth_s else 1.0
        self._smoothed, self._smoothed_s = self._smoothed + (amount - self._smoothed) * share, now_s
        return self._smoothed
