"""Sound of any type, rate and width, cut anywhere, turned into the same short blocks. It never looks ahead."""

import numpy as np
import soxr
from numpy.typing import ArrayLike, NDArray

from ..streams.errors import DownbowError
from ..streams.importers.mixdown import Levels, has_sound, mix_for
from ..streams.samples import AUDIO_RATE_HZ
from ..streams.sound import FULL_SCALE
from .arguments import as_numbers, require_finite

BLOCK = AUDIO_RATE_HZ // 100  # 10 ms
RATES_HZ = (4_000, 384_000)
MAX_CHANNELS = 64
# A float recording may pass full scale by a few decibels. Far more is a whole number that was stored as a float.
LOUDEST = 16.0
PASSBAND_HZ = 7_400
REMIX_EVERY = 25  # blocks
FADE_OUT = np.linspace(1, 0, BLOCK)


def read_audio(values: ArrayLike, whole: bool) -> tuple[np.ndarray, float, float]:
    """(n, channels) as given, with the values of its silence and its full scale."""
    given = as_numbers(values, "audio")
    frames = given.reshape(-1, 1) if given.ndim < 2 else given
    if frames.ndim != 2 or not 0 < frames.shape[1] <= MAX_CHANNELS:
        remedy = "It looks transposed: pass audio.T." if frames.ndim == 2 and frames.size else "Reshape it."
        raise DownbowError(f"audio has the shape {given.shape}, but needs (n,) or (n, channels). {remedy}")
    peak = max(float(frames.max(initial=0)), -float(frames.min(initial=0)))
    if frames.dtype.kind == "f":
        if not peak <= LOUDEST:
            require_finite(frames, "audio", "Replace it with silence, as np.nan_to_num(audio, posinf=0) does.")
            raise DownbowError(f"audio reaches {peak:g}, but floats must lie from -1 to 1. Divide by its full scale.")
        return frames, 0.0, 1.0
    full_scale = 2.0 ** (8 * frames.itemsize - 1) if frames.itemsize < 8 else float(FULL_SCALE)
    if frames.itemsize == 8 and peak > FULL_SCALE:  # A list of whole numbers does not say how wide they are.
        raise DownbowError(
            f"audio reaches {peak:g}, which is more than 16 bits. Make it int32, or floats from -1 to 1."
        )
    if whole and frames.itemsize == 4 and 0 < peak <= FULL_SCALE:
        raise DownbowError("audio is int32 but holds only 16-bit values, so it would be silent. Make it int16.")
    return frames, full_scale if frames.dtype.kind == "u" and frames.itemsize < 8 else 0.0, full_scale


class AudioBlocks:
    def __init__(self, rate_hz: float | None, channels: int) -> None:
        if rate_hz is None or not RATES_HZ[0] <= rate_hz <= RATES_HZ[1]:
            raise DownbowError(
                f"audio needs its rate, from {RATES_HZ[0]} to {RATES_HZ[1]} Hz, as in rate=48000, and not {rate_hz}. "
                "A session's is its audio_rate."
            )
        self.rate_hz, self.channels = float(rate_hz), channels
        self.frames = self.blocks = 0
        """How many have gone in, and how many have come out."""
        self._resampler = _Resampler(self.rate_hz, channels) if rate_hz != AUDIO_RATE_HZ else None
        self._held = np.empty((0, channels), np.float32)
        self._covariance, self._weights = np.zeros((channels, channels)), np.zeros(channels)
        self._sounding = b""

    def push(self, frames: NDArray[np.float32]) -> NDArray[np.int16]:
        """(blocks, BLOCK): one for each 10 ms that these (n, channels) frames complete."""
        self.frames += len(frames)
        count = int(self.frames * (AUDIO_RATE_HZ // BLOCK) // self.rate_hz) - self.blocks
        held = np.concatenate([self._held, self._resampler.push(frames) if self._resampler else frames])
        blocks, self._held = held[: count * BLOCK].reshape(count, BLOCK, self.channels), held[count * BLOCK :]
        if self.channels > 1 and count:
            blocks = self._mixed(blocks)
        self.blocks += count
        return np.rint(blocks.reshape(count, BLOCK) * FULL_SCALE).clip(-FULL_SCALE, FULL_SCALE - 1).astype(np.int16)

    def _mixed(self, blocks: np.ndarray) -> np.ndarray:
        """(count, BLOCK) from (count, BLOCK, channels). Each is mixed as an import of the sound so far would be."""
        tracks = blocks.swapaxes(1, 2).astype(np.float64, order="C")  # numpy is quickest along the last axis
        centred, mixed = tracks - tracks.mean(axis=2, keepdims=True), []
        for number, (block, covariance) in enumerate(zip(tracks, centred @ centred.mT, strict=True), self.blocks):
            self._covariance += covariance
            before, sounding = self._weights, has_sound(self._covariance.diagonal()).tobytes()
            if sounding != self._sounding or not number % REMIX_EVERY:
                self._sounding = sounding
                self._weights = mix_for(None, Levels(self._covariance[None], np.ones(self.channels)))
            mixed.append(self._weights @ block)
            if self._weights is not before and before.any():  # A sudden change would click, and be heard as a note.
                mixed[-1] += FADE_OUT * ((before - self._weights) @ block)
        return np.array(mixed)


class _Resampler:
    """Soxr's own filters hold sound back for up to 40 ms. So a recursive one filters, and soxr only interpolates."""

    def __init__(self, rate_hz: float, channels: int) -> None:
        from scipy import signal  # It takes half a second, which sound at the core's rate need not spend.

        self._filter, self._sections = signal.sosfilt, None
        if rate_hz > AUDIO_RATE_HZ:
            self._sections = signal.ellip(12, 0.05, 80, PASSBAND_HZ, fs=rate_hz, output="sos")
            self._state = np.zeros((6, 2, channels))
        self._stream = soxr.ResampleStream(rate_hz, AUDIO_RATE_HZ, channels, quality="QQ")
        # Interpolation needs a few samples beyond its place. A millisecond's delay means that they have always come.
        self._lead = np.zeros((round(rate_hz / 1000), channels), np.float32)

    def push(self, frames: NDArray[np.float32]) -> np.ndarray:
        if self._sections is not None:
            # Without the tiny offset, the filter's state would decay in silence to numbers that are very slow to use.
            frames, self._state = self._filter(self._sections, frames + np.float32(1e-20), axis=0, zi=self._state)
        frames, self._lead = np.concatenate([self._lead, frames], dtype=np.float32), self._lead[:0]
        return self._stream.resample_chunk(np.ascontiguousarray(frames))
