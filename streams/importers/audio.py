"""Sound from an audio file, or from a video's own track."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import DownbowError
from ..samples import AUDIO_BLOCK, AUDIO_RATE_HZ, AudioBlock
from ..sound import Resampler
from .media import MAX_SECONDS, open_media, timed_frames

# Containers round their timestamps to a millisecond or to a frame. More than this is sound that was dropped.
_GAP_S = 0.05


@dataclass(frozen=True)
class AudioTrack:
    start_s: float
    pcm: NDArray[np.int16]

    @property
    def time_s(self) -> NDArray[np.float64]:
        """Its beginning and its end."""
        return self.start_s + np.array([0, len(self.pcm) / AUDIO_RATE_HZ])

    def samples(self, part: str, origin_s: float) -> Iterator[AudioBlock]:
        for first in range(0, len(self.pcm), AUDIO_BLOCK):
            block = self.pcm[first : first + AUDIO_BLOCK]
            end_s = self.start_s - origin_s + (first + len(block)) / AUDIO_RATE_HZ
            yield AudioBlock(part, end_s, end_s, block)


def read_audio(path: Path) -> AudioTrack | None:
    """None if the file has no sound."""
    resampler, pcm, start_s, length_s = Resampler(), bytearray(), None, 0.0
    with open_media(path) as media:
        # A phone can add a track of spatial audio that FFmpeg cannot decode.
        streams = [stream for stream in media.streams.audio if stream.codec_context]
        for time_s, frame in timed_frames(path, media, streams[0]) if streams else ():
            start_s = time_s if start_s is None else start_s
            if (gap_s := time_s - start_s - length_s) > _GAP_S:  # Silence keeps what follows in step with the picture.
                pcm += bytes(2 * round(gap_s * AUDIO_RATE_HZ))
                length_s += gap_s
            length_s += frame.samples / frame.sample_rate
            if length_s > MAX_SECONDS:
                raise DownbowError(f"{path} has more than {MAX_SECONDS / 3600:g} hours of sound. Split it.")
            pcm += resampler.frame(frame).tobytes()
    pcm += resampler.frame(None).tobytes()
    return AudioTrack(start_s, np.frombuffer(pcm, np.int16)) if pcm and start_s is not None else None
