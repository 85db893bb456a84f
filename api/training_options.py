"""The choices in training, as people give them."""

import re
from dataclasses import dataclass, replace
from typing import get_args

from ..models.families import family_of, instrument_in
from ..models.settings import Settings
from ..recognition.card import BEST_RESOLUTION, MAX_WINDOW_S, MIN_WINDOW_S, RESOLUTIONS, Recipe, Resolution
from ..recognition.model import load_model
from ..streams.errors import DownbowError
from ..streams.takes import Take
from .arguments import PathName, as_path


@dataclass(frozen=True)
class TrainingOptions:
    """Each is the option of `downbow train` that has its name."""

    recipe: Recipe = "live"
    window: float | None = None
    fixed_mount: bool = False
    seed: int = 0
    effort: float = 1.0
    resolution: str | None = None
    ratio: str | None = None

    def settings(self, takes: list[Take], hand: bool, start: PathName | None = None) -> Settings:
        window_s, resolution, ratio = self.window, self.resolution, self.ratio
        if self.recipe not in get_args(Recipe):
            raise DownbowError(f"--recipe takes {' or '.join(get_args(Recipe))}, and not {self.recipe!r}.")
        if window_s is not None and not MIN_WINDOW_S <= window_s <= MAX_WINDOW_S:
            raise DownbowError(f"--window takes {MIN_WINDOW_S:g} to {MAX_WINDOW_S:g} seconds, and not {window_s:g}.")
        if not 0 < self.effort <= 100:
            raise DownbowError(f"--effort takes a number above 0 and up to 100, and not {self.effort:g}.")
        instrument = instrument_in(takes)
        given = {"--fixed-mount": self.fixed_mount, "--hand": hand, "--resolution": resolution, "--ratio": ratio}
        for option in given.keys() - family_of(instrument).options:
            if given[option]:
                raise DownbowError(f"{option} does not apply to the {instrument} in these sessions. Leave it out.")
        if (resolution or ratio) and self.recipe != "paper":
            raise DownbowError("--resolution and --ratio shape the piano paper's tensor. Add --recipe paper.")
        model = load_model(as_path(start), instrument) if start else None
        settings = Settings(self.recipe, window_s or 0.0, self.fixed_mount, self.seed, self.effort, model, hand=hand)
        return replace(settings, resolution=parse_resolution(resolution), picture_share=parse_ratio(ratio))


def parse_resolution(text: str | None) -> Resolution:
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
