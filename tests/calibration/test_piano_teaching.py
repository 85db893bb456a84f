from dataclasses import replace

import pytest
from lesson_kit import Follower, lesson_with, rendered
from piano_kit import events_of, hand_take, inputs_of, played, said_at, starter

from downbow.calibration.teaching import teach
from downbow.models.evaluation import spans_of
from downbow.simulator import piano
from downbow.streams.errors import DownbowError
from downbow.streams.takes import Label


def test_a_new_class_is_added_and_the_old_ones_are_kept():
    def flurry(seed):
        take = piano.perform([piano.Passage("chord", 3.0, notes_per_s=14.0)], seed=seed).take()
        return replace(take, labels=(Label(0.0, 3.0, "flurry"),))

    model = teach([flurry(seed) for seed in range(3)], starter()).model
    assert model.card.classes == [*starter().card.classes[:-1], "flurry", "rest"]
    assert [spans_of(flurry(seed), model)[0].predicted["fused"] for seed in (7, 8)] == ["flurry"] * 2
    assert said_at(events_of(inputs_of(), model), "technique", 1.3, 4.2, 7.2) == ["rest", "scale", "chord"]


def test_postures_of_the_users_own_replace_the_starters_for_the_techniques_taught():
    faults = {"pro_scale": None, "amateur_scale": "dropped_wrist"}
    model = teach([played("scale", x, seed, fault=faults[x]) for x in faults for seed in range(2)], starter()).model
    assert [name for name in model.card.classes if "scale" in name] == ["amateur_scale", "pro_scale"]
    assert said_at(events_of(inputs_of(), model), "posture", 4.2, 7.2) == ["pro", "strained"]


def test_a_bare_technique_teaches_the_known_classes_and_keeps_the_picture():
    lesson = teach([played("scale", "Scale", 0, sensors=["audio"])], starter())
    assert (lesson.model.card.classes, lesson.model.card.branches) == (starter().card.classes, starter().card.branches)
    assert "no picture" in lesson.notes[0]


def test_hand_shapes_join_the_starter_and_a_later_lesson_keeps_the_earlier_shapes():
    first = teach([hand_take("curved", 0, 6.0), hand_take("flat", 0, 6.0)], starter()).model
    events = events_of(inputs_of(), teach([hand_take("dropped", 0, 6.0)], first).model)
    assert said_at(events, "hand", 4.2, 10.2) == ["curved", "dropped"]
    assert said_at(events, "technique", 4.2, 10.2) == ["scale", "rotation"]


def test_a_pianist_who_does_not_play_is_not_taught_from(tmp_path):
    silence = rendered(played("ready", "scale", 0, 5.0, ["audio"]))
    with pytest.raises(DownbowError, match=r"No playing was heard for 2.0 s of scale"):
        lesson_with(Follower(silence, lambda prompt: None), silence, ["scale"], tmp_path, seconds=2.0)
    with pytest.raises(DownbowError, match="kept still"):
        teach([played("lap", "scale", 0, 4.0, ["camera"])], starter())
