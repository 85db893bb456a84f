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
    turn_gain: float = 1.0
    """How much further a violinist's forearm turns for the same length of bow. The networks see it scaled by this."""
    upright: bool = False
    """It stands on the floor. The bow runs about level, with the hand below the elbow."""


VIOLIN_PROFILE = Profile()
VIOLA_PROFILE = Profile(pitches=(45.0, 104.0))
CELLO_PROFILE = Profile(
    pitches=(33.0, 100.0),
    slope_deg=40.0,
    level_sine=0.87,
    hanging_sine=0.94,
    plumb_sine=0.98,
    turn_gain=1.5,
    upright=True,
)
BASS_PROFILE = Profile(
    pitches=(21.0, 91.0),
    slope_deg=60.0,
    level_sine=0.94,
    hanging_sine=0.98,
    plumb_sine=0.995,
    turn_gain=1.9,
    upright=True,
)
