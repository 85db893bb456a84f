"""The sound check's look at what a pianist's camera and microphone take in."""

from collections.abc import Sequence

import numpy as np

from ...streams.samples import AudioBlock, Landmarks
from ...streams.skeleton import ARMS, arm_is_seen
from ...streams.sound import FULL_SCALE, level_db
from .finding import MIN_IN_VIEW, Finding

MIN_HAND_IN_VIEW = 0.5
MAX_CLIPPED = 0.001


def pianist_in_view(part: str, frames: Sequence[Landmarks]) -> Finding:
    subject, side = f"{part} in view", frames[-1].side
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
    # Only the user can tell whether this is the pianist, so it says where.
    x, y = np.median([frame.pose[ARMS[frame.side].shoulder, :2] for frame in seen], axis=0)
    age_ms = 1000 * np.median([frame.arrival_s - frame.time_s for frame in frames])
    detail = (
        f"a {side} shoulder {x:.2f} across and {y:.2f} down, its hand in {hands:.0%} of frames, {age_ms:.0f} ms old"
    )
    if hands < MIN_HAND_IN_VIEW:
        return Finding("note", subject, f"{detail}. Move the camera nearer, or light the keys.")
    return Finding("pass", subject, detail)


def sound_level(part: str, blocks: Sequence[AudioBlock]) -> Finding:
    subject, loudest_db = f"{part} level", max(level_db(block.pcm) for block in blocks)
    if not any(block.pcm.any() for block in blocks):
        remedy = (
            "Play while this runs. If it stays so, check the mute, `channel`, and permission to use the microphone."
        )
        return Finding("note", subject, f"nothing but digital silence. {remedy}")

    if np.mean([np.mean(np.abs(block.pcm / FULL_SCALE) > 0.99) for block in blocks]) > MAX_CLIPPED:
        return Finding("FAIL", subject, "the sound is clipped. Turn the input's gain down.")
    return Finding("pass", subject, f"its loudest is {-loudest_db:.0f} dB below full scale")
