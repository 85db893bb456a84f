"""Sound from an audio file or a video, as one channel at the core's rate.

A file is read twice: once to measure its tracks, and once to mix them.
"""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import DownbowError, import_extra
from ..samples import AUDIO_BLOCK, AUDIO_RATE_HZ, AudioBlock
from ..sound import FULL_SCALE
from .media import MAX_SECONDS, damaged, open_media, timed_frames, too_long
from .mixdown import SILENT_POWER, Piece, gain_for, has_sound, measure, mix_for

# libsndfile reads these, and is part of the base install. Everything else needs FFmpeg.
PLAIN_SUFFIXES = (".wav", ".wave", ".bwf", ".rf64", ".w64", ".flac", ".aif", ".aiff")
# How libsndfile logs a file that is shorter than its header says. One written to a pipe claims the largest size.
_CUT_SHORT = r"(data|SSND) : (?!4294967295|2147483647)\d+ \(should be"
# Containers round their timestamps to a millisecond or to a frame. More than this is sound that was dropped.
_GAP_S = 0.05
log = logging.getLogger(__name__)

# Each call reads one of a file's streams from its beginning.
Stream = Callable[[], Iterator[Piece]]


@dataclass(frozen=True)
class AudioTrack:
    start_s: float
    pcm: NDArray[np.int16]
    block: int = AUDIO_BLOCK

    @property
    def time_s(self) -> NDArray[np.float64]:
        """Its beginning and its end."""
        return self.start_s + np.array([0, len(self.pcm) / AUDIO_RATE_HZ])

    def samples(self, part: str, origin_s: float) -> Iterator[AudioBlock]:
        for first in range(0, len(self.pcm), self.block):
            block = self.pcm[first : first + self.block]
            end_s = self.start_s - origin_s + (first + len(block)) / AUDIO_RATE_HZ
            yield AudioBlock(part, end_s, end_s, block)


def read_audio(path: Path, track: int | None = None) -> AudioTrack | None:
    """None if the file has no track of sound. `track` counts from 1, and on through all of a video's streams."""
    streams = [(stream, levels) for stream in _streams(path) if (levels := measure(path, stream()))]
    if not streams:
        return None
    tracks = [(stream, levels, channel) for stream, levels in streams for channel in range(len(levels.peaks))]
    powers = np.concatenate([levels.powers for _, levels in streams])
    sounding = (np.flatnonzero(has_sound(powers)) + 1).tolist()
    listed = ", ".join(map(str, sounding))
    if track and track > len(tracks):
        raise DownbowError(f"{path} has no track {track}: its last is track {len(tracks)}. Choose another.")
    stream, levels, channel = tracks[(track or next(iter(sounding), 1)) - 1]
    if track and sounding and track not in sounding and powers[track - 1] < SILENT_POWER:
        raise DownbowError(f"{path}: track {track} is silent. Choose one that has sound: {listed}.")
    weights = np.eye(len(levels.peaks))[channel] if track else mix_for(path, levels)
    if not sounding:
        log.warning("%s is silent from start to end.", path)
    elif not track and len(sounding) > 1 and (len(tracks) > 2 or len(streams) > 1):
        first = next(n for n, each in enumerate(tracks, 1) if each[1] is levels)
        used = ", ".join(str(first + each) for each in np.flatnonzero(weights))
        log.warning("%s has sound on tracks %s. Using %s; name one under 'track' to choose.", path, listed, used)
    return _mixed(stream(), (weights * gain_for(path, levels, weights)).astype(np.float32))


def _mixed(pieces: Iterator[Piece], weights: NDArray[np.float32]) -> AudioTrack:
    import soxr

    pcm, resampler, start_s, length_s = bytearray(), None, 0.0, 0.0

    def add(mono: NDArray[np.float32], last: bool = False) -> None:
        assert resampler
        steps = np.rint(resampler.resample_chunk(mono, last) * FULL_SCALE)
        pcm.extend(steps.clip(-FULL_SCALE, FULL_SCALE - 1).astype(np.int16).tobytes())

    for time_s, rate_hz, samples in pieces:
        if resampler is None:
            resampler, start_s = soxr.ResampleStream(rate_hz, AUDIO_RATE_HZ, 1), time_s
        if (gap_s := time_s - start_s - length_s) > _GAP_S:  # Silence keeps what follows in step with the picture.
            for first in range(0, missing := round(gap_s * rate_hz), rate_hz):
                add(np.zeros(min(rate_hz, missing - first), np.float32))
            length_s += gap_s
        length_s += len(samples) / rate_hz
        add(samples @ weights)
    add(np.zeros(0, np.float32), last=True)
    return AudioTrack(start_s, np.frombuffer(pcm, np.int16))


def _streams(path: Path) -> list[Stream]:
    import soundfile

    if path.suffix.lower() in PLAIN_SUFFIXES:
        # A WAV can also wrap a codec that only FFmpeg has.
        with suppress(soundfile.LibsndfileError), path.open("rb") as file, soundfile.SoundFile(file) as sound:
            if sound.frames / sound.samplerate <= MAX_SECONDS and sound.frames:
                if re.search(_CUT_SHORT, sound.extra_info):
                    length_s = sound.frames / sound.samplerate
                    log.warning("%s is truncated. Importing the %.1f s that it holds.", path, length_s)
                return [partial(_plain_pieces, path)]
    with open_media(path) as media:
        # A phone can add a track of spatial audio that FFmpeg cannot decode.
        return [partial(_decoded_pieces, path, each.index) for each in media.streams.audio if each.codec_context]


def _plain_pieces(path: Path) -> Iterator[Piece]:
    import soundfile

    try:
        with path.open("rb") as file, soundfile.SoundFile(file) as sound:
            count = 0
            while len(samples := sound.read(min(sound.samplerate, 1 << 16), "float32", always_2d=True)):
                yield Piece(count / sound.samplerate, sound.samplerate, np.asarray(samples, np.float32))
                count += len(samples)
    except soundfile.LibsndfileError as error:
        raise damaged(path, error.error_string) from error


def _decoded_pieces(path: Path, index: int) -> Iterator[Piece]:
    """All in the first frame's layout and rate: a broadcast can change from stereo to surround in mid-file."""
    av = import_extra("av", "audio")
    source = converter = first = None
    length_s = 0.0
    with open_media(path) as media:
        for time_s, frame in timed_frames(path, media, media.streams[index]):
            first = first or frame
            if source != (source := (frame.format.name, frame.layout.name, frame.sample_rate)) or not converter:
                converter = av.AudioResampler("flt", first.layout, first.sample_rate)
            if (length_s := length_s + frame.samples / frame.sample_rate) > MAX_SECONDS:
                raise too_long(path)
            for each in converter.resample(frame):
                yield Piece(time_s, first.sample_rate, each.to_ndarray().reshape(each.samples, -1))
