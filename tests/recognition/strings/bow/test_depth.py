import pytest
from bow_kit import changes, messages, phrase
from bow_scoring import tally

from downbow.recognition.calibration import Calibration
from downbow.recognition.strings.bow.follower import BowFollower
from downbow.recognition.strings.signals import ENERGY, RATE, SPEED
from downbow.simulator import HALF_DEPTH_SHAPE, Passage, Player, Room, perform


def after(time_s, performance, sent):
    truth = [change for change in performance.bow_changes if change.time_s > time_s]
    return tally(truth, [each for each in sent if each.time_s > truth[0].time_s - 0.1], performance.end_s)


def test_depth_alone_gives_each_stroke_once():
    performance = phrase(seconds=4)
    result = after(2.1, performance, changes(performance.depth_frames(), playing_from_s=2.1))
    assert (result.right, result.extra) == (result.strokes, 0)


def test_depth_corrects_a_wrong_guess_at_which_way_is_down():
    performance = phrase(roll_deg=180, gravity=False)
    assert after(4.5, performance, changes(performance.imu_samples())).right == 0
    result = after(4.5, performance, changes(performance.take(depth_shape=HALF_DEPTH_SHAPE).inputs()))
    assert (result.right, result.extra) == (result.strokes, 0)


def test_somebody_else_in_front_of_the_camera_changes_nothing():
    samples = list(phrase().imu_samples())
    frames = perform([Passage("wave", 7.5, violin=False)]).depth_frames(HALF_DEPTH_SHAPE)
    assert messages(sorted([*samples, *frames], key=lambda item: item.time_s)) == messages(samples)


def test_depth_takes_over_from_a_lost_armband_without_a_late_stroke():
    performance, follower = phrase("legato", 0.7), BowFollower(Calibration())
    messages((item for item in performance.take().inputs() if item.time_s < 3.4), follower=follower)
    assert follower.lost("imu") == []
    frames = (frame for frame in performance.depth_frames() if frame.time_s >= 3.4)
    sent = changes(frames, follower=follower, playing_from_s=0)
    assert [each.down for each in sent] == [change.down for change in performance.bow_changes if change.time_s > 3.4]
    assert dict(follower.lost("depth")) == {ENERGY: 0, SPEED: 0, RATE: 0}


def test_a_player_who_waves_or_holds_the_bow_still_sends_nothing():
    for passage in (Passage("wave", 4, violin=False), Passage("bow_set", 4)):
        assert changes(perform([passage]).depth_frames()) == []


def test_a_set_bow_in_a_noisy_picture_sends_nothing_even_if_the_networks_say_playing():
    performance = perform([Passage("bow_set", 5)], Player.random(7017), Room.random(7017), 7017)
    assert changes(performance.depth_frames(), playing_from_s=1.0) == []


@pytest.mark.parametrize(("name", "strokes_per_s"), [("detache", 2.5), ("tremolo", 12.0)])
def test_depth_gives_a_phrase_from_its_start_without_the_networks(name, strokes_per_s):
    performance = phrase(name, strokes_per_s, seconds=4)
    result = after(1.0, performance, changes(performance.depth_frames()))
    assert result.right >= 0.7 * result.strokes and result.extra <= 1 and result.firsts_on_time == 1


def test_an_empty_stage_gives_zeros():
    assert {value for _, value in BowFollower(Calibration()).depth(None, 0.0, True, False)} == {0}
