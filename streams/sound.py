"""A microphone's sound at any rate, turned into the core's, and its level."""

import numpy as np
from numpy.typing import NDArray

from .errors import import_extra
from .samples import AUDIO_RATE_HZ

FULL_SCALE = 32768


class Resampler:
    """For one stream of up to 64 channels. FFmpeg's resampler holds back 1 ms, and libsoxr's whole blocks."""

    def __init__(self, rate_hz: int, channels: int) -> None:
        self._av, self._rate_hz, self._layout = import_extra("av", "audio"), rate_hz, f"{channels} channels"
        self._resampler = self._av.AudioResampler("s16", self._layout, AUDIO_RATE_HZ)

    def convert(self, frames: NDArray[np.float32]) -> NDArray[np.int16]:
        """Both are (samples, channels)."""
        frame = self._av.AudioFrame.from_ndarray(np.ascontiguousarray(frames).reshape(1, -1), "flt", self._layout)
        frame.sample_rate = self._rate_hz
        pieces = [piece.to_ndarray()[0] for piece in self._resampler.resample(frame)]
        return np.concatenate([np.empty(0, np.int16), *pieces]).reshape(-1, frames.shape[1])


def level_db(pcm: NDArray[np.int16]) -> float:
    """The RMS level below full scale. Digital silence gives -120."""
    return float(10 * np.log10(np.mean(np.square(pcm / FULL_SCALE)) + 1e-12))
