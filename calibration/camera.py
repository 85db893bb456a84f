"""Measures the depth camera from the same strokes: where the player stands, and how late the pictures are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..recognition.calibration import LARGEST_LAG_S, DepthRegion
from ..recognition.strings.bow.depth_bow_speed import BowReader
from ..recognition.strings.player import HEADROOM_MM, PlayerFinder
from ..recognition.strings.search import BEHIND_MM, PATCH_MM
from ..streams.errors import DownbowError
from ..streams.samples import DEPTH_RATE_HZ, FOCAL_PER_WIDTH, DepthFrame, Floats
from .band import BandMeasure

# With several people in view, the finder follows the most prominent, who need not be the one who is playing.
PLACES = (
    DepthRegion(),
    DepthRegion(right=0.45),
    DepthRegion(left=0.3, right=0.7),
    DepthRegion(left=0.55),
    DepthRegion(near_mm=2600.0),
)
LEAST_SEEN = 0.7  # of the frames
STEP_MM = 200.0  # room to sway or take half a step
TORSO_MM = 300.0  # distances bound only the search for the torso; the arms in front of it stay in the picture
LAG_STEP_S = 0.002
LEAST_AGREEMENT, PLAIN_AGREEMENT = 0.6, 0.9  # correlation of the two sensors' speeds
PLAIN_SPEED_MPS = 0.15


@dataclass(frozen=True)
class Watched:
    region: DepthRegion
    time_s: Floats
    down_mps: Floats
    """The speed of the bow at each of `time_s`."""


def watch_player(frames: Sequence[DepthFrame], band: BandMeasure | None) -> Watched:
    """The person whose bow moves with the armband or, without one, moves most."""
    best, best_score = None, -1.0
    for place in PLACES:
        if watched := _watch(frames, place):
            score = abs(_best_lag(watched, band)[1]) if band else float(watched.down_mps.std())
            if score > best_score:
                best, best_score = watched, score
            if score > (PLAIN_AGREEMENT if band else PLAIN_SPEED_MPS):
                break
    if best is None:
        raise DownbowError(
            "The depth camera saw no player. Stand facing it, 1.5 to 3.5 m away, with head and bow arm in view."
        )
    return best


def measure_lag(watched: Watched, band: BandMeasure) -> float:
    lag_s, agreement = _best_lag(watched, band)
    if agreement < -LEAST_AGREEMENT:
        raise DownbowError(
            "The camera saw up bows where down bows were expected. Start near the frog and move toward the tip. "
            "If you did, the depth picture is mirrored."
        )
    if agreement < LEAST_AGREEMENT or abs(lag_s) >= LARGEST_LAG_S:
        raise DownbowError(
            f"Nobody whom the camera sees moves with the armband, give or take {LARGEST_LAG_S:g} s. "
            "Clear its view of the bow arm, and check that both sensors belong to this player."
        )
    return lag_s


def _watch(frames: Sequence[DepthFrame], place: DepthRegion) -> Watched | None:
    finder, reader, rows = PlayerFinder(place), BowReader(), []
    for frame in frames:
        if (view := finder.see(frame)) and (bow := reader.read(view, frame.time_s)):
            rows.append((frame.time_s - 0.5 / DEPTH_RATE_HZ, bow.speed_mps, *view.position_mm, view.distance_mm))
    if len(rows) < max(LEAST_SEEN * len(frames), 10):
        return None
    table = np.array(rows)
    height, width = frames[0].depth_mm.shape
    x_mm, top_mm, z_mm = np.median(table[:, 2:], axis=0).tolist()
    return Watched(_around(x_mm, top_mm, z_mm, height / width), table[:, 0], table[:, 1])


def _around(x_mm: float, top_mm: float, z_mm: float, aspect: float) -> DepthRegion:
    def fraction(offset_mm: float, size: float) -> float:
        return round(min(max(0.5 + offset_mm * FOCAL_PER_WIDTH / z_mm / size, 0.0), 1.0), 3)

    half_mm = PATCH_MM / 2 + STEP_MM
    return DepthRegion(
        left=fraction(x_mm - half_mm, 1.0),
        right=fraction(x_mm + half_mm, 1.0),
        top=fraction(top_mm - HEADROOM_MM - 2 * STEP_MM, aspect),  # a seated player may stand up
        near_mm=round(max(z_mm - TORSO_MM - STEP_MM, DepthRegion().near_mm)),
        far_mm=round(z_mm + BEHIND_MM + STEP_MM),
    )


def _best_lag(watched: Watched, band: BandMeasure) -> tuple[float, float]:
    """The lag at which the two speeds are most alike or most opposed, and their correlation there."""
    lags_s = np.linspace(-LARGEST_LAG_S, LARGEST_LAG_S, round(2 * LARGEST_LAG_S / LAG_STEP_S) + 1)
    turned = np.interp(watched.time_s - lags_s[:, None], band.time_s, band.down_dps, left=0.0, right=0.0)
    # Speed and rotation are not in proportion along the bow, but they change sign together.
    turned, seen = (np.tanh(2 * each / (each.std() + 1e-9)) for each in (turned, watched.down_mps))
    agreement = turned @ seen / (np.linalg.norm(turned, axis=1) * np.linalg.norm(seen) + 1e-9)
    best = int(np.abs(agreement).argmax())
    return round(float(lags_s[best]), 3), float(agreement[best])
