"""What the networks read of each 10 ms of sound. None of it depends on the microphone's gain."""

from dataclasses import dataclass

import numpy as np

from ....streams.samples import AUDIO_RATE_HZ, Floats

HOP, WINDOW = 160, 1536
"""In samples. The window holds four cycles of a bass's low E."""
HOPS_PER_DECISION = 4
BANDS, CUES = 32, 8
LEVEL_CUES = 2
"""The first cues of a band are its levels, in units of `LEVEL_UNIT_DB`. The others are shares of it, from 0 to 1."""
LEVEL_UNIT_DB = 20.0
PER_SEMITONE, LOWEST_MIDI, PARTIALS = 3, 24, 282
"""The fine spectrum, from C1 to 7 kHz."""

BINS = 464  # of 15.6 Hz: above 7.25 kHz, resamplers and codecs differ
REMEMBERED = 9  # hops
PEAK_FALL = 0.004  # powers of ten in each hop: 4 dB a second
FLOOR = 1e-6  # of the recent peak's power
SILENCE = 1e-13  # a power well below 16-bit rounding


def _window(length: int, fall: int) -> Floats:
    """It rises slowly and falls quickly, so that the newest sound counts soon."""
    shape = np.r_[np.hanning(2 * (length - fall))[: length - fall], np.hanning(2 * fall)[fall:]]
    return np.pad(shape / shape.sum(), (WINDOW - length, 0)).astype(np.float32)


def triangles(centres_hz: Floats, bins: int, bin_hz: float) -> Floats:
    """(bins, centres - 2): each reaches to its neighbours' centres, or else to the next bin."""
    offsets = np.arange(bins)[:, None] * bin_hz - centres_hz[1:-1]
    widths = np.maximum(np.diff(centres_hz), bin_hz)
    return np.maximum(1 - np.maximum(-offsets / widths[:-1], offsets / widths[1:]), 0).astype(np.float32)


def hertz(midi: Floats) -> Floats:
    return 440.0 * 2 ** ((midi - 69) / 12)


_QUICK_WINDOWS = np.stack([_window(384, 96), _window(896, 224)])[:, -1024:]
_SLOW_WINDOW = _window(WINDOW, 480)
_TO_BANDS = triangles(np.geomspace(280, 7500, BANDS + 2) - 250, BINS, AUDIO_RATE_HZ / 1024)
_TO_PARTIALS = triangles(
    hertz(LOWEST_MIDI + np.arange(-1, PARTIALS + 1) / PER_SEMITONE), 2 * BINS, AUDIO_RATE_HZ / 2048
)


@dataclass(frozen=True, slots=True)
class Spectra:
    cues: Floats
    """(hops, BANDS, CUES)"""
    partials: Floats
    """(hops, PARTIALS): amplitudes, with full scale at about 0.5. Only these depend on the gain."""


class Analyser:
    """Gives the same spectra for hops that come together as for hops that come one by one."""

    def __init__(self) -> None:
        self._sizes = np.zeros((REMEMBERED, 4, BINS), np.float32)
        self._phase = self._turn = np.zeros((1, BINS), np.complex64)
        self._peak = np.log10(SILENCE)

    def analyse(self, windows: Floats) -> Spectra:
        """`windows` is (hops, WINDOW), with full scale at 1."""
        hops = len(windows)
        quick = np.fft.rfft(windows[:, None, -1024:] * _QUICK_WINDOWS, norm="forward")[..., :BINS] * 1024
        slow = np.abs(np.fft.rfft(windows * _SLOW_WINDOW, 2048, norm="forward")[:, : 2 * BINS]) * 2048
        amplitudes = np.abs(quick)
        size = amplitudes[:, 1]

        # Two spectra, and each again with its partials widened, so that vibrato is not taken for a new note.
        sizes = np.concatenate([self._sizes, np.empty((hops, 4, BINS), np.float32)])
        now = sizes[REMEMBERED:]
        now[:, 0::2], now[:, 1::2] = size[:, None], slow[:, None, ::2]
        np.maximum(now[:, 2:, 1:], now[:, :2, :-1], out=now[:, 2:, 1:])
        np.maximum(now[:, 2:, :-1], now[:, :2, 1:], out=now[:, 2:, :-1])

        def ago(count: int, which: int) -> Floats:
            return sizes[REMEMBERED - count : -count, which]

        # A steady partial turns by the same angle in every hop. A piano's do, and a bow's never quite do.
        phases = np.concatenate([self._phase, quick[:, 1] * (1 / (size + 1e-12))])
        turns = np.concatenate([self._turn, phases[1:] * phases[:-1].conj()])
        self._sizes, self._phase, self._turn = sizes[hops:], phases[-1:], turns[-1:]

        bins = np.zeros((hops, CUES + 1, BINS), np.float32)
        np.square(amplitudes, out=bins[:, :2])
        np.subtract(size, ago(2, 2), out=bins[:, 2])  # what has just risen
        np.subtract(ago(2, 0), now[:, 2], out=bins[:, 3])  # what has just fallen
        np.subtract(size, np.maximum(ago(6, 2), ago(9, 2)), out=bins[:, 4])  # what is new, and not merely back
        np.subtract(now[:, 1], ago(4, 3), out=bins[:, 5])  # what has risen, finely enough for low notes
        np.multiply(size, 0.5 * np.abs(turns[1:] - turns[:-1]), out=bins[:, 6])  # what is unsteady
        np.subtract(now[:, 1, 2:-2], np.maximum(now[:, 1, :-4], now[:, 1, 4:]), out=bins[:, 7, 2:-2])  # what is tone
        np.maximum(size, ago(2, 0), out=bins[:, 8])  # the whole, of which those are shares
        bands = (np.maximum(bins, 0, out=bins).reshape(-1, BINS) @ _TO_BANDS).reshape(hops, -1, BANDS)

        fallen = PEAK_FALL * np.arange(1, hops + 1)
        highest = np.maximum.accumulate(np.log10(bands[:, 1].sum(axis=1) + SILENCE) + fallen)
        peaks = np.maximum(highest, self._peak) - fallen
        self._peak = peaks[-1]
        peak = (10**peaks).astype(np.float32)[:, None, None]
        levels = np.log10(bands[:, :LEVEL_CUES] / peak + FLOOR) * (10 / LEVEL_UNIT_DB) + 1.5
        shares = np.sqrt(bands[:, LEVEL_CUES:CUES] / (bands[:, CUES:] + np.sqrt(peak * (10 * FLOOR))))
        cues = np.minimum(np.concatenate([levels, shares], axis=1), 1.5).transpose(0, 2, 1)
        return Spectra(cues, np.sqrt(np.square(slow) @ _TO_PARTIALS))
