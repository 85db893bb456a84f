"""Landmarks drawn over their pictures, to choose a region by and to see who is followed."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...streams.framing import Region
from ...streams.skeleton import ARMS, BODY_LINES, HAND_LINES
from .tracker import Body, Picture, import_opencv

TILE_PX = 640
_WHITE, _YELLOW, _GREEN, _CYAN = (235, 235, 235), (255, 210, 0), (0, 255, 90), (0, 220, 255)


def draw(picture: Picture, body: Body, hand: NDArray[np.float32], region: Region | None, caption: str) -> Picture:
    cv2 = import_opencv()
    scale = TILE_PX / max(picture.shape)
    tile = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    size_px = tile.shape[1::-1]

    def line(points: NDArray[np.floating] | list[tuple[float, float]], colour: tuple[int, ...], width: int = 1) -> None:
        if np.isfinite(points).all():
            cv2.polylines(
                tile, [np.multiply(points, size_px).round().astype(np.int32)], False, colour, width, cv2.LINE_AA
            )

    def text(words: str, x: float, y: float) -> None:
        place = round(x * size_px[0]) + 3, round(y * size_px[1]) - 3
        cv2.rectangle(tile, (place[0] - 2, place[1] - 11), (place[0] + 7 * len(words), place[1] + 2), (0, 0, 0), -1)
        cv2.putText(tile, words, place, cv2.FONT_HERSHEY_SIMPLEX, 0.38, _WHITE, 1, cv2.LINE_AA)

    for tenth in np.arange(1, 10) / 10:
        line([(tenth, 0), (tenth, 0.04)], _YELLOW)
        line([(0, tenth), (0.04, tenth)], _YELLOW)
        text(f"{tenth:.1f}", tenth, 16 / size_px[1])
        text(f"{tenth:.1f}", 0, tenth)
    if region:
        left, top, right, bottom = region.left, region.top, region.right, region.bottom
        line([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)], _CYAN)
    for joints in BODY_LINES:
        line(body.pose[list(joints), :2], _WHITE)
    arm = ARMS[body.side]
    line(body.pose[[arm.ear, arm.shoulder, arm.elbow, arm.wrist], :2], _YELLOW, 2)
    for joints in HAND_LINES:
        line(hand[list(joints), :2], _GREEN)
    text(caption, 0, 1)
    return tile


def contact_sheet(tiles: Sequence[Picture], columns: int = 3) -> bytes:
    """A PNG."""
    cv2 = import_opencv()
    height, width = np.max([tile.shape[:2] for tile in tiles], axis=0)
    sheet = np.zeros((math.ceil(len(tiles) / columns) * height, min(columns, len(tiles)) * width, 3), np.uint8)
    for index, tile in enumerate(tiles):
        row, column = divmod(index, columns)
        sheet[row * height :, column * width :][: tile.shape[0], : tile.shape[1]] = tile
    return cv2.imencode(".png", sheet[..., ::-1])[1].tobytes()
