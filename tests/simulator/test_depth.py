from dataclasses import replace

import numpy as np
import pytest

from downbow.simulator import HALF_DEPTH_SHAPE, Box, Passage, Player, Room, perform
from downbow.streams.samples import FOCAL_PER_WIDTH

BARE = Room(background=False)


def pictures(passage, room, player=None, shape=HALF_DEPTH_SHAPE):
    return np.array([frame.depth_mm for frame in perform([passage], player, room).depth_frames(shape)])


def test_a_frame_is_a_kinects_with_noise_and_holes():
    frames = np.array([f.depth_mm for f in perform([Passage("still", 0.5)], room=Room.random(0)).depth_frames()])
    assert (frames.shape, frames.dtype) == ((15, 424, 512), np.uint16)
    assert 0.001 < np.mean(frames == 0) < 0.3
    assert 1 < np.median(frames.std(0)[frames.all(0)]) < 15


@pytest.mark.parametrize("height_m", [1.5, 1.9])
def test_the_player_has_the_right_size_and_distance(height_m):
    room = replace(BARE, camera_distance_m=3.0, camera_height_m=1.1)
    picture = pictures(Passage("still", 0.5, violin=False), room, Player(height_m=height_m))[0]
    rows = np.flatnonzero(picture.any(1))
    assert np.ptp(rows) * 3.0 / (FOCAL_PER_WIDTH * 256) == pytest.approx(height_m, abs=0.06)
    assert np.median(picture[picture > 0]) == pytest.approx(2920, abs=60)


def test_the_right_arm_is_on_the_pictures_left():
    seen = pictures(Passage("wave", 4, dynamics=1.0), BARE, Player(sway=0.0)) > 0
    change = (seen[1:] != seen[:-1]).sum((0, 1))
    assert change[:128].sum() > 1.5 * change[128:].sum()


def test_depth_shows_the_same_strokes_as_the_imu_and_can_lag_it():
    passage = Passage("martele", 6, 1.3, 0.8)
    gyro = np.linalg.norm(perform([passage]).imu.gyro_dps[:, 1:], axis=1)

    def best_lag_s(room):
        change = (np.abs(np.diff(pictures(passage, room).astype(int), axis=0)) > 30).sum((1, 2))
        lags_s, times_s = np.arange(-0.2, 0.3, 0.01), (np.arange(len(change)) + 0.5) / 30
        fits = [np.corrcoef(change, np.interp(times_s - lag, np.arange(300) / 50, gyro))[0, 1] for lag in lags_s]
        assert max(fits) > 0.8
        return lags_s[np.argmax(fits)]

    assert best_lag_s(BARE) == pytest.approx(0.0, abs=0.03)
    assert best_lag_s(replace(BARE, lag_s=0.1)) == pytest.approx(0.1, abs=0.03)


def test_furniture_hides_the_player_and_the_player_hides_the_wall():
    room = Room(camera_height_m=1.1, furniture=(Box((0.0, 1.0, 0.35), (1.0, 0.02, 0.7)),))
    picture = np.median(pictures(Passage("still", 0.5), room), axis=0)
    assert [picture[100, 128], picture[180, 128], picture[100, 170]] == pytest.approx([2310, 1390, 4400], abs=50)


def test_a_seated_player_is_lower():
    standing, seated = (pictures(Passage("legato", 0.5), BARE, Player(seated=s))[0] for s in (False, True))
    assert seated.any(1).argmax() > standing.any(1).argmax() + 20


def test_every_random_room_shows_the_player_at_work():
    for seed in range(20):
        frames = pictures(Passage("detache", 0.5, 2.0, 1.0), Room.random(seed), Player.random(seed)).astype(int)
        assert np.sum((np.abs(frames[0] - frames[-1]) > 100) & (frames[0] > 0) & (frames[-1] > 0)) > 40
