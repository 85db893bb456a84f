"""What the live depth network is shown of a frame: the player's picture, and a line beneath it for the bow."""

import math

import numpy as np

from ..streams.samples import Floats
from .bow.reader import BowReading
from .player import PATCH_PIXELS, PlayerView
from .search import BEHIND_MM, REACH_MM

PICTURE_PIXELS = PATCH_PIXELS // 2
DEPTH_ROW = (PICTURE_PIXELS + 1, PICTURE_PIXELS)
PICTURE, BOW = np.s_[..., :PICTURE_PIXELS, :], np.s_[..., PICTURE_PIXELS, :2]
BLACK_MM = round((REACH_MM + BEHIND_MM) / 3)  # the shade would reach 0 this far beyond the last distance that is kept


def depth_row(view: PlayerView, bow: BowReading | None) -> Floats:
    """Everything lies between 0 and 1.

    The picture is 0 for background, and rises from 0.25 behind the torso to 1 at full reach. The bow's line opens with
    its speed, compressed since a tremolo's is a twentieth of a martelé's, and whether it is at the string.
    """
    shades = np.sign(view.nearness_mm) * BLACK_MM + view.nearness_mm
    lines = shades[::2] + shades[1::2]
    row = np.zeros(DEPTH_ROW, np.float32)
    np.multiply(lines[:, ::2] + lines[:, 1::2], np.float32(0.25 / (REACH_MM + BEHIND_MM + BLACK_MM)), out=row[PICTURE])
    speed = math.asinh(bow.speed_mps / 0.1) / 8 if bow else 0.0
    row[BOW] = (min(max(0.5 + speed, 0.0), 1.0), bool(bow and bow.at_the_string))
    return row
