"""From upright RGB pictures to landmarks, in two steps that may run on different threads.

The pose model looks at the region. The hand model then looks at a square around that pose's hand, because in a whole
picture a pianist's hand is too small for it to find. A string player's fingers are not needed: there, optical flow
steadies the pose instead.
"""

import math
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ...streams.errors import import_extra
from ...streams.framing import Framing, Region
from ...streams.samples import HAND_SHAPE, POSE_SHAPE
from ...streams.skeleton import ARMS, VISIBLE
from .bundles import HAND, POSE
from .flow import FlowFilter

Picture = NDArray[np.uint8]
# A little more than the hand model's own 224.
CROP_PX = 256
# In arm segments. A hand is 0.7 of one, and the margin is for leaps along the keyboard.
CROP_REACH = 1.9
# The hand model tracks within the crop, so the crop must move more calmly than the pose's wrist does.
CENTRE_S, SIZE_S = 0.065, 0.3
# A hand whose wrist lies further than this share of the crop from the pose's is the other hand, or someone else's.
STRAY_SHARE = 0.3
# The hand is all that can be in the crop, so a weaker detection than MediaPipe's 0.5 will do.
HAND_CONFIDENCE = 0.3
# The pose detector looks for a face, which an instrument partly hides. MediaPipe's own threshold is 0.5.
BOWED_CONFIDENCE = 0.3
# Changing arms disturbs recognition, so the other must be better seen by this much, for about this long.
SIDE_MARGIN, SIDE_S = 0.15, 2.0
# MediaPipe can be sure of a hidden arm, so facing the camera side-on counts as this much visibility.
NEARER_ARM = 0.35
ARM_JOINTS = slice(13, 23)


def import_opencv() -> ModuleType:
    cv2 = import_extra("cv2", "piano")
    cv2.setNumThreads(0)
    return cv2


def _import_mediapipe() -> ModuleType:
    # For the sake of a docstring tool it imports TensorFlow if it can, which takes 6 s and 700 MB. It also starts
    # PortAudio, which probes every sound card.
    for unwanted in ("tensorflow", "sounddevice"):
        sys.modules.setdefault(unwanted, None)  # pyright: ignore[reportArgumentType]
    # Its plotting helper would load Matplotlib, which lists every font at each start if its cache is read-only.
    for unused in ("matplotlib", "matplotlib.pyplot"):
        sys.modules.setdefault(unused, ModuleType(unused))
    return import_extra("mediapipe", "piano")


def upright(picture: Picture, framing: Framing, clockwise_deg: int = 0) -> Picture:
    cv2 = import_opencv()
    if quarters := round((clockwise_deg + framing.rotate) / 90) % 4:
        picture = cv2.rotate(
            picture, (cv2.ROTATE_90_CLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_COUNTERCLOCKWISE)[quarters - 1]
        )
    return cv2.flip(picture, 1) if framing.mirrored else picture


@dataclass(frozen=True)
class Body:
    time_ms: int
    pose: NDArray[np.float32]
    side: Literal["left", "right"]
    crop_px: NDArray[np.float64] | None
    """The x and y of the centre of the square around the hand, and its side."""


class Tracker:
    def __init__(self, framing: Framing, bundles: Path) -> None:
        self._framing, self._cv2, self._mp = framing, import_opencv(), _import_mediapipe()
        vision = self._mp.tasks.vision

        def options(file: str) -> dict[str, Any]:
            # As bytes, because MediaPipe cannot open every path on Windows.
            model = self._mp.tasks.BaseOptions(model_asset_buffer=(bundles / file).read_bytes())
            return {"base_options": model, "running_mode": vision.RunningMode.VIDEO}

        lenient = {"min_pose_detection_confidence": BOWED_CONFIDENCE} if framing.bowed else {}
        self._pose = vision.PoseLandmarker.create_from_options(
            vision.PoseLandmarkerOptions(**options(POSE.file), **lenient)
        )
        self._flow = FlowFilter(self._cv2) if framing.bowed else None
        self._hand = vision.HandLandmarker.create_from_options(
            vision.HandLandmarkerOptions(**options(HAND.file), min_hand_detection_confidence=HAND_CONFIDENCE)
        )
        self._time_ms, self._seen_s = -1, -math.inf
        self._side: Literal["left", "right"] = "left" if framing.side == "left" else "right"
        self._left_lead = self._followed_s = 0.0
        self._crop_px = np.zeros(3)

    def close(self) -> None:
        self._pose.close()
        self._hand.close()

    def body(self, picture: Picture, time_s: float) -> Body:
        self._time_ms = max(self._time_ms + 1, round(time_s * 1000))  # MediaPipe refuses a time that does not rise.
        view, corner_px = self._region_of(picture)
        found = None if self._framing.close_up else self._pose.detect_for_video(self._image(view), self._time_ms)
        if not (people := found and found.pose_landmarks):
            return Body(self._time_ms, np.full(POSE_SHAPE, np.nan, np.float32), self._side, None)
        pose = np.array([(joint.x, joint.y, joint.z, joint.visibility) for joint in people[0]], np.float32)
        pose[:, :3] = _in_picture(pose[:, :3], corner_px, view.shape[1::-1], picture)
        unseen_s, self._seen_s = max(time_s - self._seen_s, 0.0), time_s
        size_px = picture.shape[1::-1]
        if self._flow:
            pose[:, :2] = self._flow.steady(picture, pose[:, :2] * size_px, time_s) / size_px
            self._choose_side(self._flow.left_hand_lead, unseen_s)
        else:
            changed = self._choose_side(_left_is_better_seen(pose), unseen_s)
            self._move_crop(pose[:, :2] * size_px, math.inf if changed else unseen_s)
        arms = pose[ARM_JOINTS]
        arms[arms[:, 3] < VISIBLE, :3] = np.nan  # MediaPipe guesses at these, and a guess must not work a fader.
        return Body(self._time_ms, pose, self._side, None if self._flow else self._crop_px)

    def hand(self, picture: Picture, body: Body) -> NDArray[np.float32]:
        if self._framing.close_up:
            view, corner_px = self._region_of(picture)
            return self._hand_in(view, corner_px, view.shape[1::-1], picture, body)
        unseen = np.full(HAND_SHAPE, np.nan, np.float32)
        wrist = body.pose[ARMS[body.side].wrist, :2]
        if body.crop_px is None or np.isnan(wrist[0]):
            return unseen
        size_px, cv2 = body.crop_px[2], self._cv2
        corner_px = body.crop_px[:2] - size_px / 2
        placement = np.column_stack([np.eye(2) * size_px / CROP_PX, corner_px])
        crop = cv2.warpAffine(picture, placement, (CROP_PX, CROP_PX), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        hand = self._hand_in(crop, corner_px, (size_px, size_px), picture, body)
        apart_px = np.hypot(*(hand[0, :2] - wrist) * picture.shape[1::-1])
        return hand if apart_px <= STRAY_SHARE * size_px else unseen

    def _hand_in(
        self, crop: Picture, corner_px: Any, size_px: Any, picture: Picture, body: Body
    ) -> NDArray[np.float32]:
        hands = self._hand.detect_for_video(self._image(crop), body.time_ms).hand_landmarks
        points = [(joint.x, joint.y, joint.z) for joint in hands[0]] if hands else np.full(HAND_SHAPE, np.nan)
        return _in_picture(points, corner_px, size_px, picture)

    def _region_of(self, picture: Picture) -> tuple[Picture, tuple[int, int]]:
        (height, width), region = picture.shape[:2], self._framing.region or Region()
        left, top = int(region.left * width), int(region.top * height)
        return picture[top : math.ceil(region.bottom * height), left : math.ceil(region.right * width)], (left, top)

    def _image(self, picture: Picture) -> Any:
        return self._mp.Image(self._mp.ImageFormat.SRGB, np.ascontiguousarray(picture))

    def _choose_side(self, lead: float, unseen_s: float) -> bool:
        """Whether it has changed. `lead` is how far this picture favours the left arm."""
        # The first poses are the least reliable, so at first the memory is short.
        self._followed_s += min(unseen_s, 0.1)
        self._left_lead += (lead - self._left_lead) * -math.expm1(-unseen_s / min(SIDE_S, self._followed_s / 4 + 1e-3))
        before = self._side
        if self._framing.side == "auto" and abs(self._left_lead) > SIDE_MARGIN:
            self._side = "left" if self._left_lead > 0 else "right"
        return self._side != before

    def _move_crop(self, joints_px: NDArray[np.floating], unseen_s: float) -> None:
        arm = ARMS[self._side]
        # Any one segment may point at the camera and look short. A torso is about 1.7 segments.
        starts, ends = [arm.wrist, arm.elbow, arm.shoulder], [arm.elbow, arm.shoulder, arm.hip]
        reach_px = max(np.linalg.norm(joints_px[starts] - joints_px[ends], axis=1) * (1, 1, 0.6))
        wanted = np.array([*joints_px[[arm.little, arm.index]].mean(0), max(CROP_REACH * reach_px, 16.0)])
        shares = -np.expm1(-unseen_s / np.array([CENTRE_S, CENTRE_S, SIZE_S]))
        self._crop_px = self._crop_px + (wanted - self._crop_px) * shares


def _left_is_better_seen(pose: NDArray[np.float32]) -> float:
    left, right = (pose[[arm.elbow, arm.wrist], 3].mean() for arm in (ARMS["left"], ARMS["right"]))
    x, y, z = pose[ARMS["right"].shoulder, :3] - pose[ARMS["left"].shoulder, :3]
    return left - right + NEARER_ARM * z / (math.hypot(x, y, z) + 1e-6)


def _in_picture(points: Any, corner_px: Any, size_px: Any, picture: Picture) -> NDArray[np.float32]:
    """From fractions of a crop to fractions of the whole picture, with z on the scale of x in both."""
    height, width = picture.shape[:2]
    return ((np.multiply(points, (*size_px, size_px[0])) + np.append(corner_px, 0)) / (width, height, width)).astype(
        np.float32
    )
