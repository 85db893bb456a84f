"""How the tracks of a recording become one, without cancelling each other or clipping."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import DownbowError
from ..samples import Floats

# -80 dBFS: an input with nothing plugged in, or dither.
SILENT_POWER = 1e-8
# A track 50 dB under the loudest is unused, and would only make the mix quieter.
_UNUSED = 1e-5
_MAX_TRACKS = 64
# Room for the peaks that resampling finds between samples.
_LOUD_PEAK = 0.9
# A float or 24-bit recording can be too quiet for a session's 16 bits: under -70 dBFS, it is raised to -30.
_FAINT_PEAK, _RAISED_PEAK = 3e-4, 0.03
log = logging.getLogger(__name__)


class Piece(NamedTuple):
    time_s: float
    rate_hz: int
    samples: NDArray[np.float32]
    """(n, tracks), with full scale at 1."""


@dataclass(frozen=True)
class Levels:
    covariances: Floats
    """(seconds, tracks, tracks)"""
    peaks: Floats
    """(tracks,)"""

    @property
    def powers(self) -> Floats:
        """Of each track, in its loudest second."""
        return np.einsum("sii->si", self.covariances).max(axis=0)


def measure(path: Path, pieces: Iterable[Piece]) -> Levels | None:
    """None if there are no samples."""
    covariances, peaks, held = [], [], []

    def close_second() -> None:
        samples = np.concatenate(held).T.astype(np.float64, order="C")
        peaks.append(np.abs(samples).max(axis=1))
        if not np.isfinite(peaks[-1]).all():
            raise DownbowError(f"{path} has samples that are not numbers, near {len(covariances)} s. Export it again.")
        covariances.append(np.atleast_2d(np.cov(samples, bias=True)))
        held.clear()

    count = 0
    for _, rate_hz, samples in pieces:
        if samples.shape[1] > _MAX_TRACKS:
            raise DownbowError(f"{path} has {samples.shape[1]} tracks, and the limit is {_MAX_TRACKS}. Split it.")
        for first in range(0, len(samples), rate_hz):
            held.append(samples[first : first + rate_hz])
            if (count := count + len(held[-1])) >= rate_hz:
                close_second()
                count = 0
    if count:
        close_second()
    return Levels(np.array(covariances), np.max(peaks, axis=0)) if peaks else None


def has_sound(powers: Floats) -> NDArray[np.bool_]:
    return powers > max(_UNUSED * powers.max(), 1e-20)


def mix_for(path: Path | None, levels: Levels) -> Floats:
    """A weight for each track: the mean of those that have sound, unless they cancel. Only a file is warned of."""
    used = has_sound(levels.powers)
    if not used.any():
        return np.zeros(len(used))
    mean = used / used.sum()
    # The signs of the strongest pattern in the tracks say which are wired the other way round.
    pattern = np.linalg.eigh(levels.covariances.sum(axis=0))[1][:, -1]
    flipped = np.where(pattern * pattern[used.argmax()] < 0, -mean, mean)
    loudest = np.eye(len(used))[levels.powers.argmax()]
    # What each second of the mean would hold if the tracks had nothing in common.
    unrelated = np.einsum("sii,i->s", levels.covariances, mean**2)
    heard = unrelated > _UNUSED * unrelated.max()
    for weights in (mean, flipped):
        powers = np.einsum("sij,i,j->s", levels.covariances, weights, weights)
        if powers.sum() > unrelated.sum() / 2 and (powers[heard] > unrelated[heard] / 100).all():
            break
    else:
        weights = loudest
    if path and weights is not mean:
        remedy = "Some are inverted" if weights is flipped else f"Only track {loudest.argmax() + 1} is used"
        log.warning("%s: its tracks are out of phase, and cancel each other. %s.", path, remedy)
    return weights


def gain_for(path: Path, levels: Levels, weights: Floats) -> float:
    """1, unless the mix would not fit a session's 16 bits."""
    peak = float(np.abs(weights) @ levels.peaks)
    finer_than_16_bits = (levels.peaks * 32768 % 1).any()
    if peak > 1 + 1e-6:
        gain = _LOUD_PEAK / peak
    elif 0 < peak < _FAINT_PEAK and finer_than_16_bits:
        gain = _RAISED_PEAK / peak
    else:
        return 1.0
    log.warning("%s peaks at %+.1f dBFS, so its level is changed by %+.1f dB.", path, *20 * np.log10([peak, gain]))
    return gain
