"""Where a sensor puts its six numbers among its OSC messages, and what to tell a user whose keys do not fit them."""

import re
from dataclasses import dataclass
from fnmatch import translate

from .channels import Axes
from .osc_packets import OscArgument

# As in /accelerometer/x, /gyro_y, /accelZ and /imu/gx, but not /accelerometer/max.
_ENDS_IN_AXIS = re.compile(r"(?i:(?:[^a-z]|/[ag]|acc|accel|gyro?)[xyz])$|[XYZ]$")
_EACH_AXIS = 'if each axis has an address, write accel_address = ["/…/x", "/…/y", "/…/z"], and `gyro_address` likewise'

Numbers = dict[int, float]
"""Some of a reading's numbers, in g and °/s, by their place in (ax, ay, az, gx, gy, gz)."""


@dataclass(frozen=True)
class Half:
    """The accelerometer or the gyro. It has one address, or one for each axis. `name` must be among the arguments."""

    addresses: tuple[str, ...]
    name: str | None
    axes: Axes


class OscLayout:
    def __init__(self, accel: Half, gyro: Half) -> None:
        self._halves = accel, gyro
        self._patterns = [
            (which, axis if len(half.addresses) > 1 else None, re.compile(translate(address)).match)
            for which, half in enumerate(self._halves)
            for axis, address in enumerate(half.addresses)
        ]
        self._names = {"accel": "accelerometer", "gyro": "gyro"}
        """The sensor's own words for its halves, once they have been seen."""

    def wants(self, address: str) -> bool:
        return any(matches(address) for _, _, matches in self._patterns)

    def read(self, address: str, values: tuple[OscArgument, ...]) -> Numbers:
        """Empty for a message about something else. Raises IndexError or TypeError if the arguments do not fit."""
        numbers: Numbers = {}
        found = [(which, axis) for which, axis, matches in self._patterns if matches(address)]
        for which, axis in found:
            half = self._halves[which]
            if half.name and half.name.lower() not in (value.lower() for value in values if isinstance(value, str)):
                continue
            if axis is None and len(found) == len(values) == 1 and _ENDS_IN_AXIS.search(address):
                axis = "xyz".index(address[-1].lower())
            if axis is None:
                numbers.update(enumerate(half.axes.pick(values), 3 * which))
            elif axis in half.axes.indices:
                place, number = half.axes.indices.index(axis), [x for x in values if isinstance(x, int | float)][:1]
                numbers[3 * which + place] = number[0] * half.axes.scales[place]
            else:
                raise IndexError(axis)
        return numbers

    def misfit(self, address: str, values: tuple[OscArgument, ...]) -> str:
        """Why a message with the right address cannot be read, and which keys would read it."""
        texts = [value[:40] for value in values if isinstance(value, str)]
        places = [place for place, value in enumerate(values) if isinstance(value, int | float)]
        halves = [self._halves[which] for which, _, matches in self._patterns if matches(address)]
        if texts and 3 <= len(places) < 6:
            for text in texts:
                self._names |= {key: text for key in self._names if text.lower().startswith(key[:3])}
            keys = ", ".join(f'{key}_name = "{name}", {key} = {places[:3]}' for key, name in self._names.items())
            return f"{address[:80]!r} names its sensor ({texts[0]!r}) in an argument; write {keys}"
        if len(places) == 1:
            return f"{address[:80]!r} has a single number; {_EACH_AXIS}"
        wanted = sorted({index for half in halves for index in half.axes.indices})
        return (
            f"{address[:80]!r} needs numbers as arguments {wanted} but has {len(values)} arguments, "
            "or some are not numbers; check `preset`, `accel` and `gyro`"
        )

    def address_remedy(self, address: str) -> str:
        """For a sensor that sends only addresses that are not wanted."""
        return _EACH_AXIS if _ENDS_IN_AXIS.search(address) else "check `preset` or `address`"
