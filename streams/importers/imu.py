"""IMU readings from a log in one file or two. `imu_header` finds the columns, and this settles their units."""

import itertools
import logging
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..axes import PHONE_FOREARM, ImuAxis
from ..clock import even_times
from ..errors import DownbowError
from ..imu_faults import imu_fault
from ..samples import IMU_RATE_HZ, Floats, ImuSample
from ..units import ACCEL_UNITS, GYRO_UNITS, doubtful_unit
from .imu_header import TIME_UNITS, WORDS, ImuSensor, Quantity, find_sensor, find_time, has_three_axes
from .imu_pair import Series, find_partner, join, kind_in_name
from .table import Table, number, open_table, read_numbers, time_of_day_s, with_row_of_units
from .timing import check_times, spread_repeats, usual_step

_PLAIN = {"t", "ax", "ay", "az", "gx", "gy", "gz"}
_EXPECTED = "a column of time, and x, y and z of an accelerometer and a gyro, such as t,ax,ay,az,gx,gy,gz"
_FACTORS: dict[ImuSensor, dict[str, float]] = {"accel": ACCEL_UNITS, "gyro": GYRO_UNITS}
_OWN_UNITS: dict[ImuSensor, str] = {"accel": "g", "gyro": "deg/s"}
# Twice the widest ranges that wearable sensors offer.
LIMITS: dict[ImuSensor, float] = {"accel": 64.0, "gyro": 8000.0}
# Time without a unit is in the one that gives a rate in this range. A plain count of samples gives none.
_LIKELY_RATES_HZ = (15, 900)
# Headings that only phone apps write: Physics Toolbox, SensorLog and phyphox.
_PHONE_HEADING = r"gfx|(gyrorotation|motionrotationrate)x|gyroscope_x rad/s"
_DEVICE_COLUMN = r"(device|sensor|imu|node)_?(name|id|tag|address)?|address|mac"
# A sensor that dies in mid-take is looked for in stretches of this length.
_STRETCH_S = 5.0
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Units:
    """Units that the user has stated. They serve the files whose headings name none."""

    accel: str | None = None
    gyro: str | None = None


@dataclass(frozen=True)
class ImuTrack:
    time_s: Floats
    arrival_s: Floats
    readings: Floats
    """(n, 6): acceleration in g, then rotation in °/s, along the logged axes."""
    forearm: ImuAxis
    """Which axis lies along the forearm, when a device that writes such a log is worn as usual."""

    def samples(self, part: str, origin_s: float) -> Iterator[ImuSample]:
        for row in np.column_stack([self.time_s - origin_s, self.arrival_s - origin_s, self.readings]):
            time_s, arrival_s, ax, ay, az, gx, gy, gz = row.tolist()
            yield ImuSample(part, time_s, arrival_s, (ax, ay, az), (gx, gy, gz))


@dataclass(frozen=True)
class _Log:
    """One file."""

    sensors: dict[ImuSensor, Series]
    """In g and °/s."""
    keeps_clock: bool
    """Seconds are the take's own clock. Other times count from whenever the device was switched on."""
    myo: bool
    phone: bool


def read_imu(path: Path, units: Units) -> ImuTrack:
    logs = [_read_log(path, units)]
    for kind in WORDS.keys() - logs[0].sensors.keys():
        logs.append(_read_log(partner := find_partner(path, kind), units))
        if kind not in logs[1].sensors:
            raise DownbowError(f"{partner} has no x, y and z of the {WORDS[kind]}. Export it again.")
    sensors = logs[-1].sensors | logs[0].sensors
    arrival_s, readings = join(sensors["accel"], sensors["gyro"])
    if not logs[0].keeps_clock:
        arrival_s = arrival_s - arrival_s[0]
    check_readings(path, readings, 1 / usual_step(arrival_s), units)
    # Both Myo tools stamp a packet when it arrives.
    time_s = np.array(even_times(arrival_s.tolist(), IMU_RATE_HZ)) if logs[0].myo else arrival_s
    return ImuTrack(time_s, arrival_s, readings, PHONE_FOREARM if any(each.phone for each in logs) else "x")


def _read_log(path: Path, units: Units) -> _Log:
    table = with_row_of_units(open_table(path, has_three_axes, _EXPECTED))
    columns, clock = set(table.columns), find_time(table)
    found: dict[ImuSensor, Quantity] = {
        kind: sensor for kind in WORDS if (sensor := find_sensor(table, kind, kind_in_name(path)))
    }
    if not found:
        raise DownbowError(
            f"{path} has no header that says which columns are the accelerometer's or the gyro's. Head them "
            "ax,ay,az and gx,gy,gz, or put 'accelerometer' or 'gyro' in the name of a file that holds only one."
        )
    plain, bare = columns >= _PLAIN, not any(sensor.name for sensor in found.values())
    first = list(itertools.islice(table.rows, 1))
    of_day = any(":" in cells[clock.positions[0]] for _, cells in first)
    table = replace(table, rows=itertools.chain(first, table.rows))
    positions = [*clock.positions, *(position for sensor in found.values() for position in sensor.positions)]
    lines, values = read_numbers(table if plain else _one_device(table), positions, time_of_day_s if of_day else number)

    if of_day:
        time_unit, time_s = "", np.unwrap(values[:, 0], period=24 * 3600).astype(np.float64)
    else:
        time_unit, time_s = _seconds(table, clock, values[:, 0])
    check_times(time_s, lambda index: f"{path}, line {lines[index]}")

    # The formats that name no units, and have fixed ones.
    at_myo_rate = abs(usual_step(time_s) * IMU_RATE_HZ - 1) < 0.3
    myo_columns = ({"timestamp", "x"} <= columns and at_myo_rate) or {
        "timestamp",
        "acceleration_x",
        "gyroscope_x",
    } <= columns
    myo = myo_columns and time_unit == "us" and not any(each.unit for each in (clock, *found.values()))
    sensor_logger = bare and "seconds_elapsed" in columns
    usual: dict[ImuSensor, str] = _OWN_UNITS if plain or myo else {}
    if sensor_logger:
        usual = {"accel": "m/s2", "gyro": "rad/s"}
    elif "sampletimefine" in columns:  # Xsens. Its gyro's unit depends on the model.
        usual = {"accel": "m/s2"}

    time_s = time_s if myo or plain else spread_repeats(time_s)
    sensors: dict[ImuSensor, Series] = {}
    for (kind, sensor), readings in zip(found.items(), np.hsplit(values[:, 1:], len(found)), strict=True):
        unit = _unit_of(table, kind, sensor, getattr(units, kind)) or usual.get(kind)
        readings = readings * _FACTORS[kind][unit or _evident_unit(table, kind, sensor, readings)]
        if len(bad := np.argwhere(np.abs(readings) > LIMITS[kind])):
            raise DownbowError(
                f"{path}, line {lines[bad[0][0]]}: {readings[tuple(bad[0])]:g} {_OWN_UNITS[kind]} is more than a "
                f"sensor can read. Mend that line, or convert the file to g and deg/s (see --{kind}-unit)."
            )
        sensors[kind] = Series(path, time_s, readings)
    gyro_unit = found["gyro"].unit if "gyro" in found and time_unit == "s" else ""
    phone = sensor_logger or any(re.match(_PHONE_HEADING, f"{column} {gyro_unit}") for column in columns)
    return _Log(sensors, time_unit == "s", myo, phone and not plain)


def _one_device(table: Table) -> Table:
    """Some apps write the rows of all connected sensors into one file."""
    watched = [position for position, column in enumerate(table.columns) if re.fullmatch(_DEVICE_COLUMN, column)]

    def rows() -> Iterator[tuple[int, list[str]]]:
        first: dict[int, str] = {}
        for line, cells in table.rows:
            for position in watched:
                if (name := cells[position].strip()) and first.setdefault(position, name).lower() != name.lower():
                    raise DownbowError(
                        f"{table.path}, line {line}: {table.headings[position]} changes from {first[position][:40]!r} "
                        f"to {name[:40]!r}. Save each sensor's rows in a file of its own."
                    )
            yield line, cells

    return replace(table, rows=rows())


def _seconds(table: Table, clock: Quantity, times: Floats) -> tuple[str, Floats]:
    """The column's unit, and its times in seconds."""
    possible = TIME_UNITS
    if clock.name == "sampletimefine":  # Xsens counts in 32 bits: microseconds on a DOT, and other steps elsewhere.
        times, possible = np.unwrap(times, period=2**32).astype(np.float64), {"us": 1e-6}
    step = usual_step(times)
    likely = (unit for unit in possible if 1 / _LIKELY_RATES_HZ[1] <= step * possible[unit] <= 1 / _LIKELY_RATES_HZ[0])
    if clock.unit in TIME_UNITS:
        unit = clock.unit
    elif clock.name == "t" or step < 0:
        unit = "s"
    elif not (unit := next(likely, "")):
        raise DownbowError(
            f"{table.path}: {table.headings[clock.positions[0]]!r} rises by {step:.3g} a row, which does not show its "
            "unit. Put s, ms, us or ns in the heading, as in 'time (ms)'."
        )
    return unit, times / round(1 / TIME_UNITS[unit])


def _unit_of(table: Table, kind: ImuSensor, sensor: Quantity, stated: str | None) -> str | None:
    """As the heading or the user names it."""
    heading = table.headings[sensor.positions[0]]
    if sensor.unit and sensor.unit not in _FACTORS[kind] and not stated:
        raise DownbowError(
            f"{table.path}: {heading!r} and its y and z are in {sensor.unit[:40]!r}, which is not a unit of the "
            f"{WORDS[kind]} that Downbow knows. If they are the right columns, name their unit with --{kind}-unit."
        )
    if sensor.unit in _FACTORS[kind] and stated not in (None, sensor.unit):
        raise DownbowError(
            f"{table.path}: {heading!r} is in {sensor.unit}, but --{kind}-unit says {stated}. "
            "Import this file without that option, or mend its headings."
        )
    return stated or sensor.unit


def _evident_unit(table: Table, kind: ImuSensor, sensor: Quantity, readings: Floats) -> str:
    """The only unit that these readings (n, 3) can be in."""
    if kind == "gyro" and math.radians(2000) < np.percentile(np.abs(readings), 99) and np.abs(readings).max() < 2300:
        return "deg/s"  # Gyros read up to 2000 °/s, which is 35 rad/s.
    if kind == "accel":
        lengths, mean = np.linalg.norm(readings, axis=1), np.linalg.norm(readings.mean(axis=0))
        for unit, factor in ACCEL_UNITS.items():  # Gravity is 1 g, and pulls one way.
            if 0.85 < np.median(lengths) * factor < 1.5 and mean * factor > 0.6:
                return unit
    raise DownbowError(
        f"{table.path}: {table.headings[sensor.positions[0]]!r} names no unit, and its readings do not show it. "
        f"Pass --{kind}-unit {'g, m/s2 or mg' if kind == 'accel' else 'deg/s or rad/s'}."
    )


def check_readings(path: Path | str, readings: Floats, rate_hz: float, units: Units) -> None:
    kind, why = doubtful_unit(readings) or ("", "")
    if kind == "accel" and units.accel is None:
        raise DownbowError(f"{path}: {why}. Pass --accel-unit m/s2, or --accel-unit g if it really is in g.")
    fault = imu_fault(readings, rate_hz)
    if kind == "gyro" and units.gyro is None and not (fault and fault.cause == "dead-gyro" and not fault.one_axis):
        other = f" Or else {fault.text}" if fault and not fault.one_axis else ""
        raise DownbowError(
            f"{path}: {why}. Pass --gyro-unit rad/s, or --gyro-unit deg/s if it really is in °/s.{other}"
        )
    if fault and not fault.one_axis:
        raise DownbowError(f"{path}: {fault.text}")
    if fault:
        log.warning("%s: %s", path, fault.text)
        return
    length = round(_STRETCH_S * rate_hz)
    for first in range(0, len(readings), length):  # The rest of the take is still of use.
        if (fault := imu_fault(readings[first : first + length], rate_hz)) and fault.cause != "not-a-gyro":
            log.warning("%s, from about %.0f s: %s", path, first / rate_hz, fault.text)
            return
