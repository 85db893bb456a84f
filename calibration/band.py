"""Measures an armband from a set bow followed by down bows: gyro bias, which way is down, and which end is which."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..recognition.calibration import LARGEST_BIAS_DPS
from ..recognition.strings.bow.arm import GRAVITY_FROM_G
from ..streams.errors import DownbowError
from ..streams.liveness import LOST_AFTER_S
from ..streams.samples import IMU_RATE_HZ, Floats, ImuSample, Vector
from ..streams.takes import Label
from .received import LEAST_BLAMED_S, Arrivals, DropoutError, in_gap, require_working_imu, runs
from .strokes import LEAST_DOWN_BOWS, PLAYING_S, down_sign, find_strokes

STILL_S = 0.8
LEAST_STILL_S = 1.5  # a swaying arm turns steadily for a shorter time, which would pass for a bias
STILL_SPREAD_DPS = 4.0  # a set bow's tremor stays under this on the axes across the forearm
STROKE_FROM_DPS = 12.0
LEAST_SWEEP_DEG = 12.0  # a fifth of the bow
LEAST_PURITY = 0.7  # of the rotation across the forearm, about one axis; recorded long strokes reach 0.85 or more
MOST_ANTICLOCKWISE = 0.3  # on the A string, simulated down bows give about -0.5
UPRIGHT_FALL_WEIGHT = 0.3  # on a cello or bass, how much the hand's fall counts beside the forearm's slope
LEAST_SLOPE = 0.25  # sine of how steeply the hand must fall, or rise, to show which end of the band it is at


@dataclass(frozen=True)
class BandMeasure:
    gyro_bias_dps: Vector
    down_axis: Vector
    reversed: bool | None
    time_s: Floats
    down_dps: Floats
    """How fast the forearm turned in the down-bow sense at each of `time_s`."""


def measure_band(
    samples: Sequence[ImuSample], prompted: Sequence[Label], start_s: float, end_s: float, upright: bool
) -> BandMeasure:
    """`prompted` says when down bows were asked for. Without any, the first stroke from a set bow is one."""
    if end_s - start_s < LEAST_STILL_S:
        raise DownbowError("The armband gave under two seconds of readings. Run `downbow check`, then try again.")
    arrivals, time_s = Arrivals(), np.arange(start_s, end_s, 1 / IMU_RATE_HZ)
    rows = np.array([(*sample.accel_g, *sample.gyro_dps) for sample in samples if arrivals.add(sample)])
    if len(rows) < 2:
        raise DropoutError("imu", end_s - start_s, "the exercise")
    require_working_imu(arrivals.times_s, rows)
    readings = np.column_stack([np.interp(time_s, arrivals.times_s, column) for column in rows.T])
    bridged, lost = in_gap(time_s, arrivals.times_s), in_gap(time_s, arrivals.times_s, LOST_AFTER_S)
    spells = _still_spells(readings, bridged)
    if prompted:
        spells = [spell for spell in spells if time_s[spell.start] < prompted[0].start_s][-1:]
    faults = []
    for still in spells:
        start_s = prompted[0].start_s if prompted else float(time_s[still.stop - 1])
        playing = (time_s >= start_s) & (time_s <= start_s + PLAYING_S)
        # The strokes are counted from the first, so those after a dropout could be down bows or up bows.
        playing &= ~np.logical_or.accumulate(playing & lost)
        try:
            return _measure(time_s[playing], readings[playing], readings[still], prompted, upright)
        except DownbowError as fault:
            faults.append(fault)
    if lost.any() or bridged.sum() >= LEAST_BLAMED_S * IMU_RATE_HZ:
        raise DropoutError("imu", bridged.sum() / IMU_RATE_HZ, "the exercise")
    if faults:
        raise faults[0]
    raise DownbowError(
        "The bow arm never kept still before the strokes, so the gyro's bias is unknown. "
        "Set the bow on the string, hold it there for two seconds, and then play."
    )


def _still_spells(readings: Floats, bridged: NDArray[np.bool_]) -> list[slice]:
    """Where the arm is steady. The straight line that bridges a gap is steady too, and is no reading."""
    length = round(STILL_S * IMU_RATE_HZ)
    windows = sliding_window_view(readings, length, axis=0)
    still = (windows.std(axis=2)[:, 4:].max(axis=1) < STILL_SPREAD_DPS) & ~sliding_window_view(bridged, length).any(1)
    still &= np.abs(windows.mean(axis=2)[:, 3:]).max(axis=1) < LARGEST_BIAS_DPS
    spells = [slice(start, stop + length - 1) for start, stop in runs(still)]
    return [spell for spell in spells if spell.stop - spell.start >= LEAST_STILL_S * IMU_RATE_HZ]


def _measure(time_s: Floats, playing: Floats, still: Floats, prompted: Sequence[Label], upright: bool) -> BandMeasure:
    bias_dps = np.median(still[:, 3:], axis=0)
    turn_dps = playing[:, 4:] - bias_dps[1:]
    powers, axes = np.linalg.eigh(turn_dps.T @ turn_dps)
    axis = axes[:, 1]
    strokes = find_strokes(time_s, turn_dps @ axis, STROKE_FROM_DPS, LEAST_SWEEP_DEG)
    if len(strokes) >= LEAST_DOWN_BOWS and powers[1] < LEAST_PURITY * powers.sum():
        raise DownbowError(
            "The forearm did not turn about one axis, as it does in bowing. "
            "Play long, plain strokes on one string, with the band on the bow arm and its x axis along it."
        )
    sign = down_sign(strokes, prompted)
    (y, z), down_dps = (sign * axis).tolist(), sign * turn_dps @ axis

    up = np.average(playing[:, :3], axis=0, weights=np.abs(down_dps))
    has_gravity = np.linalg.norm(np.median(still[:, :3], axis=0)) > GRAVITY_FROM_G
    # Seen from above, a down bow swings the right forearm clockwise, whichever way round the band is.
    if has_gravity and up[1] * y + up[2] * z > MOST_ANTICLOCKWISE:
        raise DownbowError(
            "The forearm swung as it does in up bows. Start near the frog and move toward the tip. "
            "If you did, the sensor's axes are left-handed: check their order and signs."
        )
    # The hand falls in a down bow, so the end of the band that rises points at the elbow. A cellist's or a
    # bassist's hand may not fall, but it is below the elbow.
    x_rises = up[1] * z - up[2] * y
    if upright:
        x_rises = up[0] + UPRIGHT_FALL_WEIGHT * x_rises
    known = has_gravity and abs(x_rises) > LEAST_SLOPE
    bias_x, bias_y, bias_z = bias_dps.round(2).tolist()
    return BandMeasure(
        gyro_bias_dps=(bias_x, bias_y, bias_z),
        down_axis=(0.0, round(y, 4), round(z, 4)),
        reversed=bool(x_rises < 0) if known else None,
        time_s=time_s,
        down_dps=down_dps,
    )
