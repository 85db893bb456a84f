"""The arguments and options that `train`, `evaluate` and `teach` share."""

import re
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..streams.errors import DownbowError

if TYPE_CHECKING:
    from ..models.settings import Settings
    from ..recognition.card import Resolution
    from ..streams.takes import Take


class RecipeName(StrEnum):
    live = "live"
    paper = "paper"


Sessions = Annotated[list[Path], typer.Argument(help="Labelled session files, or folders of them.")]
Output = Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model folder to write.")]
RecipeOption = Annotated[RecipeName, typer.Option(help="live is for concerts; paper is the published baseline.")]
Window = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="How far back the networks look. Default: 1.5; piano, 1.")
]
FixedMount = Annotated[bool, typer.Option("--fixed-mount", help="The sensor is always worn the same way.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31, help="The same seed and sessions give the same model.")]
Effort = Annotated[float, typer.Option(help="Train for this many times as long as usual.")]
PartOption = Annotated[str | None, typer.Option("--part", help="Use only the part of this name.")]
Hand = Annotated[bool, typer.Option("--hand", help="Piano: the labels are hand shapes, whatever the sessions hold.")]
ResolutionOption = Annotated[
    str | None, typer.Option("--resolution", metavar="WxH", help="The piano paper's tensor. Default: 80x120.")
]
Ratio = Annotated[str | None, typer.Option(metavar="P:S", help="That tensor's picture to sound. Default: 50:50.")]


def takes_in(sessions: list[Path], part: str | None = None) -> "list[Take]":
    """A session of several parts gives those that have labels."""
    from ..streams.session import find_sessions, read_takes

    takes = []
    for path in dict.fromkeys(find_sessions(sessions)):
        parts = [take for take in read_takes(path) if part in (None, take.part)]
        takes += [take for take in parts if take.labels] or parts
    if part and not takes:
        raise DownbowError(f"No session has a part named {part!r}. `downbow sessions` lists the parts.")
    return takes


def parse_resolution(text: str | None) -> "Resolution":
    from ..recognition.card import BEST_RESOLUTION, RESOLUTIONS

    known = {f"{width}x{height}": (width, height) for width, height in RESOLUTIONS}
    found = BEST_RESOLUTION if text is None else known.get(re.sub(r"\s*[xX×]\s*", "x", text.strip()))
    if not found:
        raise DownbowError(f"--resolution takes one of {', '.join(known)}, and not {text!r}.")
    return found


def parse_ratio(text: str | None) -> float:
    """The picture's share."""
    number = r"\s*(\d{1,9}(?:[.,]\d{1,9})?)\s*"
    found = re.fullmatch(f"{number}:{number}", "50:50" if text is None else text)
    picture, sound = (float(each.replace(",", ".")) for each in found.groups()) if found else (0.0, 0.0)
    if not picture + sound:
        raise DownbowError(f"--ratio takes the picture's share and the sound's, such as 30:70, and not {text!r}.")
    return picture / (picture + sound)


def settings_from(
    takes: "list[Take]",
    recipe: RecipeName,
    window_s: float | None,
    fixed_mount: bool,
    seed: int,
    effort: float,
    start: Path | None,
    hand: bool,
    resolution: str | None,
    ratio: str | None,
) -> "Settings":
    from ..models.families import family_of, instrument_in
    from ..models.settings import Settings
    from ..recognition.card import MAX_WINDOW_S, MIN_WINDOW_S
    from ..recognition.model import load_model

    if window_s is not None and not MIN_WINDOW_S <= window_s <= MAX_WINDOW_S:
        raise DownbowError(f"--window takes {MIN_WINDOW_S:g} to {MAX_WINDOW_S:g} seconds, and not {window_s:g}.")
    if not 0 < effort <= 100:
        raise DownbowError(f"--effort takes a number above 0 and up to 100, and not {effort:g}.")
    instrument = instrument_in(takes)
    given = {"--fixed-mount": fixed_mount, "--hand": hand, "--resolution": resolution, "--ratio": ratio}
    for option in given.keys() - family_of(instrument).options:
        if given[option]:
            raise DownbowError(f"{option} does not apply to the {instrument} in these sessions. Leave it out.")
    if (resolution or ratio) and recipe != RecipeName.paper:
        raise DownbowError("--resolution and --ratio shape the piano paper's tensor. Add --recipe paper.")
    model = load_model(start, instrument) if start else None
    settings = Settings(recipe.value, window_s or 0.0, fixed_mount, seed, effort, model, hand=hand)
    return replace(settings, resolution=parse_resolution(resolution), picture_share=parse_ratio(ratio))
