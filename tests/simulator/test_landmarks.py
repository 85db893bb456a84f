import numpy as np

from downbow.simulator import Passage, Room, perform
from downbow.simulator.camera_scenes import random_scene
from downbow.streams.skeleton import ARMS

RIGHT, LEFT = ARMS["right"], ARMS["left"]


def poses(yaw_deg, seed=0):
    performance = perform([Passage("detache", 6.0, 1.5, 0.8)], room=Room(camera_yaw_deg=yaw_deg), seed=seed)
    frames = list(performance.take(["camera"]).inputs())
    return np.array([frame.pose for frame in frames]), performance.bow_speed_mps([frame.time_s for frame in frames])


def test_from_the_front_a_down_bow_moves_the_right_wrist_to_the_pictures_left():
    seen, speed_mps = poses(0.0)
    assert (seen[:, RIGHT.shoulder, 0] < seen[:, LEFT.shoulder, 0]).all()
    assert np.nanmean(np.sign(np.gradient(seen[:, RIGHT.wrist, 0]) * speed_mps)) < -0.8
    assert np.array_equal(seen, poses(0.0)[0], equal_nan=True)


def test_the_far_arm_is_sometimes_hidden_from_the_side():
    front, side = (np.mean([np.isnan(poses(yaw, seed)[0][:, RIGHT.elbow, 0]) for seed in range(6)]) for yaw in (0, -95))
    assert front < 0.01 and side > 0.03


def test_in_training_scenes_the_bow_moves_only_at_the_string_of_a_ready_instrument():
    scenes = [random_scene(4.0, np.random.default_rng(seed)) for seed in range(25)]
    for scene in scenes:
        assert np.isfinite(scene.joints_m[:, RIGHT.wrist]).all()
        assert not scene.bow_speed_mps[scene.at_the_string == 0].any() and (scene.ready >= scene.at_the_string).all()
    assert {bool(scene.bow_speed_mps.any()) for scene in scenes} == {True, False}
