"""From the exercise, prompted live or found in a recording, to a calibration."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile
from typing import Any

import numpy as np

from ..recognition.calibration import Calibration
from ..recognition.instruments import INSTRUMENTS
from ..streams.errors import DownbowError
from ..streams.samples import DEPTH_RATE_HZ, DepthFrame, ImuSample, Input, Sensor
from ..streams.takes import Label, Take
from .band import BandMeasure, measure_band
from .camera import measure_lag, watch_player
from .prompts import MOST_TRIES, Prompt, Prompter, follow
from .received import LEAST_BLAMED_S, Arrivals, DropoutError, in_gap
from .strokes import DOWN, PLAYING_S, exercise, find_strokes, require_down_bows

SEARCHED_S = 60.0  # of a recording, for the start of the exercise
DEPTH_ALONE_S = 20.0
AGAIN_WAIT_S = 4.0
LEAST_FRAMES = 0.7  # of those in the exercise, to measure the camera's lag
MOST_FRAMES = round(2 * DEPTH_ALONE_S * DEPTH_RATE_HZ)
KEPT_COLUMNS = 256  # enough to follow the bow, in a quarter of the memory
STROKE_FROM_MPS, LEAST_SWEEP_M = 0.05, 0.08


def measure_live(
    inputs: Iterator[Input],
    sensors: frozenset[Sensor],
    earlier: Calibration,
    wait_s: float,
    prompter: Prompter,
    instrument: str = "violin",
) -> Calibration:
    """The exercise is prompted again if a dropout spoils it."""

    def attempt(prompts: list[Prompt]) -> Calibration:
        return measure(replace(perform_exercise(prompts, inputs, sensors, prompter), instrument=instrument), earlier)

    prompts = exercise(wait_s)
    for _ in range(MOST_TRIES - 1):
        try:
            return attempt(prompts)
        except DropoutError as dropout:
            prompts = exercise(AGAIN_WAIT_S, str(dropout))
    return attempt(prompts)


def perform_exercise(
    prompts: list[Prompt], inputs: Iterator[Input], sensors: frozenset[Sensor], prompter: Prompter
) -> Take:
    """Prompt the player, and return what they did with the prompts for down bows as its labels."""
    kept: list[Input] = []
    spans: list[Label] = []
    for item, span in follow(prompts, inputs, prompter):
        if span not in spans:
            spans.append(span)
        if len(spans) > len(prompts) - len(exercise(0)):  # past the wait
            kept.append(_thinned(item) if isinstance(item, DepthFrame) else item)
    labels = tuple(span for span in spans if span.name == DOWN)
    return Take("calibration", "", "", sensors, labels, lambda: iter(kept))


def measure(take: Take, earlier: Calibration) -> Calibration:
    """What belongs to a sensor that `take` lacks is kept from `earlier`."""
    prompted = [label for label in take.labels if label.name.casefold() == DOWN]
    if len(prompted) == 1:
        prompted = []  # a label for the whole take
    found: dict[str, Any] = {"performer": take.performer or earlier.performer}
    band, first_s = None, _start_s(take)
    if "imu" in take.sensors:
        end_s = (prompted[0].start_s if prompted else first_s + SEARCHED_S) + PLAYING_S
        samples = [each for each in _until(take, end_s) if isinstance(each, ImuSample)]
        upright = INSTRUMENTS[take.instrument].profile.upright
        band = measure_band(samples, prompted, first_s, _end_s(take, end_s, prompted), upright)
        found |= {"gyro_bias_dps": band.gyro_bias_dps, "down_axis": band.down_axis, "reversed": band.reversed}
    if "depth" in take.sensors:
        start_s = float(band.time_s[0]) if band else prompted[0].start_s if prompted else first_s
        end_s = float(band.time_s[-1]) if band else start_s + (PLAYING_S if prompted else DEPTH_ALONE_S)
        found |= _measure_camera(take, band, prompted, start_s, _end_s(take, end_s, prompted))
    return Calibration.model_validate(earlier.model_dump() | found)


def _measure_camera(
    take: Take, band: BandMeasure | None, prompted: list[Label], start_s: float, end_s: float
) -> dict[str, Any]:
    arrivals, grid_s = Arrivals(), np.arange(start_s, max(end_s, start_s + 0.1), 1 / DEPTH_RATE_HZ)
    near = (x for x in _until(take, end_s) if isinstance(x, DepthFrame) and x.time_s >= start_s - 1.0)
    frames = [_thinned(frame) for frame in islice(near, MOST_FRAMES) if arrivals.add(frame)]
    lost = in_gap(grid_s, arrivals.times_s)
    dropout = DropoutError("depth", lost.sum() / DEPTH_RATE_HZ, "the exercise")
    if band and lost.mean() > 1 - LEAST_FRAMES:
        raise dropout
    try:
        watched = watch_player(frames, band)
        if band:
            return {"region": watched.region, "depth_lag_s": measure_lag(watched, band)}
        # Only the region is measured, so it does not matter which way the first stroke that was seen went.
        strokes = find_strokes(watched.time_s, watched.down_mps, STROKE_FROM_MPS, LEAST_SWEEP_M)
        require_down_bows(strokes, (1, -1), prompted, "camera")
    except DownbowError as fault:
        if lost.sum() >= LEAST_BLAMED_S * DEPTH_RATE_HZ:
            raise dropout from fault
        raise
    return {"region": watched.region}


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
        return item.time_s
    raise DownbowError("No samples arrived during the exercise. Run `downbow check`, then try again.")


def _end_s(take: Take, latest_s: float, prompted: list[Label]) -> float:
    """When the exercise ended, which a sensor that has gone cannot tell."""
    ends_s = [item.time_s for item in _until(take, latest_s)] + [label.end_s for label in prompted]
    went_on = any(item.time_s > latest_s for item in take.inputs())
    return latest_s if went_on else min(max(ends_s), latest_s)


def _until(take: Take, end_s: float) -> Iterator[Input]:
    return takewhile(lambda item: item.time_s <= end_s, take.inputs())


def _thinned(frame: DepthFrame) -> DepthFrame:
    stride = max(1, frame.depth_mm.shape[1] // KEPT_COLUMNS)
    return replace(frame, depth_mm=frame.depth_mm[::stride, ::stride].copy())
