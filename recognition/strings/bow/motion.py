"""What either sensor makes of the bow at one moment."""

from typing import NamedTuple


class Motion(NamedTuple):
    """Sizes are shares of full scale, and may exceed it."""

    change: int
    """+1 if a down bow begins now, -1 if an up bow does, otherwise 0."""
    strength: float
    speed: float
    """Positive in a down bow."""
    effort: float
    bowing: bool


AT_REST = Motion(0, 0.0, 0.0, 0.0, bowing=False)
