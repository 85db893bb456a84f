"""Arrays in an .npz, read as streams and never as pickles."""

import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from ..errors import DownbowError
from .timing import check_times

_MAX_FRAMES = 24 * 3600 * 60


@contextmanager
def open_array(path: Path, key: str, remedy: str) -> Iterator[tuple[IO[bytes], tuple[int, ...], bool, np.dtype]]:
    """The array's data, its shape, whether it is in Fortran order, and its type."""
    try:
        with zipfile.ZipFile(path) as archive:
            if f"{key}.npy" not in archive.namelist():
                found = ", ".join(name.removesuffix(".npy") for name in archive.namelist()[:10])
                raise DownbowError(f"{path} has no array {key!r}, only: {found}. {remedy}")
            with archive.open(f"{key}.npy") as stream:
                old = np.lib.format.read_magic(stream) == (1, 0)
                read_header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
                shape, fortran, dtype = read_header(stream)
                if dtype.kind not in "iufb":
                    raise DownbowError(f"{path}: {key} holds {dtype}, not numbers. {remedy}")
                yield stream, shape, fortran, dtype
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, NotImplementedError, RuntimeError) as error:
        raise DownbowError(f"{path} is truncated, damaged or not an .npz file ({error}). {remedy}") from error


def read_values(stream: IO[bytes], shape: tuple[int, ...], dtype: np.dtype) -> NDArray[np.number]:
    return np.frombuffer(stream.read(math.prod(shape) * dtype.itemsize), dtype).reshape(shape)


def read_frame_times(path: Path, remedy: str) -> NDArray[np.float64]:
    with open_array(path, "t", remedy) as (stream, shape, _, dtype):
        if len(shape) != 1 or not 0 < shape[0] <= _MAX_FRAMES:
            raise DownbowError(f"{path}: t has the shape {shape}, but needs one time for each frame. {remedy}")
        time_s = read_values(stream, shape, dtype).astype(np.float64)
    check_times(time_s, lambda index: f"{path}, frame {index}")
    return time_s
