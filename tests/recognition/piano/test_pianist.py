import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from piano_kit import FIGURES, events_of, inputs_of, said_at, starter

from downbow.recognition.core import Core, Part
from downbow.recognition.instruments import PIANO
from downbow.recognition.model import load_model
from downbow.recognition.piano.angles import joint_angles
from downbow.recognition.piano.classes import split_classes
from downbow.recognition.piano.picture import points_of
from downbow.recognition.piano.sound import SoundFeed
from downbow.simulator import Passage, perform, piano
from downbow.streams.orders import Order
from downbow.streams.samples import AudioBlock, Landmarks, Tick

MOMENTS_S = (1.3, 4.2, 7.2, 10.2, 12.9)
TECHNIQUES = ["rest", "scale", "chord", "rotation", "rest"]
POSTURES = ["rest", "balanced", "strained", "strained", "rest"]


@pytest.mark.parametrize("side", ["right", "left"])
def test_the_starter_names_technique_and_posture_from_either_side(side):
    events = events_of(inputs_of(room=piano.Room(side=side)))
    assert said_at(events, "technique", *MOMENTS_S) == TECHNIQUES
    assert said_at(events, "posture", *MOMENTS_S) == POSTURES


def test_with_sound_alone_the_posture_is_unknown():
    events = events_of(inputs_of(sensors=("audio",)))
    assert said_at(events, "technique", *MOMENTS_S) == TECHNIQUES
    assert {event.args[0] for event in events if event.address == "/piano/posture"} == {"rest", "unknown"}


def test_the_picture_carries_on_when_the_microphone_is_muted():
    muted = [replace(x, pcm=0 * x.pcm) if isinstance(x, AudioBlock) else x for x in inputs_of()]
    events = events_of(muted)
    assert said_at(events, "technique", *MOMENTS_S) == TECHNIQUES
    assert said_at(events, "posture", *MOMENTS_S) == POSTURES


def test_losing_the_camera_and_then_the_microphone_gives_unknown_and_then_rest():
    kept = [x for x in inputs_of() if x.time_s < (3.0 if isinstance(x, Landmarks) else 6.5)]
    events = events_of([*kept, *(Tick(6.5 + 0.02 * n) for n in range(32))])
    assert said_at(events, "posture", 2.9, 6.4, 7.2) == ["balanced", "unknown", "rest"]
    assert said_at(events, "technique", 6.4, 7.2) == ["chord", "rest"]


def test_nothing_is_announced_while_the_pianist_waits_on_a_noisy_stage():
    script = tuple(piano.Passage(pause, 2.5) for pause in piano.PAUSES)
    events = events_of(inputs_of(script, room=piano.Room(company=1.0)))
    assert [event.args[0] for event in events if event.address == "/piano/technique"] == ["rest"]


def test_every_fact_is_also_sent_as_a_finite_number():
    events, vocabularies = events_of(inputs_of()), {facet.name: facet.classes for facet in starter().facets}
    beneath = {f"{x}/{kind}/{name}" for x in vocabularies for kind in ("is", "probability") for name in vocabularies[x]}
    expected = {*vocabularies, *beneath, "angle/neck", "angle/elbow", "angle/wrist"}
    assert {event.address.removeprefix("/piano/") for event in events} == expected
    assert all(math.isfinite(event.args[-1]) for event in events)
    assert [event.args for event in events if event.address == "/piano/technique/is/scale"][:3] == [(0,), (1,), (0,)]


def test_hold_announces_rest_at_once_and_until_released():
    switches = [Order("hold", True, 3.2), Order("hold", False, 6.0)]
    events = events_of(sorted([*inputs_of(), *switches], key=lambda x: getattr(x, "arrival_s", x.time_s)))
    assert said_at(events, "technique", 3.19, 3.2, 5.9, 7.2) == ["scale", "rest", "rest", "chord"]
    assert said_at(events, "posture", 3.2, 5.9) == ["rest", "rest"]


def test_a_session_cut_short_gives_a_prefix_of_the_events():
    part = events_of(inputs_of()[:200])
    assert part == events_of(inputs_of()[:260])[: len(part)]


def test_a_pianist_does_not_change_what_is_said_of_the_violinist():
    bowing = list(perform([Passage("detache", 3.0)]).take(["imu"]).inputs())
    both = sorted([*bowing, *inputs_of()[:160]], key=lambda item: item.arrival_s)

    def announced(parts, inputs):
        core = Core(parts)
        said = [(event.address, event.args[0]) for item in inputs for event in core.push(item)]
        # Anybody's sample moves the clock on, so a decision may fall just before a bow change and not just after.
        kinds = (("/violin/articulation",), ("/violin/down", "/violin/up"))
        return [[each for each in said if each[0] in kind] for kind in kinds]

    violin = {"violin": Part(load_model(None))}
    assert announced(violin | {"piano": Part(starter())}, both) == announced(violin, bowing)


@settings(max_examples=10)
@given(st.lists(st.integers(1, 7999), max_size=8, unique=True), st.booleans())
def test_the_size_of_sound_blocks_does_not_change_the_rows(cuts, as_notes):
    finder = starter().front("sound") if as_notes else b""
    pcm = np.concatenate([block.pcm for block in inputs_of(sensors=("audio",))[50:63]])[:8000]
    feed, ends = SoundFeed(front=finder), [*sorted(cuts), len(pcm)]
    rows = [feed.rows(block, end / 16_000)[0] for block, end in zip(np.split(pcm, ends[:-1]), ends, strict=True)]
    np.testing.assert_allclose(np.vstack(rows), SoundFeed(front=finder).rows(pcm, 0.5)[0], atol=2e-3)


@pytest.mark.parametrize("junk", [0.0, np.inf, 1e30, np.nan])
def test_impossible_landmarks_give_rest_and_no_angles(junk):
    frames = inputs_of(sensors=("camera",))[:60]
    events = events_of(replace(x, pose=np.full_like(x.pose, junk), hand=np.full_like(x.hand, junk)) for x in frames)
    assert [event.args[0] for event in events if event.address == "/piano/technique"] == ["rest"]
    assert all(math.isfinite(event.args[-1]) and "angle" not in event.address for event in events)


@pytest.mark.parametrize("way", [1, -1])
def test_angles_allow_for_the_shape_of_the_picture_and_the_way_the_player_faces(way):
    pose, hand = np.full((33, 4), np.nan, np.float32), np.full((21, 3), np.nan, np.float32)
    for index, (x, y) in {8: (0.1, 0.2), 12: (0, 0.3), 14: (0, 0.6), 16: (0.3, 0.6)}.items():
        pose[index] = 0.5 + way * x / 2, y, 0, 1
    hand[[0, 9]] = [[0.5 + way * 0.15, 0.6, 0], [0.5 + way * 0.2, 0.5, 0]]
    angles = joint_angles(points_of(Landmarks("piano", 0, 0, pose, hand, "right", 2.0)))
    assert angles == pytest.approx({"neck": 45, "elbow": 90, "wrist": 45}, abs=0.1)


def test_labels_are_split_into_posture_and_technique_only_where_they_have_both():
    names = ["pro_chord", "pro_double_thirds", "good_trill", "bad_trill", "left_hand", "scale", "strained_rest"]
    postures = ["pro", "pro", "good", "bad", "unknown", "unknown", "unknown"]
    techniques = ["chord", "double_thirds", "trill", "trill", "left_hand", "scale", "strained_rest"]
    assert split_classes(names) == list(zip(postures, techniques, strict=True))


def test_the_starter_is_small_and_has_seen_only_simulation():
    assert sum(file.stat().st_size for file in PIANO.starter.iterdir()) < 2_000_000
    assert all(material.simulated for material in starter().card.material)
    assert {passage.label for passage in FIGURES} < {*starter().card.classes} and len(starter().card.classes) == 11
