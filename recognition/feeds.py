"""From a sensor's samples to evenly spaced rows. Training and live recognition both read through these."""

import numpy as np

from ..streams.grid import Grid
from ..streams.samples import DEPTH_RATE_HZ, IMU_RATE_HZ, DepthFrame, Floats, ImuSample
from .bow.reader import BowReader, BowReading
from .calibration import Calibration
from .card import Recipe
from .depth_rows import depth_row
from .features import paper_picture
from .player import PlayerFinder, PlayerView


class ImuFeed:
    """Rows are (ax, ay, az, gx, gy, gz) at 50 Hz."""

    def __init__(self, calibration: Calibration) -> None:
        self.grid = Grid(IMU_RATE_HZ)
        self._bias_dps = calibration.gyro_bias_dps

    def correct(self, sample: ImuSample) -> ImuSample:
        (x, y, z), (bias_x, bias_y, bias_z) = sample.gyro_dps, self._bias_dps
        gyro_dps = (x - bias_x, y - bias_y, z - bias_z)
        return ImuSample(sample.part, sample.time_s, sample.arrival_s, sample.accel_g, gyro_dps)

    def rows(self, corrected: ImuSample) -> tuple[list[Floats], bool]:
        return self.grid.push(corrected.time_s, np.array((*corrected.accel_g, *corrected.gyro_dps)))


class DepthFeed:
    """Rows are pictures at 30 Hz: of the player and the bow for the live recipe, of everything for the paper's."""

    def __init__(self, calibration: Calibration, recipe: Recipe, sight: bytes = b"") -> None:
        """`sight` is the bow reader that a model was trained with."""
        self.grid = Grid(DEPTH_RATE_HZ)
        self._finder, self._reader = PlayerFinder(calibration.region), BowReader(sight)
        self._lag_s, self._recipe = calibration.depth_lag_s, recipe

    def time_s(self, frame: DepthFrame) -> float:
        return frame.time_s - self._lag_s

    def see(self, frame: DepthFrame) -> tuple[PlayerView | None, BowReading | None]:
        view = self._finder.see(frame)
        return view, self._reader.read(view, self.time_s(frame))

    def rows(self, frame: DepthFrame, view: PlayerView | None, bow: BowReading | None) -> tuple[list[Floats], bool]:
        if self._recipe == "paper":
            return self.grid.push(self.time_s(frame), paper_picture(frame.depth_mm))
        return self.grid.push(self.time_s(frame), depth_row(view, bow)) if view else ([], False)
