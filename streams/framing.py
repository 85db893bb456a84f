"""Where the player is in a camera's picture, and which arm to follow."""

import re
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from .errors import DownbowError

Side = Literal["auto", "left", "right"]
# Any narrower, and a webcam leaves too few pixels to find a person in.
_LEAST_SHARE = 0.05


class Region(BaseModel):
    """Fractions of the upright picture, from its top left corner."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    left: float = Field(default=0.0, ge=0, le=1)
    top: float = Field(default=0.0, ge=0, le=1)
    right: float = Field(default=1.0, ge=0, le=1)
    bottom: float = Field(default=1.0, ge=0, le=1)

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if min(self.right - self.left, self.bottom - self.top) < _LEAST_SHARE:
            raise ValueError(f"right must exceed left, and bottom must exceed top, by at least {_LEAST_SHARE}")
        return self


class Framing(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    region: Region | None = None
    side: Side = "auto"
    """The player's own left or right. "auto" is the bow arm, or whichever of a pianist's the camera sees better."""
    rotate: Literal[0, 90, 180, 270] = 0
    """Degrees clockwise that set the picture upright."""
    mirrored: bool = False
    close_up: bool = False
    """The picture shows a hand and no body."""
    bowed: bool = False
    """The player holds a bow. It follows from the part's instrument."""

    def for_player(self, bowed: bool) -> Self:
        if bowed and self.close_up:
            raise ValueError("`close_up` is for a pianist's hand; a string player's camera must see both shoulders")
        return self.model_copy(update={"bowed": bowed})


def parse_region(text: str, where: str) -> Region:
    """Four fractions, between commas, or between spaces or semicolons if they have decimal commas."""
    text = text.strip(" ()[]")
    cells = [cell.strip(",") for cell in re.split(r"[\s;]+", text)]
    if len(cells) != 4:
        cells = text.split(",")
    try:
        left, top, right, bottom = (float(cell.replace(",", ".")) for cell in cells)
        return Region(left=left, top=top, right=right, bottom=bottom)
    except ValueError:
        raise DownbowError(
            f"{where}: {text[:60]!r} is not a region. Give its left, top, right and bottom as fractions of the picture "
            "from 0 to 1, as in 0.2 0 0.6 1."
        ) from None
