"""The arguments and options that `train`, `evaluate` and `teach` share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..streams.errors import DownbowError

if TYPE_CHECKING:
    from ..models.settings import Settings
    from ..streams.takes import Take


class RecipeName(StrEnum):
    live = "live"
    paper = "paper"


Sessions = Annotated[list[Path], typer.Argument(help="Labelled session files, or folders of them.")]
Output = Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model folder to write.")]
RecipeOption = Annotated[RecipeName, typer.Option(help="live is for concerts; paper is the published baseline.")]
Window = Annotated[float | None, typer.Option(metavar="SECONDS", help="How far back the networks look. Default: 1.5.")]
FixedMount = Annotated[bool, typer.Option("--fixed-mount", help="The sensor is always worn the same way.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31, help="The same seed and sessions give the same model.")]
Effort = Annotated[float, typer.Option(help="Train for this many times as long as usual.")]


def takes_in(sessions: list[Path]) -> "list[Take]":
    """A session of several parts gives those that have labels."""
    from ..streams.session import find_sessions, read_takes

    takes = []
    for path in dict.fromkeys(find_sessions(sessions)):
        parts = read_takes(path)
        takes += [take for take in parts if take.labels] or parts
    return takes


def settings_from(
    recipe: RecipeName, window_s: float | None, fixed_mount: bool, seed: int, effort: float, start: Path | None = None
) -> "Settings":
    from ..models.settings import Settings
    from ..recognition.card import MAX_WINDOW_S, MIN_WINDOW_S
    from ..recognition.model import load_model

    if window_s is not None and not MIN_WINDOW_S <= window_s <= MAX_WINDOW_S:
        raise DownbowError(f"--window takes {MIN_WINDOW_S:g} to {MAX_WINDOW_S:g} seconds, and not {window_s:g}.")
    if not 0 < effort <= 100:
        raise DownbowError(f"--effort takes a number above 0 and up to 100, and not {effort:g}.")
    model = load_model(start) if start else None
    window_s = window_s or (model.card.window_s if model else Settings.window_s)
    return Settings(recipe.value, window_s, fixed_mount or bool(model and model.card.fixed_mount), seed, effort, model)
