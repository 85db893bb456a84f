"""Sound to rehearse with: the session's own, or a file's. It is read from any place, and never held whole."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..streams.errors import DownbowError, import_extra
from ..streams.importers.media import open_media, timed_frames
from ..streams.samples import AUDIO_RATE_HZ, AudioBlock
from ..streams.session import Session

SUFFIXES = (".wav", ".flac", ".aiff", ".aif", ".m4a", ".mp3", ".ogg", ".opus", ".mp4", ".mov")
# Lets a decoder settle, and covers the time that a recorded block took to arrive.
_RUN_UP_S = 0.3
# Timestamps are rounded and clocks drift. Beyond this, silence is added or sound is dropped to stay in step.
_DRIFT_S = 0.03
_SILENCE_S = 0.1

Stereo = NDArray[np.float32]
"""(samples, 2)"""


@dataclass(frozen=True)
class SessionTrack:
    session: Session
    part: str

    @property
    def name(self) -> str:
        return f"{self.part}'s microphone"

    def frames(self, start_s: float) -> Iterator[tuple[float, Any]]:
        """PyAV frames, each with the session's time at its beginning."""
        av = import_extra("av", "audio")
        for block in self.session.entries(["audio"], self.part, start_s=start_s - _RUN_UP_S):
            if isinstance(block, AudioBlock) and len(block.pcm):
                frame = av.AudioFrame.from_ndarray(block.pcm[None], "s16", "mono")
                frame.sample_rate = AUDIO_RATE_HZ
                yield block.time_s - len(block.pcm) / AUDIO_RATE_HZ, frame


@dataclass(frozen=True)
class FileTrack:
    path: Path
    offset_s: float = 0.0
    """The time in the file at which the session begins."""

    @property
    def name(self) -> str:
        return self.path.name

    def frames(self, start_s: float) -> Iterator[tuple[float, Any]]:
        with open_media(self.path) as media:
            stream = next((stream for stream in media.streams.audio if stream.codec_context), None)
            if stream is None:
                raise DownbowError(f"{self.path} has no sound. Name another file with --audio.")
            from_us = round(1e6 * (start_s + self.offset_s - _RUN_UP_S))
            if from_us >= (media.duration or np.inf):
                return
            if from_us > 0:
                media.seek(from_us + (media.start_time or 0))
            for time_s, frame in timed_frames(self.path, media, stream):
                yield time_s - self.offset_s, frame


Track = SessionTrack | FileTrack


def find_track(session: Session, file: Path | None, offset_s: float) -> Track | None:
    """The file that is named, or else one with the session's name beside it, or else the session's own sound."""
    if file and not file.is_file():
        raise DownbowError(f"{file} is not there. Check the path given to --audio.")
    beside = (session.path.with_suffix(suffix) for each in SUFFIXES for suffix in (each, each.upper()))
    if file := file or next(filter(Path.is_file, beside), None):
        return FileTrack(file, offset_s)
    return next(
        (SessionTrack(session, part) for part in session.header.parts if "audio" in session.sensors(part)), None
    )


def stereo(track: Track, start_s: float, speed: float, rate_hz: int) -> Iterator[Stereo]:
    """Endless sound from exactly this place, at this speed and its own pitch."""
    pieces = _in_step(track.frames(start_s), start_s, rate_hz)
    return pieces if speed == 1 else _stretched(pieces, speed, rate_hz)


def _in_step(frames: Iterable[tuple[float, Any]], start_s: float, rate_hz: int) -> Iterator[Stereo]:
    av, silence = import_extra("av", "audio"), np.zeros((round(_SILENCE_S * rate_hz), 2), np.float32)
    resamplers, given, exact = {}, 0, True
    for time_s, frame in frames:
        if (source := (frame.format.name, frame.layout.name, frame.sample_rate)) not in resamplers:
            resamplers[source] = av.AudioResampler("flt", "stereo", rate_hz)
        frame.pts = None
        pcm = np.concatenate([silence[:0], *map(_samples, resamplers[source].resample(frame))])
        ahead = round((time_s - start_s) * rate_hz) - given
        ahead *= exact or abs(ahead) > _DRIFT_S * rate_hz
        for first in range(0, ahead, len(silence)):
            yield silence[: ahead - first]
        pcm = pcm[max(-ahead, 0) :]
        given, exact = given + max(ahead, 0) + len(pcm), not len(pcm)
        if len(pcm):
            yield pcm
    while True:
        yield silence


def _stretched(pieces: Iterator[Stereo], speed: float, rate_hz: int) -> Iterator[Stereo]:
    av = import_extra("av", "audio")
    graph, time_base, given = av.filter.Graph(), Fraction(1, rate_hz), 0
    source = graph.add_abuffer(sample_rate=rate_hz, format="flt", layout="stereo", time_base=time_base)
    tempi = [speed] if speed >= 0.5 else [speed**0.5] * 2  # One filter goes no slower than half.
    graph.link_nodes(source, *(graph.add("atempo", str(x)) for x in tempi), graph.add("abuffersink")).configure()
    for pcm in pieces:
        frame = av.AudioFrame.from_ndarray(pcm.reshape(1, -1), "flt", "stereo")
        frame.sample_rate, frame.time_base, frame.pts, given = rate_hz, time_base, given, given + len(pcm)
        graph.push(frame)
        while True:
            try:
                yield _samples(graph.pull())
            except BlockingIOError:
                break


def _samples(frame: Any) -> Stereo:
    return frame.to_ndarray().reshape(-1, 2)
