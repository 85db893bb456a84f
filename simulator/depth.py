"""What a Kinect V2 sees of a motion: the room drawn once, the player drawn over it, then noise and holes."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from .camera import Picture, draw_capsules
from .curves import Array, Rng, sample
from .player import Player
from .room import Room, draw_room
from .solids import capsules

RANGE_M = (0.5, 8.0)
EDGE_M = 0.08  # a step in depth at which a pixel sees two surfaces
BATCH = 128  # frames whose skeletons are worked out together


def _noise_mm(picture: Picture, room: Room) -> Picture:
    """About 1.5 mm at 1 m and 5 mm at 4 m."""
    return room.noise * (1.3 + 0.23 * picture * picture)


def _edges(picture: Picture) -> NDArray[np.bool_]:
    edge = np.zeros(picture.shape, dtype=bool)
    edge[:, 1:] = np.abs(picture[:, 1:] - picture[:, :-1]) > EDGE_M
    edge[1:] |= np.abs(picture[1:] - picture[:-1]) > EDGE_M
    return edge


def frames(
    motion: Array, times_s: Array, player: Player, room: Room, shape: tuple[int, int], rng: Rng
) -> Iterator[NDArray[np.uint16]]:
    """A new (height, width) picture in millimetres for each time."""
    camera = room.camera(shape)
    still, dark = draw_room(room, player, camera)
    unseen = (still < RANGE_M[0]) | (still > RANGE_M[1])
    still = np.minimum(still, np.float32(RANGE_M[1] + 1.0))
    # The light falls off towards the picture's corners, so they drop out first.
    down, across = (np.linspace(-1.0, 1.0, size, dtype=np.float32) ** 2 for size in shape)
    faint = np.clip((down[:, None] + across) * still / 5.0 - 0.9, 0.0, 1.0)
    still_holes = np.maximum(0.002 + faint + 0.35 * _edges(still) + 0.6 * dark, unseen).astype(np.float32)
    still_mm, still_noise_mm = 1000.0 * still + 0.5, _noise_mm(still, room)

    # Drawing fresh noise would take longer than all the rest, so each frame takes a random cut from one stock.
    size = still.size
    normal, uniform = rng.standard_normal(2 * size, dtype=np.float32), rng.random(2 * size, dtype=np.float32)
    picture = still.copy()
    for first in range(0, len(times_s), BATCH):
        outlines = camera.outline(*capsules(sample(motion, times_s[first : first + BATCH]), player))
        for windows, numbers in zip(*outlines, strict=True):
            noise, luck = (stock[rng.integers(size) :][:size].reshape(shape) for stock in (normal, uniform))
            depth_mm = (still_mm + noise * still_noise_mm).astype(np.uint16)
            depth_mm *= luck >= still_holes
            shown = windows[(windows[:, 0] < windows[:, 2]) & (windows[:, 1] < windows[:, 3])]
            if len(shown):
                (left, top), (right, bottom) = np.maximum(shown[:, :2].min(0) - 1, 0), shown[:, 2:].max(0) + 1
                box = np.s_[top:bottom, left:right]
                draw_capsules(picture, windows, numbers)
                near, edge = picture[box], _edges(picture[box])
                body = near < still[box]
                body_mm = 1000.0 * near + 0.5 + noise[box] * _noise_mm(near, room)
                if room.background:
                    # A few pixels on an outline fly: they read a depth between the two surfaces.
                    flying = edge & (luck[box] > 0.93) & ~unseen[box]
                    body_mm[flying] += 400.0 * (still[box][flying] - near[flying])
                body_mm *= (luck[box] >= 0.002) & ~(edge & (luck[box] < 0.35)) & (near >= RANGE_M[0])
                np.copyto(depth_mm[box], body_mm, casting="unsafe", where=body)
                picture[box] = still[box]
            yield depth_mm
