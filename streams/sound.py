"""Sound at any rate, turned into the core's: one path for microphones and files."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import import_extra
from .samples import AUDIO_BLOCK, AUDIO_RATE_HZ

FULL_SCALE = 32768


class Resampler:
    def __init__(self) -> None:
        self._av = import_extra("av", "piano")
        self._resampler: Any = None
        self._source: tuple[str, str, int] | None = None

    def frame(self, frame: Any) -> NDArray[np.int16]:
        """From a PyAV frame of any layout, or from None at the end."""
        pieces = []
        source = frame and (frame.format.name, frame.layout.name, frame.sample_rate)
        if source != self._source:  # A broadcast can change from stereo to surround in mid-file.
            pieces += self._resampler.resample(None) if self._source else []
            self._resampler, self._source = self._av.AudioResampler("s16", "mono", AUDIO_RATE_HZ), source
        if frame:
            pieces += self._resampler.resample(frame)
        return np.concatenate([np.empty(0, np.int16), *(piece.to_ndarray()[0] for piece in pieces)])

    def mono(self, samples: NDArray[np.float32], rate_hz: int) -> NDArray[np.int16]:
        frame = self._av.AudioFrame.from_ndarray(np.ascontiguousarray(samples[None]), "flt", "mono")
        frame.sample_rate = rate_hz
        return self.frame(frame)


def whole_blocks(pcm: NDArray[np.int16]) -> tuple[NDArray[np.int16], NDArray[np.int16]]:
    """The blocks (n, AUDIO_BLOCK), and what is left over."""
    end = len(pcm) - len(pcm) % AUDIO_BLOCK
    return pcm[:end].reshape(-1, AUDIO_BLOCK), pcm[end:]


def level_db(pcm: NDArray[np.int16]) -> float:
    """The RMS level below full scale. Digital silence gives -120."""
    return float(10 * np.log10(np.mean(np.square(pcm / FULL_SCALE)) + 1e-12))
