"""IMU readings from a plain CSV or from the logs of two Myo tools."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..clock import even_times
from ..errors import DownbowError
from ..samples import IMU_RATE_HZ, ImuSample
from ..units import ACCEL_UNITS, GYRO_UNITS, doubtful_unit
from .table import Table, open_table, read_numbers, with_row_of_units
from .timing import check_times

_PLAIN = ["t", "ax", "ay", "az", "gx", "gy", "gz"]
_MYO_WIDE = ["timestamp", *(f"{sensor}_{axis}" for sensor in ("acceleration", "gyroscope") for axis in "xyz")]
_MYO_SPLIT = ["timestamp", "x", "y", "z"]
_MYO_FILE = re.compile(r"(.*)(accelerometer|gyro|orientation)(.*)", re.IGNORECASE)
_EXPECTED = "the columns t,ax,ay,az,gx,gy,gz, or those of a Myo log"
# Twice the widest ranges that wearable sensors offer.
_LIMITS = [64.0] * 3 + [8000.0] * 3

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Units:
    """Units that the user has stated. None means g and °/s, checked against how an arm moves."""

    accel: str | None = None
    gyro: str | None = None


@dataclass(frozen=True)
class ImuTrack:
    time_s: Array
    arrival_s: Array
    readings: Array
    """(n, 6): acceleration in g, then rotation in °/s."""

    def samples(self, part: str, origin_s: float) -> Iterator[ImuSample]:
        for row in np.column_stack([self.time_s - origin_s, self.arrival_s - origin_s, self.readings]):
            time_s, arrival_s, ax, ay, az, gx, gy, gz = row.tolist()
            yield ImuSample(part, time_s, arrival_s, (ax, ay, az), (gx, gy, gz))


def read_imu(path: Path, units: Units) -> ImuTrack:
    table = open_table(path, lambda found: any(map(found.issuperset, (_PLAIN, _MYO_WIDE, _MYO_SPLIT))), _EXPECTED)
    table = with_row_of_units(table)
    plain = set(table.columns).issuperset(_PLAIN)
    if plain:
        _check_headings(table, units)
        lines, values = read_numbers(table, _PLAIN)
    elif set(table.columns).issuperset(_MYO_WIDE):
        lines, values = read_numbers(table, _MYO_WIDE)
    else:
        lines, values = _read_myo_pair(path)
    # Both Myo tools stamp a packet in microseconds when it arrives.
    arrival_s = values[:, 0] if plain else (values[:, 0] - values[0, 0]) / 1e6
    check_times(arrival_s, lambda index: f"{path}, line {lines[index]}")
    readings = values[:, 1:] * np.repeat([ACCEL_UNITS[units.accel or "g"], GYRO_UNITS[units.gyro or "deg/s"]], 3)
    if len(bad := np.argwhere(np.abs(readings) > _LIMITS)):
        row, column = bad[0]
        raise DownbowError(
            f"{path}, line {lines[row]}: {readings[row, column]:g} {'g' if column < 3 else '°/s'} is more than a "
            "sensor can read. Mend that line, or convert the file to g and °/s (see --accel-unit)."
        )
    _check_units(path, readings, units)
    time_s = arrival_s if plain else np.array(even_times(arrival_s.tolist(), IMU_RATE_HZ))
    return ImuTrack(time_s, arrival_s, readings)


def _read_myo_pair(path: Path) -> tuple[NDArray[np.int64], Array]:
    """Myo Data Capture writes `accelerometer-N.csv` and `gyro-N.csv`, a row in each for every packet."""
    name = _MYO_FILE.fullmatch(path.name)
    if name is None:
        raise DownbowError(
            f"{path} has the columns of a Myo Data Capture log, but its name says neither 'accelerometer' nor 'gyro'. "
            "Give the two files their names back."
        )
    paths, tracks = [], []
    for kind in ("accelerometer", "gyro"):
        paths.append(path if name[2].lower() == kind else path.with_name(f"{name[1]}{kind}{name[3]}"))
        if not paths[-1].is_file():
            raise DownbowError(f"{path} is part of a Myo Data Capture log. Put {paths[-1].name} beside it.")
        table = open_table(paths[-1], lambda found: found.issuperset(_MYO_SPLIT), "the columns timestamp,x,y,z")
        tracks.append(read_numbers(table, _MYO_SPLIT))
    (lines, accel), (_, gyro) = tracks
    count = min(len(accel), len(gyro))
    differing = np.flatnonzero(accel[:count, 0] != gyro[:count, 0])
    # The tool may be closed between writing a packet to one file and to the other.
    if len(differing) or abs(len(accel) - len(gyro)) > 1:
        line = lines[differing[0] if len(differing) else count - 1]
        raise DownbowError(
            f"{paths[0]}, line {line}: from here its timestamps differ from those of {paths[1].name}. "
            "Use the two files of one recording, and remove rows from both or neither."
        )
    return lines[:count], np.column_stack([accel[:count], gyro[:count, 1:]])


def _check_headings(table: Table, units: Units) -> None:
    for column, unit in zip(table.columns, table.units, strict=False):
        if column in _PLAIN[1:4] and "m" in unit and units.accel is None:
            option = "mg" if unit.endswith("g") else "m/s2"
            raise DownbowError(f"{table.path}: {column} is in {unit}. Convert it to g, or pass --accel-unit {option}.")
        if column in _PLAIN[4:] and "rad" in unit and units.gyro is None:
            raise DownbowError(f"{table.path}: {column} is in {unit}. Convert it to °/s, or pass --gyro-unit rad/s.")


def _check_units(path: Path, readings: Array, units: Units) -> None:
    kind, why = doubtful_unit(readings) or ("", "")
    if kind == "accel" and units.accel is None:
        raise DownbowError(f"{path}: {why}. Pass --accel-unit m/s2, or --accel-unit g if it really is in g.")
    if kind == "gyro" and units.gyro is None:
        raise DownbowError(f"{path}: {why}. Pass --gyro-unit rad/s, or --gyro-unit deg/s if it really is in °/s.")
