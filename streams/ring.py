"""A preallocated buffer of the newest rows of a stream."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Ring:
    """Every row is stored twice, one length apart, so the newest rows are always one contiguous view."""

    def __init__(self, length: int, row_shape: tuple[int, ...]) -> None:
        self._rows = np.zeros((2 * length, *row_shape), np.float32)
        self._length = length
        self._oldest = 0

    def push(self, row: ArrayLike) -> None:
        self._rows[self._oldest :: self._length] = row
        self._oldest = (self._oldest + 1) % self._length

    def fill(self, row: ArrayLike) -> None:
        self._rows[:] = row

    def window(self) -> NDArray[np.float32]:
        """(length, *row_shape), oldest first. The view is valid until the next push."""
        return self._rows[self._oldest : self._oldest + self._length]
