from dataclasses import replace

import numpy as np
import pytest
from bow_scoring import bow_changes, tally

from downbow.daemon.config.show import Show
from downbow.recognition.core import Core, Part
from downbow.recognition.model import load_model
from downbow.recognition.strings.camera import BOW_ARM, CameraFrontEnd
from downbow.recognition.strings.camera_features import as_left_handed
from downbow.simulator import HALF_DEPTH_SHAPE, Passage, Player, Room, perform
from downbow.streams.errors import DownbowError
from downbow.streams.orders import Order
from downbow.streams.samples import ImuSample, Landmarks, Tick

MODEL = load_model(None)


def phrase(name="detache", strokes_per_s=2.0, yaw_deg=10.0, seconds=6.0, instrument="violin"):
    script = [Passage("bow_set", 1.5), Passage(name, seconds, strokes_per_s, 0.7), Passage("bow_set", 2.0)]
    return perform(script, Player(instrument=instrument), Room(camera_yaw_deg=yaw_deg))


def frames_of(performance):
    return list(performance.take(["camera"]).inputs())


def play(inputs):
    verdicts = []
    core = Core({"violin": Part(MODEL)}, verdicts.append)
    return [event for item in inputs for event in core.push(item)], verdicts


def scored(performance, inputs):
    return tally(performance.bow_changes, bow_changes(play(inputs)[0]), performance.end_s)


def values(events, name):
    return np.array([(event.time_s, event.args[0]) for event in events if event.signal.name == name]).T


@pytest.mark.parametrize(
    ("instrument", "yaw_deg"),
    [("violin", 0.0), ("viola", 70.0), ("cello", -30.0), ("bass", 20.0)],
)
def test_bow_changes_are_found_from_the_front_and_either_side(instrument, yaw_deg):
    performance = phrase(yaw_deg=yaw_deg, instrument=instrument)
    count = scored(performance, frames_of(performance))
    assert count.right >= count.strokes - 1 and count.extra <= 1


@pytest.mark.parametrize("yaw_deg", [-90.0, 90.0])
def test_a_bow_that_points_at_the_camera_is_never_sent_the_wrong_way(yaw_deg):
    performance = phrase(yaw_deg=yaw_deg, instrument="cello")
    for sent in bow_changes(play(frames_of(performance))[0]):
        assert sent.down == [each.down for each in performance.bow_changes if each.time_s <= sent.time_s][-1]


def test_from_the_scrolls_side_a_violinist_is_followed_after_two_seconds_of_playing():
    performance = phrase(yaw_deg=-50.0)
    frames, later = frames_of(performance), performance.bow_changes[4:]
    sent = [each for each in bow_changes(play(frames)[0]) if each.time_s >= later[0].time_s]
    assert tally(later, sent, performance.end_s).right == len(later)
    assert scored(performance, frames).extra == 0


def test_repeated_pictures_add_no_bow_changes():
    performance = phrase("legato", 1.0)
    frames = frames_of(performance)
    events, _ = play(replace(frame, pose=frames[i - (i % 5 == 4)].pose) for i, frame in enumerate(frames))
    assert [each.down for each in bow_changes(events)] == [each.down for each in performance.bow_changes]


def test_a_mirrored_picture_gives_the_same_bow_changes():
    frames = frames_of(phrase())
    mirrored = [replace(frame, pose=as_left_handed(frame.pose)) for frame in frames]
    assert bow_changes(play(mirrored)[0]) == bow_changes(play(frames)[0]) != []


def test_a_small_player_in_a_corner_of_a_wide_picture_gives_the_same_bow_changes():
    frames = frames_of(phrase())
    scale, corner = np.float32([0.15, 0.3, 1, 1]), np.float32([0.7, 0.1, 0, 0])
    small = [replace(frame, pose=frame.pose * scale + corner, aspect=2 * frame.aspect) for frame in frames]
    assert bow_changes(play(small)[0]) == bow_changes(play(frames)[0]) != []


def test_speed_follows_the_bow_and_energy_returns_to_nothing():
    performance = phrase()
    events, _ = play(frames_of(performance))
    time_s, speed = values(events, "speed")
    assert np.corrcoef(speed, performance.bow_speed_mps(time_s - 0.04))[0, 1] > 0.9
    _, energy = values(events, "energy")
    assert energy[:40].max() == 0 and energy.max() > 0.3 and energy[-1] < 0.02


@pytest.mark.parametrize(("name", "strokes_per_s"), [("legato", 0.6), ("detache", 2.5)])
def test_a_camera_alone_names_long_and_middling_strokes(name, strokes_per_s):
    _, verdicts = play(frames_of(phrase(name, strokes_per_s)))
    said = {second: verdicts[round(25 * second)].announced for second in (1, 5, 7, 9.2)}
    assert said == {1: "rest", 5: name, 7: name, 9.2: "rest"}


@pytest.mark.parametrize("name", ["bow_set", "still", "talk", "page_turn", "wave", "clap", "walk"])
def test_somebody_who_does_not_play_sends_nothing(name):
    events, verdicts = play(frames_of(perform([Passage(name, 8.0)])))
    assert not bow_changes(events) and {verdict.announced for verdict in verdicts} == {"rest"}


def test_fusion_is_told_what_the_bow_arm_does_and_whether_the_instrument_is_up():
    performance = perform([Passage("still", 4.0), Passage("bow_set", 2.0), Passage("detache", 3.0, 2.0, 0.7)])
    frames = frames_of(performance)
    gone = [replace(frames[0], time_s=t, arrival_s=t, pose=frames[0].pose * np.nan) for t in np.arange(9.1, 10, 0.03)]
    _, verdicts = play(frames + gone)
    seen = [verdicts[round(25 * second)].opinions[BOW_ARM] for second in (1.0, 5.8, 8.0)]
    assert [(each.bowing, each.ready) for each in seen] == [(False, False), (False, True), (True, True)]
    assert not verdicts[-1].opinions and verdicts[-1].announced == "rest"


def test_a_stroke_that_is_under_way_when_the_player_is_first_seen_is_not_sent():
    performance = phrase("legato", 0.5)
    second, third = performance.bow_changes[1:3]
    sent = bow_changes(play(frame for frame in frames_of(performance) if frame.time_s > second.time_s + 0.7)[0])
    assert sent[0].down == third.down and sent[0].time_s == pytest.approx(third.time_s, abs=0.2)


def test_the_armband_is_preferred_to_the_camera_and_so_is_depth():
    performance = phrase(seconds=3.0)
    for sensor in ("imu", "depth"):
        alone, both = (
            bow_changes(play(performance.take(sensors, HALF_DEPTH_SHAPE).inputs())[0])
            for sensors in ([sensor], [sensor, "camera"])
        )
        assert [each.down for each in both] == [each.down for each in alone] != []


@pytest.mark.parametrize("back_s", [5.9, 6.0, 6.1, 6.2])
def test_the_camera_stands_in_for_a_lost_armband_and_no_change_is_sent_twice(back_s):
    performance = phrase()
    inputs = performance.take(["imu", "camera"]).inputs()
    count = scored(performance, (x for x in inputs if not (isinstance(x, ImuSample) and 3.2 < x.time_s < back_s)))
    assert count.right >= count.strokes - 2 and count.extra <= 1


def test_hold_and_a_lost_camera_silence_the_part():
    frames = frames_of(phrase())
    events, verdicts = play([Order("hold", True, 0.0), *frames])
    assert not bow_changes(events) and {verdict.announced for verdict in verdicts} == {"rest"}
    events, verdicts = play([*frames[:150], Tick(6.0)])
    assert values(events, "energy")[1, -1] == 0 and verdicts[-1].announced == "rest"


def test_senseless_landmarks_give_finite_values():
    rng, inputs = np.random.default_rng(0), []
    for time_s in np.cumsum(rng.choice([0.0, 0.001, 0.033, 0.033, 0.5], 400)).tolist():
        pose = rng.normal(0.5, rng.choice([0.0, 0.2, 1e6]), (33, 4)).astype(np.float32)
        pose[:, 3], pose[rng.random(33) < 0.1, :3] = 1.0, rng.choice([np.nan, np.inf])
        inputs.append(Landmarks("violin", time_s, time_s, pose, np.zeros((21, 3), np.float32)))
    events, _ = play(inputs)
    assert np.isfinite(values(events, "speed")).all() and not bow_changes(events)


def test_a_camera_is_enough_to_play_with_but_not_to_learn_from():
    MODEL.require({"camera"}, "parts.violin")
    with pytest.raises(DownbowError, match="the model needs"):
        MODEL.require({"camera"}, "parts.violin", learning=True)


def test_a_show_tells_its_camera_whom_to_look_for():
    def camera(instrument, **keys):
        part = {"instrument": instrument, "camera": {"driver": "opencv", **keys}}
        return Show.model_validate({"parts": {"one": part}}).parts["one"].camera

    assert camera("violin").bowed and not camera("piano").bowed
    with pytest.raises(ValueError, match="must see both shoulders"):
        camera("violin", close_up=True)


def test_an_idle_arm_vetoes_anothers_sound_and_an_empty_picture_does_not():
    performance = phrase(seconds=4.0)
    sound, own = list(performance.audio_blocks()), frames_of(performance)
    idle = frames_of(perform([Passage("still", performance.end_s)]))
    empty = [replace(frame, pose=frame.pose * np.nan) for frame in own]
    playing = [
        play(sorted(sound + frames, key=lambda item: item.arrival_s))[1][25 * 5].announced != "rest"
        for frames in (own, idle, empty)
    ]
    assert playing == [True, False, True]


def test_the_starters_digest_names_both_of_the_cameras_networks(monkeypatch):
    both, digests = CameraFrontEnd.shipped, {MODEL.digest}
    for path in both:
        monkeypatch.setattr(CameraFrontEnd, "shipped", (path,))
        digests.add(replace(MODEL).digest)
    assert len(digests) == 3
