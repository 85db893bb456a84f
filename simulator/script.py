"""What is played, and what is done in between."""

import math
from dataclasses import dataclass

from ..streams.errors import DownbowError
from ..streams.signals import REST

ARTICULATIONS = ("detache", "legato", "sautille", "spiccato", "martele", "tremolo")
BOW_SET = "bow_set"
PIZZICATO = "pizzicato"  # plucked with the bow in the hand: it sounds, but the bow does not travel
TUNING = "tuning"  # slow bows on open fifths: the bow travels and sounds, but it is no music
# These make no sense without the instrument.
WITH_VIOLIN = (BOW_SET, "ready", "raise_violin", "lower_violin")
EVERYDAY = (
    *("still", "fidget", "page_turn", "walk", "jog", "wave", "clap", "take_bow"),
    *("reach", "swing", "throw", "circle", "knock", "sit", "talk", "march", "step"),
)
NON_PLAYING = (*WITH_VIOLIN, *EVERYDAY)
ACTIVITIES = (*ARTICULATIONS, PIZZICATO, TUNING, *NON_PLAYING)

SHORTEST_S = 0.5
LONGEST_S = 3600.0  # for a whole script, whose motion is held in memory
TEMPO_LIMITS = (0.1, 20.0)


@dataclass(frozen=True)
class Passage:
    """Whatever is left as None is drawn at random from the activity's range."""

    activity: str
    seconds: float
    strokes_per_s: float | None = None
    dynamics: float | None = None  # 0 is pianissimo, 1 fortissimo; for everyday movement, its vigour
    violin: bool = True  # whether everyday movement is made with the violin and bow in the hands

    def __post_init__(self) -> None:
        if self.activity not in ACTIVITIES:
            known = ", ".join(ACTIVITIES)
            raise DownbowError(f"The simulator has no activity {self.activity!r}. Use one of: {known}.")
        for key, (low, high) in (
            ("seconds", (SHORTEST_S, LONGEST_S)),
            ("strokes_per_s", TEMPO_LIMITS),
            ("dynamics", (0.0, 1.0)),
        ):
            value = getattr(self, key)
            if value is not None and not (math.isfinite(value) and low <= value <= high):
                raise DownbowError(f"A passage of {self.activity} has {key} = {value}. Use {low:g} to {high:g}.")
        if not self.violin and self.activity not in EVERYDAY:
            raise DownbowError(f"A passage of {self.activity} needs the violin. Leave out violin=False.")

    @property
    def label(self) -> str:
        return self.activity if self.activity in (*ARTICULATIONS, PIZZICATO) else REST

    @property
    def at_the_string(self) -> bool:
        return self.activity in (*ARTICULATIONS, PIZZICATO, TUNING, BOW_SET)
