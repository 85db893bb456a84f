"""What is played, with which posture, and what is done in between."""

from dataclasses import dataclass

from ...streams.errors import DownbowError
from ...streams.signals import REST
from ..script import SHORTEST_S

TECHNIQUES = ("scale", "arpeggio", "chord", "staccato", "rotation")
FAULTS = ("dropped_wrist", "raised_wrist", "lifted_shoulder", "forward_head", "flat_fingers")
PAUSES = ("ready", "lap", "page_turn", "gesture", "away")
LONGEST_S = 900.0  # for a whole script, whose sound is held in memory
TEMPO_LIMITS = (0.5, 20.0)


@dataclass(frozen=True)
class Passage:
    """Whatever is left as None is drawn at random. Without a fault, the posture is balanced."""

    activity: str
    seconds: float
    fault: str | None = None
    notes_per_s: float | None = None
    dynamics: float | None = None  # 0 is pianissimo, 1 fortissimo

    def __post_init__(self) -> None:
        for what, name, known in (("activity", self.activity, TECHNIQUES + PAUSES), ("fault", self.fault, FAULTS)):
            if name is not None and name not in known:
                raise DownbowError(f"The simulated pianist has no {what} {name!r}. Use one of: {', '.join(known)}.")
        limits = {"seconds": (SHORTEST_S, LONGEST_S), "notes_per_s": TEMPO_LIMITS, "dynamics": (0.0, 1.0)}
        for key, (low, high) in limits.items():
            if not low <= (low if (value := getattr(self, key)) is None else value) <= high:
                raise DownbowError(f"The {key} of {self.activity} must lie from {low:g} to {high:g}, not at {value}.")

    @property
    def label(self) -> str:
        if self.activity in PAUSES:
            return REST
        return f"{'strained' if self.fault else 'balanced'}_{self.activity}"
