"""Turns a sensor's own axes into Downbow's, where x runs along the forearm."""

from typing import Literal

ImuAxis = Literal["x", "y", "z"]

# Shifting all three axes round is a rotation, so they stay right-handed. Swapping two would mirror them.
_ORDERS: dict[ImuAxis, tuple[int, int, int]] = {"x": (0, 1, 2), "y": (1, 2, 0), "z": (2, 0, 1)}
# A phone is strapped on lengthwise, and both iOS and Android call its long side y.
PHONE_FOREARM: ImuAxis = "y"


def forearm_first(forearm: ImuAxis) -> tuple[int, int, int]:
    """Which of the sensor's axes become x, y and z, when its axis `forearm` lies along the forearm."""
    return _ORDERS[forearm]
