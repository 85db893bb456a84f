"""How the four bowed instruments differ. Lengths are for a player of 1.72 m."""

from dataclasses import dataclass

from ..streams.samples import Vector


@dataclass(frozen=True)
class Hold:
    """Where the instrument is. A cello is held like a violin that points at the floor, with its strings reversed."""

    top_m: Vector  # from between the shoulders to where the line of the strings is nearest to the head
    to_bow_m: float  # from there along the strings
    to_left_hand_m: float
    hair_m: float  # that a long arm can use
    # These are added to the player's own angles, which are for a violin.
    yaw_deg: float = 0.0
    droop_deg: float = 0.0
    lowest_string_deg: float = 0.0
    elbow_drop: float = 0.0
    # For a body that stands on the floor: where each half begins and ends along the strings, and half its depth.
    bouts_m: tuple[tuple[float, float, float], ...] = ()

    @property
    def upright(self) -> bool:
        return bool(self.bouts_m)


@dataclass(frozen=True)
class Build:
    open_strings: tuple[int, int, int, int]  # MIDI pitches, from the lowest
    air_hz: float  # the lowest resonance of the body; little below it is radiated
    bridge_hz: float  # the broad peak that gives the sound its edge
    slowness: float  # how long the strings take to speak and to die away, against a violin's
    hold: Hold


CHIN_M = (-0.03, 0.06, 0.035)
_CELLO = Hold((-0.04, 0.1, -0.02), 0.43, 0.04, 0.58, -43.0, 48.0, 8.0, 0.6, ((0.3, 0.42, 0.09), (0.6, 0.8, 0.11)))
_BASS = Hold((-0.03, 0.1, -0.03), 0.5, -0.08, 0.5, -40.0, 68.0, 8.0, 0.8, ((0.25, 0.4, 0.12), (0.68, 0.95, 0.16)))
BUILDS = {
    "violin": Build((55, 62, 69, 76), 275.0, 2500.0, 1.0, Hold(CHIN_M, 0.19, 0.47, 0.63)),
    "viola": Build((48, 55, 62, 69), 225.0, 1900.0, 1.25, Hold(CHIN_M, 0.22, 0.52, 0.62, droop_deg=4.0)),
    "cello": Build((36, 43, 50, 57), 100.0, 1400.0, 1.9, _CELLO),
    "bass": Build((28, 33, 38, 43), 62.0, 750.0, 2.6, _BASS),
}
