"""The front of the bow reader's graph: how the player's surface moves from one frame to the next, in coarse cells.

Outlines flicker in a time-of-flight camera, while distances within them are good to a few millimetres. So small
changes of distance, which show a rounded arm moving by a fraction of a pixel, are kept apart from jumps at outlines.
Each is multiplied by the surface's slope, as in optical flow, so that it adds up over a cell and does not cancel.

Only arithmetic and clipping are used, which LiteRT runs several times faster than comparisons and casts.
"""

from typing import Any

from ...recognition.strings.bow.depth_bow_speed import ARM_PIXELS, CELL, CELLS, CHANGES
from ...recognition.strings.search import BEHIND_MM
from ...streams.samples import DEPTH_RATE_HZ
from ..backend import tf

SHAPE = (CELLS, CELLS, 2 + 2 * CHANGES)
INPUTS = {"in0": (ARM_PIXELS,) * 2, "in1": (ARM_PIXELS,) * 2, "in2": (CELLS, CELLS, CHANGES), "in3": (1,)}
SLOW_MEMORY_S = 0.12  # a soft legato moves the hand by 3 mm a frame, which only shows over several
NOISE_MM = 8.0
JUMP_MM = 70.0  # more than a surface moves in one frame
STEEP_MM = 30.0  # across two pixels


def flow(inputs: dict[str, Any]) -> tuple[Any, Any]:
    """`SHAPE` (cover, nearness, five kinds of change, and their running means), and those means for the next frame.

    The inputs are the nearness now and before, in whole millimetres, the running means, and the frames gone by.
    """
    now_mm, before_mm, slow, frames = (inputs[name] for name in INPUTS)
    change_mm, twice_mm = now_mm - before_mm, now_mm + before_mm
    jump = _within(change_mm - JUMP_MM, 0, 1) + _within(change_mm + JUMP_MM, -1, 0)
    ratio = _within(change_mm, -JUMP_MM, JUMP_MM) * (1 / NOISE_MM / frames)
    small = tf.math.log(ratio + tf.sqrt(ratio * ratio + 1)) * (1 - jump * jump)  # LiteRT has no arcsinh
    down = tf.pad(twice_mm[:, 2:] - twice_mm[:, :-2], ((0, 0), (1, 1), (0, 0)))
    along = tf.pad(twice_mm[:, :, 2:] - twice_mm[:, :, :-2], ((0, 0), (0, 0), (1, 1)))
    slopes = [tf.tanh(each * (0.5 / STEEP_MM)) for each in (down, along)]

    planes = [_within(now_mm, 0, 1), now_mm, small, *(kind * slope for kind in (small, jump) for slope in slopes)]
    cells = _pooled(planes) * (1, 1 / BEHIND_MM, 1, 2, 2, 2, 2)
    slow += (1 - tf.exp(frames * (-1 / DEPTH_RATE_HZ / SLOW_MEMORY_S))) * (2 * cells[..., -CHANGES:] - slow)
    return tf.concat([cells, slow], axis=-1), slow


def _within(values: Any, least: float, most: float) -> Any:
    return tf.clip_by_value(values, least, most)


def _pooled(planes: list[Any]) -> Any:
    """(1, CELLS, CELLS, planes). Pooling is quick only over many channels, so at first the columns stand as those."""

    def pool(values: Any, size: tuple[int, int]) -> Any:
        return tf.nn.avg_pool2d(values, size, size, "VALID")

    lines = tf.concat([pool(tf.reshape(each, (1, ARM_PIXELS, 1, ARM_PIXELS)), (CELL, 1)) for each in planes], axis=2)
    return pool(tf.transpose(lines, (0, 1, 3, 2)), (1, CELL))
