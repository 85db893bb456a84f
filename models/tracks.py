"""Takes as training sees them: for each sensor, the rows that the live feeds would give, end to end, with labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace

import numpy as np
from numpy.typing import NDArray

from ..recognition.branches import before_start
from ..recognition.calibration import parse_calibration
from ..recognition.card import RATE_HZ, Recipe
from ..recognition.feeds import DepthFeed, ImuFeed
from ..recognition.player import PATCH_PIXELS, PlayerView
from ..recognition.search import PATCH_MM
from ..streams.grid import Grid
from ..streams.samples import FOCAL_PER_WIDTH, DepthFrame, Floats, ImuSample, Sensor
from ..streams.takes import Label, Take
from .camera import rotate_depth

Ints = NDArray[np.intp]
UNLABELLED = -1
IDLE = -1  # the take number of the simulated rest that every training adds
USUAL_DISTANCE_MM = 2500.0


@dataclass(frozen=True)
class Track:
    """Every field has one entry per row. Pictures are stored as bytes, a quarter of the memory."""

    rows: NDArray
    label: Ints
    first: Ints
    """Where the row's unbroken stretch begins."""
    take: Ints
    time_s: Floats
    held: NDArray[np.bool_]
    """Kept back for validation."""
    turned: NDArray[np.bool_]
    """A copy, as seen by a camera at another angle."""

    @property
    def sensor(self) -> Sensor:
        return "imu" if self.rows.ndim == 2 else "depth"

    def read(self, ends: Ints, back: Floats) -> tuple[Floats, Ints]:
        """Rows and labels `back` (windows, length) rows before each of `ends`, interpolated between rows."""
        first = self.first[ends][:, None]
        wanted = ends[:, None] - back
        at = np.clip(wanted, first, ends[:, None])
        low = at.astype(np.intp)
        share = (at - low).astype(np.float32).reshape(*at.shape, *[1] * (self.rows.ndim - 1))
        rows = self.rows[low] * (1 - share)
        rows += self.rows[np.minimum(low + 1, ends[:, None])] * share
        early = wanted < first
        if self.sensor == "depth":
            rows /= 255
        else:
            rows[early] = before_start(rows[early], "imu")
        return rows, np.where(early, UNLABELLED, self.label[low])

    def windows(self, ends: Ints, length: int) -> Floats:
        """Just what the live ring buffer holds at each of `ends`."""
        return self.read(ends, np.arange(length - 1.0, -1.0, -1.0)[None])[0]


def join(tracks: Sequence[Track]) -> Track:
    starts = np.cumsum([0, *(len(track.rows) for track in tracks[:-1])])
    shifted = [replace(track, first=track.first + start) for track, start in zip(tracks, starts, strict=True)]
    return Track(*(np.concatenate([getattr(track, each.name) for track in shifted]) for each in fields(Track)))


@dataclass
class _Gathered:
    sensor: Sensor
    turned: bool = False
    rows: list[NDArray] = field(default_factory=list)
    first: list[int] = field(default_factory=list)
    times_s: list[float] = field(default_factory=list)

    def add(self, grid: Grid, rows: list[Floats], begins: bool) -> None:
        for age, row in zip(range(len(rows) - 1, -1, -1), rows, strict=True):
            self.first.append(len(self.rows) if begins else self.first[-1])
            self.times_s.append(grid.time_s - age / RATE_HZ[self.sensor])
            self.rows.append(row if self.sensor == "imu" else np.rint(row * 255).astype(np.uint8))

    def track(self, number: int, labels: Iterable[Label], held: Iterable[Label], classes: list[str]) -> Track:
        time_s, count = np.array(self.times_s), len(self.rows)
        label, kept = np.full(count, UNLABELLED, np.intp), np.zeros(count, bool)

        def within(span: Label) -> slice:
            return slice(*np.searchsorted(time_s, [span.start_s - 1e-6, span.end_s + 1e-6]))

        for span in labels:
            label[within(span)] = classes.index(span.name)
        for span in held:
            kept[within(span)] = True
        rows = np.array(self.rows, np.float32 if self.sensor == "imu" else np.uint8)
        return Track(
            rows, label, np.array(self.first), np.full(count, number), time_s, kept, np.full(count, self.turned)
        )


def read_tracks(
    take: Take,
    number: int,
    classes: list[str],
    recipe: Recipe,
    held: Sequence[Label] = (),
    turns: Sequence[Floats] = (),
    sight: bytes = b"",
) -> list[Track]:
    """One track for each of the take's sensors, and one more of depth for each of the camera's `turns`."""
    calibration = parse_calibration(take.calibration, take.name)
    imu, motion = ImuFeed(calibration), _Gathered("imu")
    cameras = [
        (turn, DepthFeed(calibration, recipe, sight), _Gathered("depth", turn is not None))
        for turn in ((None, *turns) if "depth" in take.sensors else ())
    ]
    for item in take.inputs():
        if isinstance(item, ImuSample) and "imu" in take.sensors:
            motion.add(imu.grid, *imu.rows(imu.correct(item)))
        elif isinstance(item, DepthFrame) and "depth" in take.sensors:
            # The bow moves alike from whatever angle it is seen.
            view, bow = cameras[0][1].see(item)
            for turn, feed, pictures in cameras:
                seen = (item, view) if turn is None else _turned(item, view, turn, recipe)
                pictures.add(feed.grid, *feed.rows(*seen, bow))
    gathered = [motion, *(pictures for _, _, pictures in cameras)]
    return [each.track(number, take.labels, held, classes) for each in gathered if each.rows]


def _turned(
    frame: DepthFrame, view: PlayerView | None, turn: Floats, recipe: Recipe
) -> tuple[DepthFrame, PlayerView | None]:
    pivot_mm = view.distance_mm if view else USUAL_DISTANCE_MM
    if recipe == "paper":
        stride = max(1, frame.depth_mm.shape[1] // 128)  # still twice what the paper's 64 pixels show
        small = frame.depth_mm[::stride, ::stride]
        return replace(frame, depth_mm=rotate_depth(small, turn, FOCAL_PER_WIDTH * small.shape[1], pivot_mm)), view
    focal = pivot_mm * PATCH_PIXELS / PATCH_MM
    return frame, view and view.showing(rotate_depth(view.patch_mm, turn, focal, pivot_mm))
