"""A pianist's landmarks drawn in a terminal, in Braille dots."""

import numpy as np
from rich.text import Text

from ...streams.samples import Landmarks
from ...streams.skeleton import ARMS, HAND_LINES

# The bit of each dot in a character of four rows and two columns.
_DOTS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])
_BRAILLE = 0x2800


def skeleton(frame: Landmarks, rows: int, columns: int) -> Text:
    """From the hip to the top of the head, and scaled by the torso so that it holds still."""
    arm, dots = ARMS[frame.side], np.zeros((4 * rows, 2 * columns), bool)
    pose, hand = (points[:, 0] * frame.aspect + 1j * points[:, 1] for points in (frame.pose, frame.hand))
    torso = abs(pose[arm.shoulder] - pose[arm.hip])
    head = (2 * pose[arm.ear] + pose[0]) / 3 + 0.2 * torso * np.exp(2j * np.pi * np.arange(9) / 8)
    lines = [pose[[arm.hip, arm.shoulder, arm.elbow, arm.wrist]], pose[[arm.shoulder, arm.ear]], head]
    lines += [hand[list(joints)] for joints in HAND_LINES[2:3]]
    hip = complex(columns * (0.4 if frame.side == "right" else 1.6), 4 * rows - 1)
    for line in lines:
        along = np.interp(np.linspace(0, len(line) - 1, 20 * len(line)), np.arange(len(line)), line)
        placed = (along - pose[arm.hip]) * (4 * rows / 1.7 / torso) + hip
        for point in placed[np.isfinite(placed)].round().tolist():
            if 0 <= point.imag < 4 * rows and 0 <= point.real < 2 * columns:
                dots[int(point.imag), int(point.real)] = True
    codes = _BRAILLE + np.einsum("aibj,ij->ab", dots.reshape(rows, 4, columns, 2), _DOTS)
    return Text("\n".join("".join(map(chr, row)) for row in codes.tolist()), no_wrap=True)
