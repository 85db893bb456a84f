"""Rows of IMU readings, checked as an imported log is."""

import logging
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..streams.errors import DownbowError
from ..streams.importers.imu import LIMITS, Units, check_readings
from ..streams.importers.timing import check_times, usual_step
from ..streams.imu_faults import is_moving
from ..streams.units import ACCEL_UNITS, GYRO_UNITS
from .arguments import as_numbers, require_finite

# A stream is judged in stretches of this length. The fewest rows keep one gap from passing for a slow clock, and the
# most find a clock that hardly runs.
STRETCH_S, FEWEST_ROWS, MOST_ROWS = 5.0, 8, 50_000
log = logging.getLogger(__name__)

Array = NDArray[np.float64]


class ImuRows:
    def __init__(self, accel_unit: str | None, gyro_unit: str | None) -> None:
        for name, unit, known in (("accel_unit", accel_unit, ACCEL_UNITS), ("gyro_unit", gyro_unit, GYRO_UNITS)):
            if unit is not None and unit not in known:
                raise DownbowError(f"{name} takes {' or '.join(map(repr, known))}, and not {unit!r}.")
        self._units = Units(accel_unit, gyro_unit)
        self._factors = np.repeat([ACCEL_UNITS[accel_unit or "g"], GYRO_UNITS[gyro_unit or "deg/s"]], 3)
        self._limits = np.repeat([LIMITS["accel"], LIMITS["gyro"]], 3)
        self._unjudged: list[Array] = []
        self._unjudged_rows = 0
        self._proven = False

    def read(self, values: ArrayLike) -> tuple[Array | None, Array]:
        """The times, if there is a column of them, and the (n, 6) readings in g and °/s."""
        given = as_numbers(values, "imu")
        rows = np.atleast_2d(given) if given.size else np.empty((0, 7))
        if rows.ndim != 2 or rows.shape[1] not in (6, 7):
            turned = rows.ndim == 2 and len(rows) in (6, 7)
            remedy = "It looks transposed: pass imu.T." if turned else "Pick those columns."
            raise DownbowError(
                f"imu has the shape {given.shape}, but needs rows of t, ax, ay, az, gx, gy, gz. {remedy}"
            )
        require_finite(rows, "imu", "Drop such rows, as in imu[np.isfinite(imu).all(axis=1)].")
        readings = rows[:, -6:] * self._factors
        if (beyond := np.abs(readings) > self._limits).any():
            row, column = np.argwhere(beyond)[0]
            unit, name = ("g", "accel_unit") if column < 3 else ("deg/s", "gyro_unit")
            raise DownbowError(
                f"imu, row {row}: {readings[row, column]:g} {unit} is more than a sensor can read. Check that the "
                f"columns are t, ax, ay, az, gx, gy, gz, and convert them to g and deg/s or pass {name}."
            )
        return (as_times(rows[:, 0], "imu") if rows.shape[1] == 7 else None), readings

    def judge(self, time_s: Array, readings: Array, whole: bool) -> None:
        """Refuse wrong units and a dead sensor. Once good movement has been seen, a later fault is only a warning."""
        self._unjudged.append(np.column_stack([time_s, readings]))
        self._unjudged_rows += len(time_s)
        long_enough = time_s[-1] - self._unjudged[0][0, 0] >= STRETCH_S and self._unjudged_rows >= FEWEST_ROWS
        if not (whole or long_enough or self._unjudged_rows >= MOST_ROWS):
            return
        rows, self._unjudged, self._unjudged_rows = np.concatenate(self._unjudged), [], 0
        if len(rows) < 2:
            return
        try:
            check_times(rows[:, 0], lambda index: "imu")
            check_readings("imu", rows[:, 1:], 1 / usual_step(rows[:, 0]), self._units)
        except DownbowError as error:
            message = re.sub(r"--(\w+)-unit ([\w/]+)", r'\1_unit="\2"', str(error))
            if not self._proven:
                raise DownbowError(message) from None
            log.warning("At %.0f s, %s", time_s[-1], message)
        self._proven = self._proven or is_moving(rows[:, 1:])


def as_times(values: Sequence[float] | np.ndarray, name: str) -> Array:
    times = np.atleast_1d(as_numbers(values, f"{name}'s time"))
    if times.ndim != 1:
        raise DownbowError(f"{name}'s times have the shape {times.shape}. Give one time for each sample, first.")
    if times.dtype.kind == "f" and times.itemsize < 8 and np.spacing(np.abs(times).max(initial=0)) > 0.005:
        raise DownbowError(f"{name}: {times.dtype} is too coarse for times of {times.max():g} s. Read them as float64.")
    require_finite(times, f"{name}'s time", "Drop those samples.")
    return times.astype(np.float64)
