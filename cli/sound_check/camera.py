"""The sound check's look at whether a camera sees its player."""

from collections.abc import Sequence

import numpy as np

from ...streams.samples import Landmarks
from ...streams.skeleton import ARMS, VISIBLE, arm_is_seen
from .finding import MIN_IN_VIEW, Finding

MIN_HAND_IN_VIEW = 0.5


def pianist_in_view(part: str, frames: Sequence[Landmarks]) -> Finding:
    subject = f"{part} in view"
    seen = [frame for frame in frames if arm_is_seen(frame.pose, frame.side)]
    hands = np.mean([np.isfinite(frame.hand).all() for frame in frames])
    if len(seen) < MIN_IN_VIEW * len(frames):
        if hands >= MIN_IN_VIEW and all(np.isnan(frame.pose).all() for frame in frames):
            return Finding("note", subject, "a hand alone is seen, so there are no posture and no angles.")
        return Finding(
            "FAIL",
            subject,
            f"an arm is found in {len(seen) / len(frames):.0%} of frames. Have the pianist sit at the keys, in view "
            "from head to hips, and check the light and the camera's `region`, `rotate` and `side`.",
        )
    detail = f"{_where(seen)}, its hand in {hands:.0%} of frames, {_age(frames)}"
    if hands < MIN_HAND_IN_VIEW:
        return Finding("note", subject, f"{detail}. Move the camera nearer, or light the keys.")
    return Finding("pass", subject, detail)


def bow_arm_in_view(part: str, frames: Sequence[Landmarks]) -> Finding:
    subject, shoulders = f"{part} bow arm", [arm.shoulder for arm in ARMS.values()]
    seen = [x for x in frames if (x.pose[[*shoulders, ARMS[x.side].wrist], 3] >= VISIBLE).all()]
    if len(seen) < MIN_IN_VIEW * len(frames):
        return Finding(
            "FAIL",
            subject,
            f"both shoulders and the bow hand are found in {len(seen) / len(frames):.0%} of frames. Have the player "
            "hold the instrument up, in view from head to hips, and check the light and the camera's `region`.",
        )
    return Finding("pass", subject, f"{_where(seen)}, {_age(frames)}")


def _where(seen: Sequence[Landmarks]) -> str:
    """Only the user can tell whether this is the right player."""
    x, y = np.median([frame.pose[ARMS[frame.side].shoulder, :2] for frame in seen], axis=0)
    return f"a {seen[-1].side} shoulder {x:.2f} across and {y:.2f} down"


def _age(frames: Sequence[Landmarks]) -> str:
    return f"{1000 * np.median([frame.arrival_s - frame.time_s for frame in frames]):.0f} ms old"
