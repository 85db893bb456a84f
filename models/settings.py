"""What can be chosen about a training."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from ..recognition.calibration import Calibration
from ..recognition.card import BEST_RESOLUTION, Recipe, Resolution
from ..recognition.front_end import FrontEnd, SensorFeed
from ..recognition.model import Model
from ..recognition.profile import VIOLIN_PROFILE, Profile

Report = Callable[[str, float], None]
"""Told the present stage, and the share of the whole job that is done."""


def silent(stage: str, done: float) -> None:
    """A `Report` for when nobody is watching."""


def portion(report: Report, start: float, size: float) -> Report:
    """The `Report` for a piece of a job."""
    return lambda stage, done: report(stage, start + size * done)


@dataclass(frozen=True)
class Settings:
    recipe: Recipe = "live"
    window_s: float = 0.0
    """0 lets `train` choose: that of the model to start from, or else the instrument's usual one."""
    fixed_mount: bool = False
    seed: int = 0
    effort: float = 1.0
    """Multiplies the length of training."""
    start_from: Model | None = None

    # For strings.
    rest_share: float = 0.12
    """How many of the live recipe's examples are rest."""
    stretch: float = 1.0
    """Multiplies how far the live recipe varies the tempo."""
    force_exponent: float = 1.0
    """How a stroke's speed follows that tempo, on average: 1 keeps the stroke's length, and 0 keeps its speed."""

    # For the piano.
    hand: bool = False
    """The labels are hand shapes, even in sessions that have more than a hand."""
    from_starter: bool = True
    """Without a model to start from, the live networks begin as the starter's. A few takes cannot teach them music."""
    resolution: Resolution = BEST_RESOLUTION
    picture_share: float = 0.5

    @classmethod
    def like(cls, model: Model) -> Self:
        """For reading takes as this model reads them."""
        card = model.card
        return cls(card.recipe, card.window_s, card.fixed_mount, card.seed, start_from=model)

    def feed(
        self, front_end: type[FrontEnd], calibration: Calibration, profile: Profile = VIOLIN_PROFILE
    ) -> SensorFeed:
        """A network that trains on keeps the front that it knows."""
        front = self.start_from.front(front_end.branches[0]) if self.start_from else b""
        if front_end.new_front and not front:
            front = front_end.new_front.read_bytes()
        return front_end.feed(calibration, self.recipe, front, self.fixed_mount, profile)
