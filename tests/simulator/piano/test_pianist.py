from itertools import islice

import numpy as np
import pytest

from downbow.recognition.piano.angles import joint_angles
from downbow.recognition.piano.picture import points_of
from downbow.simulator import piano
from downbow.streams.errors import DownbowError
from downbow.streams.samples import AUDIO_RATE_HZ


def median_angles(fault, side="right"):
    frames = piano.perform([piano.Passage("scale", 3.0, fault)], room=piano.Room(side=side)).landmarks()
    angles = [joint_angles(points_of(frame)) for frame in frames]
    return {joint: np.median([each[joint] for each in angles if joint in each]) for joint in ("neck", "wrist")}


def test_a_seed_gives_the_same_performance_and_another_seed_does_not():
    first, again, other = (piano.perform(piano.random_programme(3, 4.0, 0.0), seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first.pcm, again.pcm) and not np.array_equal(first.pcm, other.pcm)
    assert np.array_equal(next(first.landmarks()).pose, next(again.landmarks()).pose, equal_nan=True)


def test_a_note_sounds_at_its_pitch():
    from downbow.simulator.piano.strings import Piano

    sound = Piano(0).play([piano.Note(0.0, 1.0, 1.0, 81, 0.4, 1, True)], AUDIO_RATE_HZ, np.random.default_rng(0))
    assert np.abs(np.fft.rfft(sound)).argmax() == pytest.approx(880, rel=0.02)


@pytest.mark.parametrize("side", ["right", "left"])
def test_faults_show_in_the_joint_angles_from_either_side(side):
    usual = median_angles(None, side)
    assert median_angles("dropped_wrist", side)["wrist"] > usual["wrist"] + 15
    assert median_angles("raised_wrist", side)["wrist"] < usual["wrist"] - 15
    assert median_angles("forward_head", side)["neck"] > usual["neck"] + 20


def test_the_hand_travels_with_the_notes():
    performance = piano.perform([piano.Passage("arpeggio", 8.0, notes_per_s=6.0)], room=piano.Room(yaw_deg=80))
    time_s, across = np.array([(frame.time_s, frame.pose[16, 0]) for frame in performance.landmarks()]).T
    starts_s, pitches = np.array([(note.start_s, note.pitch) for note in performance.notes if note.followed]).T
    assert abs(np.corrcoef(np.interp(starts_s, time_s, across), pitches)[0, 1]) > 0.9


def test_the_demo_runs_on_from_round_to_round():
    first, second = islice(piano.demo_performances(), 2)
    assert second.start_s == first.end_s == next(second.landmarks()).time_s
    assert {label.name.split("_")[-1] for label in first.labels} == {*piano.TECHNIQUES, "rest"}


@pytest.mark.parametrize("fields", [("trill", 2.0), ("scale", 2.0, "slouch"), ("scale", float("nan"))])
def test_a_passage_that_cannot_be_played_is_refused(fields):
    with pytest.raises(DownbowError):
        piano.Passage(*fields)
