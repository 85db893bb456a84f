import cv2
import numpy as np

from downbow.drivers.landmarks.flow import FlowFilter
from downbow.streams.skeleton import HANDS

HAND, WRIST = HANDS["right"], HANDS["right"][0]
BODY_PX = {0: (200, 60), 11: (240, 110), 12: (160, 110), 13: (260, 175), 14: (110, 160)}


def follow(hand_x_px, errors_px):
    """The wrist's x once steadied, as a patterned hand crosses a patterned wall; and the filter."""
    rng, flow, found = np.random.default_rng(0), FlowFilter(cv2), []
    wall, skin = (cv2.GaussianBlur(rng.integers(0, 256, (300, 400, 3), np.uint8), (0, 0), 1.5) for _ in range(2))
    joints_px = np.full((33, 2), (300.0, 130.0))
    joints_px[list(BODY_PX)] = list(BODY_PX.values())
    for frame, (x_px, error_px) in enumerate(zip(hand_x_px, errors_px, strict=True)):
        inside = np.hypot(*np.meshgrid(np.arange(400) - x_px, np.arange(300) - 220))[..., None] < 20
        moved = cv2.warpAffine(skin, np.array([[1, 0, x_px - 150], [0, 1, 0]]), (400, 300))
        joints_px[HAND] = x_px + error_px, 220
        found.append(flow.steady(np.where(inside, moved, wall), joints_px, frame / 30)[WRIST, 0])
    return np.array(found), flow


def test_a_slow_hand_turns_at_the_right_frame_whatever_the_model_says():
    true_px = 150 + 0.8 * np.abs(np.arange(40) - 20)
    steady_px, flow = follow(true_px, np.random.default_rng(1).normal(0, 3, 40))
    assert (np.sign(np.diff(steady_px)) == np.sign(np.diff(true_px))).all()
    assert np.abs(steady_px - true_px).max() < 4 and flow.left_hand_lead < -0.3


def test_a_brief_jump_of_the_model_is_ignored_and_a_lasting_one_believed():
    errors_px = np.repeat([0, 60, 0, 60], [5, 5, 5, 20])
    steady_px, _ = follow(np.full(35, 150.0), errors_px)
    assert np.abs(steady_px[:20] - 150).max() < 1 and abs(steady_px[-1] - 210) < 1


def test_a_player_who_is_outside_the_picture_is_left_where_the_model_says():
    flow, picture = FlowFilter(cv2), np.zeros((120, 160, 3), np.uint8)
    for frame, place_px in enumerate((900.0, 900.0, -900.0, -900.0)):
        steady_px = flow.steady(picture, np.full((33, 2), place_px), frame // 2 + frame / 30)
        assert np.allclose(steady_px, place_px)
