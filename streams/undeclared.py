"""The instrument of a part whose show file, list of takes or session does not name one."""

from collections.abc import Iterable

from .samples import SENSORS


def instrument_of(sensors: Iterable[str]) -> str:
    """A camera or a microphone with no sensor of the bow arm beside it is a pianist's."""
    found = {*sensors} & {*SENSORS}
    return "piano" if found and found.isdisjoint(("imu", "depth")) else "violin"
