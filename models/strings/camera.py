"""Shows a depth picture from another angle: equations 1 to 6 of the violin paper."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from ...streams.samples import Floats

NOTHING = np.iinfo(np.uint16).max


def rotation(degrees: tuple[float, float, float]) -> Floats:
    """Rx Ry Rz. These are true rotations: the paper's Ry has a stray 1."""
    return Rotation.from_euler("XYZ", degrees, degrees=True).as_matrix().astype(np.float32)


PAPER_TURNS = [rotation((degrees, degrees, degrees)) for degrees in (5, 10, 15)]


def rotate_depth(depth_mm: NDArray[np.uint16], turn: Floats, focal: float, pivot_mm: float) -> NDArray[np.uint16]:
    """Turn the scene about the point `pivot_mm` along the camera's axis, and project it again."""
    height, width = depth_mm.shape
    rows, columns = np.nonzero(depth_mm)
    z = depth_mm[rows, columns].astype(np.float32)
    centre_x, centre_y = (width - 1) / 2, (height - 1) / 2
    x, y, z = turn @ np.stack([(columns - centre_x) * z / focal, (rows - centre_y) * z / focal, z - pivot_mm])
    z += pivot_mm
    scale = focal / np.maximum(z, 1.0)
    columns, rows = np.rint(x * scale + centre_x).astype(np.intp), np.rint(y * scale + centre_y).astype(np.intp)
    seen = (z >= 1) & (z < NOTHING) & (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
    nearest = np.full(height * width, NOTHING, np.uint16)
    np.minimum.at(nearest, rows[seen] * width + columns[seen], np.rint(z[seen]).astype(np.uint16))
    picture = nearest.reshape(height, width)
    # Stretching opens cracks, through which nothing, or something far behind, shows.
    for lines in (picture, picture.T):
        sides = np.maximum(lines[:-2], lines[2:])
        crack = lines[1:-1].astype(np.int32) - sides > 200
        lines[1:-1][crack] = sides[crack]
    picture[picture == NOTHING] = 0
    return picture
