"""Landmarks from video files, found in a child process where MediaPipe can crash without harm."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from ...streams.atomic import atomic
from ...streams.errors import DownbowError
from ...streams.framing import Framing
from ...streams.importers.hand import HandTrack
from ...streams.importers.media import open_media, timed_frames
from ...streams.launcher import ChildProcess, Parent
from .bundles import require_bundles
from .overlay import contact_sheet, draw
from .tracker import Body, Picture, Tracker, upright

# The networks work at 30 frames a second, and a phone's 60 or 240 would only take longer.
LEAST_STEP_S = 0.025
# The hand's crop gains nothing beyond full HD.
LONGEST_SIDE_PX = 1920
OVERLAY_TILES = 9
# Ample for starting MediaPipe, or for one frame, on a machine that is busy with other work.
STUCK_AFTER_S = 300.0


class VideoReader:
    """One child serves a whole import, since MediaPipe takes a second to load."""

    def __init__(self, bundles: Path | None, overlays: Path | None, on_progress: Callable[[float], None]) -> None:
        self._bundles, self._overlays, self._on_progress = bundles, overlays, on_progress
        self._child: ChildProcess | None = None
        self._answers: Iterator[list[Any]] = iter(())

    def __call__(self, path: Path, framing: Framing) -> HandTrack:
        if self._child is None:
            self._child = ChildProcess(__name__, str(require_bundles(self._bundles)), low_priority=True)
            self._answers = self._child.messages(HandTrack)
        overlay = self._overlays and str(self._overlays / f"{path.stem}.png")
        self._child.send(str(path), framing.model_dump(mode="json", include=set(Framing.model_fields)), overlay)
        while True:
            watchdog = threading.Timer(STUCK_AFTER_S, self._child.kill)
            watchdog.daemon = True
            watchdog.start()
            answer = next(self._answers, None)
            watchdog.cancel()
            match answer:
                case [HandTrack() as track]:
                    return track
                case [str(failure)]:
                    raise DownbowError(failure)
                case [share]:
                    self._on_progress(share)
                case _:
                    raise DownbowError(
                        f"{path}: MediaPipe or the decoder crashed or hung on it ({self._child.last_words()}). "
                        "Convert it to MP4, and try again."
                    )

    def close(self) -> None:
        if self._child:
            self._child.kill()
            self._child = None


def serve(parent: Parent, bundles: str) -> None:
    for path, framing, overlay in parent.messages():
        try:
            parent.send(_track(Path(path), Framing(**framing), Path(bundles), overlay and Path(overlay), parent.send))
        except DownbowError as error:
            parent.send(str(error))
        except Exception as error:
            parent.send(f"{path}: finding the landmarks failed ({type(error).__name__}: {error}). Check the file.")


def _track(
    path: Path, framing: Framing, bundles: Path, overlay: Path | None, on_progress: Callable[[float], None]
) -> HandTrack:
    rows, tiles, every = [], [], 1
    with open_media(path) as media, closing(Tracker(framing, bundles)) as tracker:
        duration_s = (media.duration or 0) / 1e6
        for time_s, picture, body, hand in _followed(tracker, _pictures(path, media, framing)):
            if overlay and len(rows) % every == 0:
                tiles.append(draw(picture, body, hand, framing.region, f"{time_s:.1f} s, {body.side} arm"))
                if len(tiles) == 2 * OVERLAY_TILES:  # Evenly spread, without trusting the stated length.
                    tiles, every = tiles[::2], 2 * every
            rows.append((time_s, body.pose, hand, body.side == "left", picture.shape[1] / picture.shape[0]))
            on_progress(min(time_s / duration_s, 1.0) if duration_s else 0.0)
    if len(rows) < 2:
        raise DownbowError(f"{path} has no moving picture. If it is sound alone, list it under 'audio'.")
    if overlay:
        chosen = np.unique(np.linspace(0, len(tiles) - 1, OVERLAY_TILES).round().astype(int))
        with atomic(overlay) as draft:
            draft.write_bytes(contact_sheet([tiles[index] for index in chosen]))
    return HandTrack(*map(np.array, zip(*rows, strict=True)))


def _followed(
    tracker: Tracker, pictures: Iterator[tuple[float, Picture]]
) -> Iterator[tuple[float, Picture, Body, Any]]:
    """The pose takes as long as decoding and the hand together, so it has a thread to itself."""
    waiting: deque[tuple[float, Picture, Future[Body]]] = deque()

    def finish() -> tuple[float, Picture, Body, Any]:
        time_s, picture, body = waiting.popleft()
        return time_s, picture, body.result(), tracker.hand(picture, body.result())

    with ThreadPoolExecutor(1) as poses:
        for time_s, picture in pictures:
            waiting.append((time_s, picture, poses.submit(tracker.body, picture, time_s)))
            if len(waiting) > 3:
                yield finish()
        while waiting:
            yield finish()


def _pictures(path: Path, media: Any, framing: Framing) -> Iterator[tuple[float, Picture]]:
    """As a player would show them: upright, with square pixels, and each at its own time."""
    stream, last_s = media.streams.best("video"), -np.inf
    if stream:
        stream.thread_type = "AUTO"
    for time_s, frame in timed_frames(path, media, stream) if stream else ():
        if time_s < last_s - 1:
            raise DownbowError(f"{path}: time runs backwards after {last_s:.1f} s. Convert it to MP4, or split it.")
        if time_s - last_s >= LEAST_STEP_S + 1e-4:
            last_s, width = time_s, frame.width * float(stream.sample_aspect_ratio or 1)
            scale = min(1.0, LONGEST_SIDE_PX / max(width, frame.height))
            size = {"width": round(width * scale), "height": round(frame.height * scale)}
            yield time_s, upright(frame.to_ndarray(format="rgb24", **size), framing, -frame.rotation)
