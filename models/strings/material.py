"""Reads a string player's takes into one track per sensor, with other camera angles and simulated rest."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from ...recognition.front_end import SensorFeed
from ...recognition.strings.depth import DepthFeed
from ...recognition.strings.motion import MotionFeed
from ...recognition.strings.player import PATCH_PIXELS, PlayerView
from ...recognition.strings.search import PATCH_MM
from ...simulator import HALF_DEPTH_SHAPE, Player, Room, perform, random_programme
from ...streams.samples import FOCAL_PER_WIDTH, DepthFrame, Floats, Sensor
from ...streams.takes import Label, Take
from ..labels import Split
from ..settings import Report, Settings, silent
from ..tracks import IDLE, Track, TrackReader, join, read_tracks, require_classes, spread
from .camera import rotate_depth
from .sound_head import silent_classes

# A sensor's own noise, and movement that is certainly not stillness, in the units of its feed's `movement`.
STILL_BOUNDS: dict[Sensor, tuple[float, float]] = {"imu": (1.0, 6.0), "depth": (0.01, 0.08)}
# Idle people, and seconds of each. Depth is slower to simulate, and only judges rest when there is no armband.
IDLE_AMOUNT: dict[Sensor, tuple[int, float]] = {"imu": (40, 30.0), "depth": (10, 12.0)}
IDLE_SEED = 900_000  # clear of the starter model's players and the benchmarks'
# With this many takes of different players the camera angles vary by themselves.
VARIED_ENOUGH = 50
USUAL_DISTANCE_MM = 2500.0


def gather(
    split: Split,
    settings: Settings,
    turns: Callable[[], list[Floats]] = list,
    idle: float = 0.0,
    report: Report = silent,
    teaching: bool = False,
) -> dict[Sensor, Track]:
    """`turns` gives each take's further camera angles, and `idle` how much simulated rest to add, up to 1.

    A network that is trained needs every class. A head that is only refitted needs those of its own sensor's takes.
    """
    takes, classes, found = split.takes, split.classes, list[Track]()
    varied = settings.recipe == "live" and len({take.performer for take in takes}) >= VARIED_ENOUGH
    for number, take in enumerate(takes):
        # Reading is a moment's work for IMU and half of the job for hours of depth, so it has no share of the bar.
        report(f"Reading sessions ({number + 1} of {len(takes)})", 0.0)
        found += read_tracks(take, number, classes, settings, split.held[number], _readers([] if varied else turns()))
    sensors: set[Sensor] = {track.sensor for track in found}
    for sensor in sorted(sensors or takes[0].sensors):
        usable = [track.label[~track.held] for track in found if track.sensor == sensor]
        own = [take for take in takes if sensor in take.sensors] if teaching or sensor == "audio" else takes
        wanted = {label.name for take in own for label in take.labels}
        require_classes(sensor, np.concatenate([np.empty(0, np.intp), *usable]), classes, wanted)
        if idle and sensor in IDLE_AMOUNT:
            report("Simulating rest", 0.0)
            found += [x for take in _idle_takes(sensor, idle) for x in read_tracks(take, IDLE, classes, settings)]
    return join(found)


def still_below(track: Track, classes: int, window_s: float) -> float:
    """Half of the least movement with which anything was played."""
    playing = (track.label >= 0) & (track.label < classes - 1)
    if not playing.any():
        return STILL_BOUNDS[track.sensor][1]
    least = np.percentile(movements(track, playing, window_s), 1)
    return round(float(np.clip(least / 2, *STILL_BOUNDS[track.sensor])), 4)


def movements(track: Track, chosen: np.ndarray, window_s: float) -> Floats:
    """How much the windows that end at some of the chosen rows move."""
    feed, length = track.feed, track.feed.window_rows(window_s)
    assert isinstance(feed, MotionFeed)
    settled = chosen & (np.arange(len(chosen)) - track.first >= length)
    ends = spread(settled if settled.any() else chosen, 500)
    return np.array([feed.movement(feed.coarse(track.windows(end[None], length))) for end in ends])


def gestures_apart(tracks: dict[Sensor, Track], classes: list[str]) -> tuple[dict[Sensor, Track], list[str]]:
    """Leaves gestures with no sound to the motion sensors. Also returns the names of those gestures."""
    if "audio" not in tracks or len(tracks) == 1:
        return tracks, []
    silent = silent_classes(tracks["audio"], classes)
    tracks = dict(tracks)
    tracks["audio"] = tracks["audio"].without(map(classes.index, silent))
    return {x: each for x, each in tracks.items() if (each.label >= 0).any()}, silent


def _idle_takes(sensor: Sensor, amount: float) -> list[Take]:
    """Simulated people who are not playing, so that a model learns rest without the user recording any."""
    people, seconds = IDLE_AMOUNT[sensor]
    return [
        perform(
            random_programme(seed, seconds, articulations=()), Player.random(seed, True), Room.random(seed), seed
        ).take(sensors=(sensor,), depth_shape=HALF_DEPTH_SHAPE)
        for seed in range(IDLE_SEED, IDLE_SEED + max(2, round(people * amount)))
    ]


def _readers(turns: list[Floats]) -> Callable[[Sensor, SensorFeed], TrackReader]:
    return lambda sensor, feed: _DepthReader(feed, turns) if isinstance(feed, DepthFeed) else TrackReader(sensor, feed)


class _DepthReader(TrackReader):
    """Also gathers a copy of the track for each turn of the camera. The bow moves alike from any angle."""

    def __init__(self, feed: DepthFeed, turns: list[Floats]) -> None:
        super().__init__("depth", feed)
        self._feed, self._turns = feed, turns
        self._feeds = [replace(feed) for _ in turns]
        self._copies = [TrackReader("depth", each, turned=True) for each in self._feeds]

    def read(self, sample: DepthFrame) -> None:
        view, bow = self._feed.see(sample)
        self.add(self._feed.rows(sample, view, bow))
        for turn, feed, copy in zip(self._turns, self._feeds, self._copies, strict=True):
            copy.add(feed.rows(*self._turned(sample, view, turn), bow))

    def tracks(
        self, number: int, labels: Iterable[Label], held: Iterable[Label], classes: Sequence[str]
    ) -> list[Track]:
        own = super().tracks(number, labels, held, classes)
        return own + [track for copy in self._copies for track in copy.tracks(number, labels, held, classes)]

    def _turned(self, frame: DepthFrame, view: PlayerView | None, turn: Floats) -> tuple[DepthFrame, PlayerView | None]:
        pivot_mm = view.distance_mm if view else USUAL_DISTANCE_MM
        if self.feed.recipe == "paper":
            stride = max(1, frame.depth_mm.shape[1] // 128)  # still twice what the paper's 64 pixels show
            small = frame.depth_mm[::stride, ::stride]
            return replace(frame, depth_mm=rotate_depth(small, turn, FOCAL_PER_WIDTH * small.shape[1], pivot_mm)), view
        focal = pivot_mm * PATCH_PIXELS / PATCH_MM
        return frame, view and view.showing(rotate_depth(view.patch_mm, turn, focal, pivot_mm))
