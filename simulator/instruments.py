"""How the four bowed instruments differ."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Build:
    open_strings: tuple[int, int, int, int]  # MIDI pitches, from the lowest
    air_hz: float  # the lowest resonance of the body; little below it is radiated
    bridge_hz: float  # the broad peak that gives the sound its edge
    slowness: float  # how long the strings take to speak and to die away, against a violin's


BUILDS = {
    "violin": Build((55, 62, 69, 76), 275.0, 2500.0, 1.0),
    "viola": Build((48, 55, 62, 69), 225.0, 1900.0, 1.25),
    "cello": Build((36, 43, 50, 57), 100.0, 1400.0, 1.9),
    "bass": Build((28, 33, 38, 43), 62.0, 750.0, 2.6),
}
