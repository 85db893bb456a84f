import csv
from dataclasses import replace

import numpy as np
import pytest
from lesson_kit import Follower, announced, lesson_with, rendered, violinist
from microphone_kit import blocks, room_noise, starter, with_sound

from downbow.calibration.teaching import teach
from downbow.models.evaluation import FUSED, evaluate
from downbow.models.settings import Settings
from downbow.models.strings.sound.corpus import read_sound, trimmed
from downbow.models.training import train
from downbow.recognition.model import load_model, save_model
from downbow.simulator import Passage
from downbow.streams.errors import DownbowError
from downbow.streams.takes import Label, Take

BOTH = "imu", "audio"


def played(activity, sensors, name=None, seconds=8.0, seed=0):
    return rendered(violinist([Passage(activity, seconds)], name or activity, sensors, seed))


def heard(name, pcm):
    labels = (Label(0.0, len(pcm) / 16000, name),)
    return Take(name, "player", "violin", frozenset({"audio"}), labels, lambda: blocks(pcm))


def halves(shared_data, technique):
    """A real violinist's recordings of a technique, joined: the odd ones and the even ones."""
    folder = shared_data / "strings" / "technique"
    with (folder / "index.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if (row["instrument"], row["technique"]) == ("violin", technique)]
    rows = [row for row in rows if row["kind"] == "phrase" or technique != "detache"]
    sounds = [trimmed(read_sound(folder / row["file"]))[: 16000 if row["kind"] == "phrase" else 6000] for row in rows]
    joined = [np.concatenate([x * (9000 / abs(x).max()) for x in sounds[first::2]])[: 10 * 16000] for first in (0, 1)]
    return [heard(technique, each + room_noise(len(each) / 16000)) for each in joined]


def test_a_real_violinists_col_legno_is_learnt_from_sound_and_the_armband_is_left_alone(shared_data, tmp_path):
    pytest.importorskip("av")
    lesson_take, later = halves(shared_data, "col-legno-battuto")
    lesson = teach([lesson_take], starter())
    save_model(lesson.model, tmp_path / "taught")
    model = load_model(tmp_path / "taught")
    assert not lesson.refusal and announced(later, model, "col-legno-battuto") > 0.9
    assert announced(halves(shared_data, "detache")[0], model, "col-legno-battuto") < 0.05
    bowing = played("spiccato", ["imu"])
    assert announced(bowing, model, "spiccato") == announced(bowing, starter(), "spiccato") > 0.9


def test_a_class_taught_to_the_armband_alone_keeps_the_microphone_and_is_named_beside_it():
    lesson = teach([played("martele", ["imu"], "colle")], starter())
    assert lesson.model.card.branches == starter().card.branches
    assert any("microphone has not learnt colle" in note for note in lesson.notes)
    assert announced(played("martele", BOTH, seed=1), lesson.model, "colle") > 0.7
    assert announced(played("pizzicato", ["audio"]), lesson.model, "pizzicato") > 0.8


def test_takes_with_different_sensors_are_taught_together():
    lesson = teach([played("martele", ["imu"], "colle"), played("tremolo", ["audio"], "shiver")], starter())
    assert min(lesson.accuracy[name] for name in ("colle", "shiver")) > 0.8
    assert "colle" not in lesson.model.classes_for(["audio"]) and "shiver" not in lesson.model.classes_for(["imu"])


def test_pizzicato_is_taught_to_the_microphone_and_never_to_a_resting_arm():
    lesson = teach([played(name, BOTH) for name in ("pizzicato", "detache")], starter())
    assert not lesson.refusal and min(lesson.accuracy[name] for name in ("pizzicato", "detache")) > 0.8
    assert "pizzicato" not in lesson.model.classes_for(["imu"])
    assert announced(played("pizzicato", BOTH, seed=1), lesson.model, "pizzicato") > 0.8


def test_a_gesture_with_no_sound_is_recognised_beside_a_working_microphone():
    seen = violinist([Passage("wave", 8.0, None, 0.6)], "hello")
    waving = with_sound(seen, room_noise(8))
    model = teach([waving], starter()).model
    assert model.card.silent == ["hello"]
    assert announced(waving, model, "hello") >= announced(seen, model, "hello") - 0.05 > 0.7
    assert announced(with_sound(played("detache", ["imu"]), room_noise(8)), model, "rest") == 1


@pytest.mark.parametrize(
    ("take", "message"),
    [
        (lambda: heard("legato", room_noise(8)), "No playing was heard .* near the instrument"),
        (lambda: heard("ponticello", room_noise(8)), "No playing was heard"),
        (lambda: heard("legato", 0 * room_noise(8)), "microphone was muted"),
        (lambda: with_sound(played("detache", ["imu"]), room_noise(8)), "No playing was heard"),
        (lambda: with_sound(played("ready", ["imu"], "detache"), pcm_of("detache")), "The arm kept still"),
    ],
)
def test_what_was_not_really_played_is_not_taught(take, message):
    with pytest.raises(DownbowError, match=message):
        teach([take()], starter())


def pcm_of(activity):
    return np.concatenate([block.pcm for block in played(activity, ["audio"]).inputs()])


def test_a_live_lesson_needs_only_a_microphone(tmp_path):
    takes = {name: played(name, ["audio"], seconds=9.0) for name in ("martele", "legato")}
    player = Follower(takes["legato"], lambda prompt: takes.get(prompt.label))
    lesson = lesson_with(player, takes["legato"], [*takes], tmp_path)
    assert not lesson.refusal and announced(played("martele", ["audio"], seed=1), lesson.model, "martele") > 0.7


def test_training_on_sound_alone_fits_a_head_for_the_labels():
    names = {"tremolo": "shiver", "pizzicato": "pizzicato", "legato": "song"}
    model = train([played(activity, ["audio"], name) for activity, name in names.items()], Settings())
    assert model.card.classes == ["pizzicato", "shiver", "song", "rest"] and model.card.credits
    later = [played(activity, ["audio"], name, 4.0, seed=1) for activity, name in names.items()]
    spans = evaluate([*later, replace(heard("rest", room_noise(4)), performer="nobody")], model).spans
    assert [span.predicted[FUSED] for span in spans] == [*names.values(), "rest"]


def test_training_on_an_armband_and_sound_gives_a_model_for_either():
    takes = [played(name, BOTH, seconds=5.0) for name in ("legato", "tremolo")]
    model = train(takes, Settings(effort=0.1))
    assert model.card.branches == ["accel", "gyro", "sound"] and model.card.scores.accuracy["accel+gyro+sound"] > 0.9
    assert announced(played("tremolo", ["audio"], seconds=4.0, seed=1), model, "tremolo") > 0.9
