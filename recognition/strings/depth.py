"""The depth camera's front end."""

import math

import numpy as np
from numpy.typing import NDArray

from ...streams.samples import DEPTH_RATE_HZ, DepthFrame, Floats
from ..card import BranchName
from ..front_end import Rows, SignalValue
from .bow.depth_bow_speed import SHIPPED, BowReader, BowReading
from .bow.weights import weights_path
from .motion import MotionFeed, MotionFrontEnd, averager, resampler
from .player import PATCH_PIXELS, PlayerFinder, PlayerView
from .search import BEHIND_MM, REACH_MM

PICTURE_PIXELS = PATCH_PIXELS // 2
DEPTH_ROW = (PICTURE_PIXELS + 1, PICTURE_PIXELS)
PICTURE, BOW = np.s_[..., :PICTURE_PIXELS, :], np.s_[..., PICTURE_PIXELS, :2]
BLACK_MM = round((REACH_MM + BEHIND_MM) / 3)  # the shade would reach 0 this far beyond the last distance that is kept
PAPER_PIXELS, PAPER_FRAMES = 64, 90
PAPER_FAR_MM = 4500.0  # the Kinect's range, which maps to white
PAPER_ASK_EVERY = 7  # frames, since the paper's 3D-CNN takes longer than a frame lasts


class DepthFeed(MotionFeed):
    """Rows are pictures: of the player and the bow for the live recipe, and of everything for the paper's."""

    rate_hz = DEPTH_RATE_HZ
    stored_as = np.uint8

    def __post_init__(self) -> None:
        super().__post_init__()
        self._finder, self._reader = PlayerFinder(self.calibration.region), BowReader(self.front)
        self.streamed = self.recipe == "live"
        self.row_shape = DEPTH_ROW if self.streamed else (PAPER_PIXELS, PAPER_PIXELS)
        self.ask_every = 1 if self.streamed else PAPER_ASK_EVERY

    def captured_s(self, frame: DepthFrame) -> float:
        return frame.time_s - self.calibration.depth_lag_s

    def see(self, frame: DepthFrame) -> tuple[PlayerView | None, BowReading | None]:
        view = self._finder.see(frame)
        return view, self._reader.read(view, self.captured_s(frame))

    def rows(self, frame: DepthFrame, view: PlayerView | None, bow: BowReading | None) -> Rows:
        if self.recipe == "paper":
            return self.grid.push(self.captured_s(frame), paper_picture(frame.depth_mm))
        return self.grid.push(self.captured_s(frame), depth_row(view, bow)) if view else ([], False)

    def read(self, sample: DepthFrame) -> Rows:
        return self.rows(sample, *self.see(sample))

    def inputs(self, windows: Floats) -> dict[BranchName, Floats]:
        return {"depth": paper_clip(windows) if self.recipe == "paper" else windows}

    def coarse(self, rows: Floats) -> Floats:
        return _pooled(rows[..., : rows.shape[-1], :], 4)

    def movement(self, coarse: Floats) -> Floats:
        """In shades, at the spot that changes most."""
        return np.ptp(coarse, axis=-3).max(axis=(-2, -1))


class DepthFrontEnd(MotionFrontEnd):
    sensor = "depth"
    branches = ("depth",)
    feed = DepthFeed
    front_file = "depth.front.tflite"
    new_front = SHIPPED
    shipped = (SHIPPED, weights_path("strokes"))
    _feed: DepthFeed

    def push(self, sample: DepthFrame) -> list[SignalValue]:
        view, bow = self._feed.see(sample)
        if self.networks:
            self._add(*self._feed.rows(sample, view, bow), sample.arrival_s)
        return self._bow.depth(bow, self._feed.captured_s(sample), self.part.playing, self.part.alive["imu"])


def depth_row(view: PlayerView, bow: BowReading | None) -> Floats:
    """The player's picture, and a line beneath it for the bow. Everything lies between 0 and 1.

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


def paper_picture(depth_mm: NDArray[np.uint16]) -> Floats:
    """The whole frame as 64 by 64 grey levels, each the mean of four readings."""
    rows, columns = (((np.arange(2 * PAPER_PIXELS) + 0.5) * size / (2 * PAPER_PIXELS)) for size in depth_mm.shape)
    sampled = depth_mm.take(rows.astype(np.intp), 0).take(columns.astype(np.intp), 1)
    return _pooled(np.minimum(sampled / np.float32(PAPER_FAR_MM), 1.0), 2)


def paper_clip(pictures: Floats) -> Floats:
    """(..., frames, 64, 64) resampled to 90 frames."""
    flat = pictures.reshape(*pictures.shape[:-2], -1)
    clip = resampler(flat.shape[-2], PAPER_FRAMES) @ flat
    return clip.reshape(*clip.shape[:-1], PAPER_PIXELS, PAPER_PIXELS)


def _pooled(pictures: Floats, size: int) -> Floats:
    means = averager(pictures.shape[-1], size)
    return means @ pictures @ means.T
