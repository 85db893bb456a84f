"""How a bowed instrument differs from the violin, for the front ends that they share."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Profile:
    """The defaults are the violin's. The others' come from simulated players."""

    pitches: tuple[float, float] = (52.0, 108.0)
    """The lowest and highest MIDI pitch. The lowest leaves room for a string tuned down at 415 Hz."""
    slope_deg: float = 0.0
    """How much more the bow arm slopes down toward the hand than a violinist's."""
    level_sine: float = 0.75
    """The sine of the forearm's slope, below which it is surely not hanging."""
    hanging_sine: float = 0.85
    """Above this it hangs unless it bows. Recorded hanging arms read 0.87 or more, as can a violinist's at the frog."""
    plumb_sine: float = 0.96
    """Above this it surely hangs."""
    upright: bool = False
    """It stands on the floor. The bow runs about level, with the hand below the elbow."""


VIOLIN_PROFILE = Profile()
