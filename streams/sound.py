"""A microphone's sound at any rate, turned into the core's, with its level and pitch in words."""

import numpy as np
from numpy.typing import NDArray

from .errors import import_extra
from .samples import AUDIO_RATE_HZ

FULL_SCALE = 32768
LEVEL_RANGE_DB = 60
_NOTE_NAMES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "G#", "A", "Bb", "B")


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


def level_text(level: float) -> str:
    """A `level` signal in decibels below full scale. It is empty at rest."""
    return f"{round(LEVEL_RANGE_DB * (level - 1))} dB" if level > 0 else ""


def nearest_note(pitch: float) -> tuple[str, int]:
    """The name of a MIDI note number's nearest note, with middle C as C4, and the cents from it."""
    octave, step = divmod(round(pitch), 12)
    return f"{_NOTE_NAMES[step]}{octave - 1}", round(100 * (pitch - round(pitch)))
