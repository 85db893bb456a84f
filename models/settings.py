"""What can be chosen about a training."""

from collections.abc import Callable
from dataclasses import dataclass

from ..recognition.card import Recipe
from ..recognition.model import Model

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
    window_s: float = 1.5
    fixed_mount: bool = False
    seed: int = 0
    effort: float = 1.0
    """Multiplies the length of training."""
    start_from: Model | None = None
    rest_share: float = 0.12
    """How many of the live recipe's examples are rest."""
    stretch: float = 1.0
    """Multiplies how far the live recipe varies the tempo."""
    vigour: float = 1.0
    """How a stroke's speed follows that tempo, on average: 1 keeps the stroke's length, and 0 keeps its speed."""
