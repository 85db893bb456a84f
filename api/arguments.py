"""What callers pass in: paths, arrays of any numeric type, and pictures with their times."""

from os import PathLike
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..streams.errors import DownbowError

PathName = str | PathLike[str]


class Depth(NamedTuple):
    time_s: NDArray[np.float64]
    depth_mm: NDArray[np.uint16]
    """(n, height, width), 0 where there is no reading."""


class Camera(NamedTuple):
    """MediaPipe's landmarks, in its image coordinates. NaN means not seen."""

    time_s: NDArray[np.float64]
    pose: NDArray[np.float32]
    """(n, 33, 4)"""
    hand: NDArray[np.float32]
    """(n, 21, 3)"""
    side: Literal["left", "right"] = "right"
    aspect: float = 1.0
    """The picture's width over its height."""


def as_path(name: PathName) -> Path:
    if not isinstance(name, str | PathLike):
        raise DownbowError(f"A path was expected, not {type(name).__name__}. Pass arrays by name, as in imu=readings.")
    return Path(name).expanduser()


def as_numbers(values: ArrayLike, name: str) -> np.ndarray:
    """Of the type given. Python's own numbers become 64 bits."""
    try:
        array = np.asarray(values)
        array = array.astype(np.float64) if array.dtype == object else array
    except (TypeError, ValueError) as error:
        raise DownbowError(f"{name} is not an array of numbers. Give rows of one length, with no header.") from error
    if array.dtype.kind not in "iuf":
        remedy = "To read a file, use api.load or `downbow import`." if not array.ndim else "Leave out any header."
        raise DownbowError(f"{name} holds {array.dtype}, not numbers. {remedy}")
    return array


def require_finite(array: np.ndarray, name: str, remedy: str) -> None:
    if not (finite := np.isfinite(array)).all():
        place = np.unravel_index(finite.argmin(), array.shape)
        found = "NaN" if np.isnan(array[place]) else "an infinite value"
        raise DownbowError(f"{name}, row {place[0]}: there is {found}. {remedy}")
