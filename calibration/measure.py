"""From the exercise, prompted live or found in a recording, to a calibration."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile
from typing import Any

from ..recognition.calibration import Calibration
from ..streams.errors import DownbowError
from ..streams.samples import DEPTH_RATE_HZ, DepthFrame, ImuSample, Input, Sensor
from ..streams.takes import Label, Take
from .band import measure_band
from .camera import measure_lag, watch_player
from .prompts import Screen, follow
from .strokes import DOWN, PLAYING_S, down_sign, exercise, find_strokes

SEARCHED_S = 60.0  # of a recording, for the start of the exercise
DEPTH_ALONE_S = 20.0
MOST_FRAMES = round(2 * DEPTH_ALONE_S * DEPTH_RATE_HZ)
KEPT_COLUMNS = 256  # enough to follow the bow, in a quarter of the memory
STROKE_FROM_MPS, LEAST_SWEEP_M = 0.05, 0.08


def perform_exercise(
    inputs: Iterator[Input], sensors: frozenset[Sensor], performer: str, wait_s: float, console: Screen
) -> Take:
    """Prompt the player, and return what they did with the prompts for down bows as its labels."""
    kept: list[Input] = []
    spans: list[Label] = []
    for item, span in follow(exercise(wait_s), inputs, console):
        if span not in spans:
            spans.append(span)
        if len(spans) > (wait_s > 0):
            kept.append(_thinned(item) if isinstance(item, DepthFrame) else item)
    labels = tuple(span for span in spans if span.name == DOWN)
    return Take("calibration", performer, "", sensors, labels, lambda: iter(kept))


def measure(take: Take, earlier: Calibration) -> Calibration:
    """What belongs to a sensor that `take` lacks is kept from `earlier`."""
    prompted = [label for label in take.labels if label.name.casefold() == DOWN]
    if len(prompted) == 1:
        prompted = []  # a label for the whole take
    found: dict[str, Any] = {"performer": take.performer}
    band = None
    if "imu" in take.sensors:
        end_s = (prompted[0].start_s if prompted else _start_s(take) + SEARCHED_S) + PLAYING_S
        band = measure_band([each for each in _until(take.inputs(), end_s) if isinstance(each, ImuSample)], prompted)
        found |= {"gyro_bias_dps": band.gyro_bias_dps, "down_axis": band.down_axis, "reversed": band.reversed}
    if "depth" in take.sensors:
        start_s = float(band.time_s[0]) if band else prompted[0].start_s if prompted else _start_s(take)
        frames = _frames(take, start_s - 1.0, start_s + (PLAYING_S if band or prompted else DEPTH_ALONE_S))
        watched = watch_player(frames, band)
        found["region"] = watched.region
        if band:
            found["depth_lag_s"] = measure_lag(watched, band)
        else:
            down_sign(
                find_strokes(watched.time_s, watched.down_mps, STROKE_FROM_MPS, LEAST_SWEEP_M), prompted, "camera"
            )
    return Calibration.model_validate(earlier.model_dump() | found)


def describe(calibration: Calibration, sensors: frozenset[Sensor]) -> Sequence[tuple[str, str]]:
    """Headings and findings, for the sensors that were measured."""
    rows = []
    if "imu" in sensors and calibration.down_axis:
        ends = {
            False: "as usual, x toward the elbow",
            True: "reversed, x toward the hand",
            None: "gravity did not show which end is toward the hand; down and up do not depend on it",
        }
        rows += [
            ("Band", ends[calibration.reversed]),
            ("Down bow", "turns about y {1:+.2f}, z {2:+.2f}".format(*calibration.down_axis)),
            ("Gyro bias", "x {:+.1f}, y {:+.1f}, z {:+.1f} degrees a second".format(*calibration.gyro_bias_dps)),
        ]
    if "depth" in sensors:
        region = calibration.region
        across = f"{region.left:.0%} to {region.right:.0%} across the picture"
        rows.append(("Region", f"{across}, {region.near_mm / 1000:.1f} to {region.far_mm / 1000:.1f} m away"))
    if len(sensors) == 2:
        lag_s = calibration.depth_lag_s
        rows.append(("Depth", f"{abs(lag_s) * 1000:.0f} ms {'behind' if lag_s >= 0 else 'ahead of'} the armband"))
    return rows


def _start_s(take: Take) -> float:
    for item in take.inputs():
        if isinstance(item, ImuSample | DepthFrame):
            return item.time_s
    raise DownbowError("No samples arrived during the exercise. Run `downbow check`, then try again.")


def _until(inputs: Iterable[Input], end_s: float) -> Iterator[Input]:
    return takewhile(lambda item: item.time_s <= end_s, inputs)


def _frames(take: Take, start_s: float, end_s: float) -> list[DepthFrame]:
    frames = (each for each in _until(take.inputs(), end_s) if isinstance(each, DepthFrame) and each.time_s >= start_s)
    return [_thinned(frame) for frame in islice(frames, MOST_FRAMES)]


def _thinned(frame: DepthFrame) -> DepthFrame:
    stride = max(1, frame.depth_mm.shape[1] // KEPT_COLUMNS)
    return replace(frame, depth_mm=frame.depth_mm[::stride, ::stride].copy())
