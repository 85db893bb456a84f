"""Reads takes into one track per sensor, and describes them for the card."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from ..recognition.card import Material, Recipe, window_rows
from ..recognition.features import coarse, movement
from ..streams.errors import DownbowError
from ..streams.samples import Floats, Sensor
from ..streams.takes import Label, Take
from .idle import idle_takes
from .moments import spread
from .settings import Report, silent
from .tracks import IDLE, Track, join, read_tracks

# A sensor's own noise, and movement that is certainly not stillness. See `features.movement` for the units.
STILL_BOUNDS: dict[Sensor, tuple[float, float]] = {"imu": (1.0, 6.0), "depth": (0.01, 0.08)}
# With this many takes of different players the camera angles vary by themselves.
VARIED_ENOUGH = 50


def gather(
    takes: Sequence[Take],
    classes: list[str],
    recipe: Recipe,
    held: Sequence[Sequence[Label]],
    turns: Callable[[], list[Floats]] = list,
    idle: float = 0.0,
    report: Report = silent,
    sight: bytes = b"",
) -> dict[Sensor, Track]:
    """`turns` gives each take's further camera angles, and `idle` how much simulated rest to add, up to 1."""
    found: dict[Sensor, list[Track]] = defaultdict(list)
    varied = recipe == "live" and len({take.performer for take in takes}) >= VARIED_ENOUGH
    for number, take in enumerate(takes):
        # Reading is a moment's work for IMU and half of the job for hours of depth, so it has no share of the bar.
        report(f"Reading sessions ({number + 1} of {len(takes)})", 0.0)
        for track in read_tracks(take, number, classes, recipe, held[number], [] if varied else turns(), sight):
            found[track.sensor].append(track)
    if not found:
        raise DownbowError("The sessions hold no usable IMU readings, and no depth with a player in view.")
    wanted = {label.name for take in takes for label in take.labels}
    for sensor, tracks in found.items():
        present = {classes[index] for track in tracks for index in np.unique(track.label[~track.held]) if index >= 0}
        if missing := sorted(wanted - present):
            raise DownbowError(
                f"Some sessions have {sensor}, but there is none to learn {', '.join(missing)} from. Record every "
                "class with the same sensors and the player in view, and check that its label lies within the take."
            )
        if idle:
            report("Simulating rest", 0.0)
            for take in idle_takes(sensor, idle):
                tracks += read_tracks(take, IDLE, classes, "live", sight=sight)
    return {sensor: join(found.pop(sensor)) for sensor in sorted(found)}


def still_below(track: Track, classes: int, window_s: float) -> float:
    """Half of the least movement with which anything was played."""
    length = window_rows(window_s, track.sensor)
    playing = (track.label >= 0) & (track.label < classes - 1)
    settled = playing & (np.arange(len(playing)) - track.first >= length)
    if not playing.any():
        return STILL_BOUNDS[track.sensor][1]
    ends = spread(settled if settled.any() else playing, 500)
    amounts = [movement(coarse(track.windows(end[None], length), track.sensor), track.sensor) for end in ends]
    return round(float(np.clip(np.percentile(amounts, 1) / 2, *STILL_BOUNDS[track.sensor])), 4)


def material_of(takes: Sequence[Take], kind: Literal["trained", "taught"]) -> Material:
    return Material(
        kind=kind,
        takes=[take.name for take in takes],
        performers=sorted({take.performer for take in takes}),
        seconds=round(sum(label.end_s - label.start_s for take in takes for label in take.labels), 1),
        simulated=all(take.simulated for take in takes),
    )
