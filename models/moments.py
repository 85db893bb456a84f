"""Picks the moments of a track at which networks are described and scored."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from ..recognition.card import BranchName
from ..streams.samples import Floats
from .tracks import Ints, Track

Inputs = Mapping[BranchName, Floats]


def spread(usable: NDArray[np.bool_], most: int) -> Ints:
    """Up to `most` of the usable rows, evenly spaced."""
    rows = np.flatnonzero(usable)
    return rows[:: -(-len(rows) // most) or 1]


def held_moments(track: Track, every_s: float) -> tuple[Ints, Ints]:
    """Identifiers that mean the same take and time in any sensor's track, and the held-out row at each."""
    rows = np.flatnonzero(track.held & ~track.turned & (track.label >= 0))
    moments, first = np.unique(
        track.take[rows] * 2**32 + (track.time_s[rows] // every_s).astype(int), return_index=True
    )
    return moments, rows[first]


def in_batches(ends: Ints, function: Callable[[Ints], Inputs], size: int = 32) -> dict[BranchName, Floats]:
    """Apply `function` to a few windows at a time, so that depth clips never fill the memory."""
    results = [function(ends[start : start + size]) for start in range(0, len(ends), size)]
    return {name: np.concatenate([result[name] for result in results]) for name in results[0]}
