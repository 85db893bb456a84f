"""The switches, sensors and playing just now, and whether they block a cue. Each reason is worded for the cue log."""

import math
from dataclasses import dataclass, field

from ...streams.liveness import LOST_AFTER_S
from ...streams.signals import Source
from .sheet import Cue

# The core can announce rest a sample before it calls a sensor lost, and that is no reason to fire.
_SILENT_S = LOST_AFTER_S - 0.15


@dataclass
class Situation:
    now_s: float = 0.0
    switches: dict[str, bool] = field(default_factory=lambda: {"arm": False, "hold": False, "panic": False})
    values: dict[Source | None, float] = field(default_factory=dict)
    """The newest of each signal that a cue needs."""
    present: set[str] = field(default_factory=set)
    """The parts that have a sensor."""
    heard_s: dict[str, float] = field(default_factory=dict)
    """When each part last gave a sample."""

    def stopped(self) -> str | None:
        return "panic" if self.switches["panic"] else None if self.switches["arm"] else "not armed"

    def barred(self, cue: Cue) -> str | None:
        """Why the operator or a lost sensor blocks the cue, or None."""
        if (stopped := self.stopped()) or cue.cause is None:
            return stopped
        if self.switches["hold"]:
            return "on hold"
        part = cue.cause.part
        if part not in self.present or self.now_s - self.heard_s.get(part, math.inf) > _SILENT_S:
            return f"{part} has no sensor"
        return None

    def unfit(self, cue: Cue) -> str | None:
        """Why the cue is blocked, by those or by what is being played, or None."""
        if barred := self.barred(cue):
            return barred
        if cue.during and not self.values.get(cue.during.sources[0]):
            return f"not during {cue.config.during}"
        return None if self.is_sure(cue) else doubt(cue)

    def is_sure(self, cue: Cue) -> bool:
        return not cue.config.min_confidence or self.confidence(cue) >= cue.config.min_confidence

    def confidence(self, cue: Cue) -> float:
        """In the class entered, or against the class left; otherwise in the `during` class, or against rest."""
        assert cue.cause
        if cue.during and cue.kind not in ("enter", "leave"):
            return self.values.get(cue.during.probability, 0.0)
        if cue.kind == "enter":
            return self.values.get(cue.cause.probability, 0.0)
        return 1 - self.values.get(cue.cause.probability, 1.0)


def doubt(cue: Cue) -> str:
    return f"confidence under {cue.config.min_confidence:g}"
