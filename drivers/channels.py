"""Where the six numbers of an inertial reading are in a longer row, and their units."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field, StrictInt

from ..streams.axes import ImuAxis, forearm_first
from ..streams.units import ACCEL_UNITS, GYRO_UNITS
from .driver import Driver

ChannelIndex = Annotated[StrictInt, Field(ge=0, le=255)]
Indices = tuple[ChannelIndex, ChannelIndex, ChannelIndex]


@dataclass(frozen=True)
class Axes:
    indices: tuple[int, int, int]
    scales: tuple[float, ...]

    def turned(self, forearm: ImuAxis) -> "Axes":
        x, y, z = forearm_first(forearm)
        return Axes((self.indices[x], self.indices[y], self.indices[z]), tuple(self.scales[n] for n in (x, y, z)))

    def pick(self, row: Sequence[Any]) -> tuple[float, float, float]:
        """Raises IndexError if the row is too short, and TypeError if a value is not a number."""
        (x, y, z), (by_x, by_y, by_z) = self.indices, self.scales
        return row[x] * by_x, row[y] * by_y, row[z] * by_z


class Channels(Driver):
    """The keys shared by drivers that can receive any maker's sensor."""

    accel: Indices = (0, 1, 2)
    gyro: Indices | None = None
    accel_unit: Literal["g", "m/s2", "mg"] = "g"
    gyro_unit: Literal["deg/s", "rad/s", "kdeg/s"] = "deg/s"
    accel_scale: float = Field(default=1.0, gt=0)
    gyro_scale: float = Field(default=1.0, gt=0)
    signs: tuple[Literal[1, -1], Literal[1, -1], Literal[1, -1]] = (1, 1, 1)
    forearm: ImuAxis | None = None
    """Which of the sensor's axes lies along the forearm, after `accel`, `gyro` and `signs`."""

    def along_forearm(self) -> ImuAxis:
        return self.forearm or "x"

    def layout_remedy(self) -> str:
        """For numbers that may be read from the wrong places."""
        return "The keys `accel` and `gyro` say where they are."

    def axes(self, one_row: bool = True) -> tuple[Axes, Axes]:
        """For the accelerometer and the gyro. Unless they share a row, the gyro's numbers come first in their own."""
        gyro = self.gyro or ((3, 4, 5) if one_row else (0, 1, 2))
        if len({*self.accel}) + len({*gyro}) < 6 or (one_row and {*self.accel} & {*gyro}):
            raise ValueError("`accel` and `gyro` must each name three numbers of their own, counting from 0")
        to_g, to_dps = ACCEL_UNITS[self.accel_unit] * self.accel_scale, GYRO_UNITS[self.gyro_unit] * self.gyro_scale
        return (
            Axes(self.accel, tuple(sign * to_g for sign in self.signs)).turned(self.along_forearm()),
            Axes(gyro, tuple(sign * to_dps for sign in self.signs)).turned(self.along_forearm()),
        )
