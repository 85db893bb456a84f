"""What can be chosen about a piano's training."""

from dataclasses import dataclass
from pathlib import Path

from ...recognition.piano.card import WINDOW_S
from ...recognition.piano.sound import finder_of
from ...recognition.piano.tensor import BEST_RESOLUTION, Resolution
from ..settings import Settings

NOTE_FINDER = Path(__file__).with_name("notes.npz")


@dataclass(frozen=True)
class PianoSettings(Settings):
    window_s: float = WINDOW_S
    hand: bool = False
    """The labels are hand shapes, even in sessions that have more than a hand."""
    from_starter: bool = True
    """Without a model to start from, the live networks begin as the starter's. A few takes cannot teach them music."""
    resolution: Resolution = BEST_RESOLUTION
    picture_share: float = 0.5

    @property
    def finder(self) -> bytes:
        """A sound network that trains on keeps the note finder that it knows. The paper's recipe has none."""
        if self.recipe == "paper":
            return b""
        return (self.start_from and finder_of(self.start_from)) or NOTE_FINDER.read_bytes()
