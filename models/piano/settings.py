"""What can be chosen about a piano's training."""

from dataclasses import dataclass

from ...recognition.piano.card import WINDOW_S
from ...recognition.piano.tensor import BEST_RESOLUTION, Resolution
from ..settings import Settings


@dataclass(frozen=True)
class PianoSettings(Settings):
    window_s: float = WINDOW_S
    hand: bool = False
    """The labels are hand shapes, even in sessions that have more than a hand."""
    from_starter: bool = True
    """Without a model to start from, the live networks begin as the starter's. A few takes cannot teach them music."""
    resolution: Resolution = BEST_RESOLUTION
    picture_share: float = 0.5
