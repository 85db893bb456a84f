"""A file's time column: its step, and checks on it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..errors import DownbowError

# No sensor for bowing is slower than 4 Hz or faster than 10 kHz. Milliseconds read as seconds fall outside.
_STEP_RANGE_S = (1e-4, 0.25)
_MAX_SPAN_S = 24 * 3600.0
_RUN = 48


def usual_step(times: NDArray[np.floating]) -> float:
    """Radios deliver several samples at once, so the step is taken over a run of them."""
    run = min(max(len(times) // 4, 1), _RUN)
    return float(np.median(times[run:] - times[:-run])) / run


def spread_repeats(time_s: NDArray[np.floating]) -> NDArray[np.floating]:
    """Some loggers give all the samples of a packet one time. These follow it at the usual step."""
    stamps_s, first, packet, counts = np.unique(time_s, return_index=True, return_inverse=True, return_counts=True)
    steps_s = np.minimum(np.diff(stamps_s, append=np.inf) / counts, usual_step(time_s))
    return time_s + (np.arange(len(time_s)) - first[packet]) * steps_s[packet]


def check_times(time_s: NDArray[np.floating], where: Callable[[int], str]) -> None:
    """`where(i)` names the file and the place in it of sample i."""
    if len(bad := np.flatnonzero(~np.isfinite(time_s))):
        raise DownbowError(f"{where(bad[0])}: the time is {time_s[bad[0]]}. Mend or remove it.")
    steps_s = np.diff(time_s)
    if len(bad := np.flatnonzero(steps_s < 0)):
        raise DownbowError(
            f"{where(bad[0] + 1)}: time runs backwards, from {time_s[bad[0]]:.10g} to {time_s[bad[0] + 1]:.10g} s. "
            "Sort by time, or split the file there if it holds two takes."
        )
    if not len(steps_s):
        return
    step_s = usual_step(time_s)
    if not _STEP_RANGE_S[0] <= step_s <= _STEP_RANGE_S[1]:
        raise DownbowError(
            f"{where(1)}: samples are {step_s:.3g} s apart, which cannot be right. "
            "Times must be in seconds, with their fractions; divide milliseconds by 1000."
        )
    if time_s[-1] - time_s[0] > _MAX_SPAN_S:
        jump = int(steps_s.argmax())
        raise DownbowError(
            f"{where(jump + 1)}: time jumps by {steps_s[jump]:.3g} s, and a take may last a day at most. "
            "Mend that time, or split the file there."
        )
