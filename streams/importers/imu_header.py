"""What the headings of an IMU log say: which columns hold time, acceleration and rotation, and in what units.

Three headings that differ only in x, y and z are one sensor. Its name or its unit says which sensor it is.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..errors import DownbowError
from .table import Table, column_name

ImuSensor = Literal["accel", "gyro"]
WORDS: dict[ImuSensor, str] = {"accel": "accelerometer", "gyro": "gyro"}
TIME_UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}

_SECOND = r"(s|secs?|seconds?)"
# Each unit's spellings, in lower case and without spaces or punctuation.
_SPELLINGS = {
    "g": r"gs?|gforce",
    "mg": r"mg|millig",
    "m/s2": rf"m(p|per)?{_SECOND}(2|s)",
    "deg/s": rf"dps|(°|deg|degrees?)(p|per)?{_SECOND}1?",
    "rad/s": rf"(rad|radians?)(p|per)?{_SECOND}1?",
    "s": _SECOND,
    "ms": rf"millis|(m|milli){_SECOND}",
    "us": rf"micros|(u|micro){_SECOND}",
    "ns": rf"nanos|(n|nano){_SECOND}",
}
_KIND_OF_UNIT: dict[str, ImuSensor] = {"g": "accel", "mg": "accel", "m/s2": "accel", "deg/s": "gyro", "rad/s": "gyro"}
_KIND_OF_NAME: dict[ImuSensor, str] = {
    "gyro": r"gyr|rotationrate|ang(ular)?(vel|rate|speed)|omega|^(g|w|as)$",
    "accel": r"acc|^(a|gf)$",
}
# Other quantities in the same units. Xsens gives its "free" acceleration along the room's axes, not the sensor's.
_OTHER_QUANTITY = r"grav|mag|bias|drift|offset|earth|world|global|free|^[mhb]$"
_WITHOUT_GRAVITY, _UNCALIBRATED = r"lin|user", r"raw|uncal"
_TIME = r"time|epoc|elapsed|^(t|ts)$"
_SAME_LETTERS = str.maketrans("²¹µμº˚（）", "21uu°°()")


@dataclass(frozen=True)
class Quantity:
    """One column of time, or the x, y and z of a sensor."""

    name: str
    unit: str
    """As `_SPELLINGS` names it, as it was written if it is none of those, or empty."""
    positions: tuple[int, ...]


def has_three_axes(headings: list[str]) -> bool:
    return bool(_triples(headings, ()))


def find_time(table: Table) -> Quantity:
    """A column that says it is time, and for choice one that gives its unit."""
    found = []
    for position, heading in enumerate(table.headings):
        name, unit = _name_and_unit(heading, table.units[position] if table.units else "")
        if word := re.fullmatch(r"(millis|micros|seconds|secs?|ms)(elapsed)?", name):
            name, unit = "time", unit or _unit(word[1])
        named, measured = bool(re.search(_TIME, name)), unit in TIME_UNITS
        if named or measured:
            # MetaWear's "elapsed" starts anew in each file of a pair, and WitMotion's "ChipTime" can be empty.
            rank = (column_name(heading) != "t", not named, not measured, name in ("elapsed", "chiptime"))
            found.append((rank, position, Quantity(name, unit, (position,))))
    if not found:
        raise DownbowError(f"{table.path} has no column of time. Head it 't' for seconds, or 'time (ms)'.")
    return min(found)[2]


def find_sensor(table: Table, kind: ImuSensor, kind_of_file: ImuSensor | None) -> Quantity | None:
    """`kind_of_file` is what the file's name says, for columns that are headed only x, y and z."""
    found = []
    for triple in _triples(table.headings, table.units):
        by_name = next((each for each, words in _KIND_OF_NAME.items() if re.search(words, triple.name)), None)
        by_unit = _KIND_OF_UNIT.get(triple.unit)
        if re.search(_OTHER_QUANTITY, triple.name):
            continue
        if (by_name or by_unit or (None if triple.name else kind_of_file)) == kind:
            lesser = [bool(re.search(words, triple.name)) for words in (_UNCALIBRATED, _WITHOUT_GRAVITY)]
            wrong_unit = bool(triple.unit) and by_unit != kind
            found.append(((wrong_unit, triple.name not in ("a", "g"), not by_name, *lesser), triple))
    found.sort(key=lambda each: each[0])
    if len(found) > 1 and found[0][0] == found[1][0]:
        first, second = (table.headings[triple.positions[0]] for _, triple in found[:2])
        raise DownbowError(
            f"{table.path}: {first!r} and {second!r} could each be the {WORDS[kind]}. "
            "Remove the columns of the sensor that is not on the bow arm."
        )
    return found[0][1] if found else None


def _triples(headings: Sequence[str], units: Sequence[str]) -> list[Quantity]:
    """Headings that come twice give two sensors."""
    groups: dict[tuple[str, str], dict[str, list[tuple[int, str]]]] = defaultdict(lambda: defaultdict(list))
    for position, heading in enumerate(headings):
        name, unit = _name_and_unit(heading[:100], units[position] if units else "")
        name = name.replace("axis", "")
        for axis in re.finditer("[xyz]", name):
            groups[name[: axis.start()], name[axis.end() :]][axis[0]].append((position, unit))
    triples = []
    for (before, after), axes in groups.items():
        for copy in range(max(map(len, axes.values())) if len(axes) == 3 else 0):
            positions, its_units = zip(*(axes[axis][copy % len(axes[axis])] for axis in "xyz"), strict=True)
            triples.append(Quantity(before + after, " and ".join(sorted(set(its_units) - {""})), positions))
    return triples


def _name_and_unit(heading: str, unit_beneath: str) -> tuple[str, str]:
    """The unit stands in brackets, at the end as in `gyro_x_dps`, or in a row of its own."""
    name = re.sub(r"[(\[]\s*([xyz])\s*[)\]]", r" \1 ", heading.lower().translate(_SAME_LETTERS))
    if bracket := re.search(r"[(\[](.*)[)\]]", name):
        return _letters(name.replace(bracket[0], "")), _unit(bracket[1])
    for gap in re.finditer(r"[ _/.:-]+(in[ _])?", name):
        if (unit := _unit(name[gap.end() :])) in _SPELLINGS:
            return _letters(name[: gap.start()]), unit
    return _letters(name), _unit(unit_beneath)


def _unit(text: str) -> str:
    letters = _letters(text)
    return next((unit for unit, spelling in _SPELLINGS.items() if re.fullmatch(spelling, letters)), letters and text)


def _letters(text: str) -> str:
    return re.sub(r"[^\w°]|_", "", text.lower().translate(_SAME_LETTERS))
