import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from rich.console import Console

from downbow.calibration.lesson import prompt_classes
from downbow.calibration.teaching import reviewer_for, teach
from downbow.cli.prompt_terminal import PromptTerminal
from downbow.models.evaluation import verdicts_on
from downbow.recognition.model import load_model
from downbow.simulator import HALF_DEPTH_SHAPE, Passage, Player, Room, perform
from downbow.streams.errors import DownbowError
from downbow.streams.session import write_take
from downbow.streams.takes import Label


def played(activity, label=None, seed=0, tempo=None, sensors=("imu",), seconds=8.0):
    performance = perform([Passage(activity, seconds, tempo, 0.6)], Player(), Room(), seed)
    take = performance.take(sensors=sensors, depth_shape=HALF_DEPTH_SHAPE)
    return replace(take, name=f"{activity}-{seed}", labels=(Label(0, seconds, label or activity),))


def heard(take, model):
    settled = [verdict.announced for verdict in verdicts_on(take, model)[60:]]
    return max(set(settled), key=settled.count)


def test_a_players_own_gesture_and_what_to_ignore_are_learnt_and_the_rest_is_not_forgotten():
    takes = [played("knock", "tap"), played("tremolo", "Rest", tempo=13), played("detache", "Détaché", tempo=2.6)]
    lesson = teach(takes, load_model(None))
    assert lesson.model.card.classes == [*load_model(None).card.classes[:-1], "tap", "rest"]
    assert heard(takes[0], load_model(None)) == "rest"
    assert heard(takes[0], lesson.model) == "tap"
    assert [heard(takes[1], model) for model in (load_model(None), lesson.model)] == ["tremolo", "rest"]
    assert heard(played("martele", seed=1, tempo=1.3), lesson.model) == "martele"
    assert heard(played("walk", seed=1), lesson.model) == "rest"
    assert lesson.model.classes_for(["depth", "audio"]) == load_model(None).card.classes
    assert "The depth camera has not learnt tap, so that needs the others." in lesson.notes


def test_a_second_lesson_keeps_what_the_first_taught():
    first = teach([played("knock", "tap")], load_model(None)).model
    second = teach([played("legato")], first).model
    assert heard(played("knock"), second) == "tap"


def test_classes_that_are_played_alike_are_named_as_confused():
    takes = [played("detache", name, seed, 2.6) for seed, name in enumerate(["one", "other"])]
    takes[1] = replace(takes[1], inputs=takes[0].inputs)
    true, said, share = teach(takes, load_model(None)).confusions[0]
    assert {true, said} == {"one", "other"}
    assert share > 0.3


def test_depth_is_taught_too():
    takes = [played(name, label, sensors=("imu", "depth")) for name, label in (("wave", "hello"), ("legato", None))]
    model = teach(takes, load_model(None)).model
    assert heard(played("wave", sensors=("depth",)), model) == "hello"


def test_the_command_needs_no_tensorflow_and_keeps_the_previous_model(tmp_path):
    write_take(tmp_path / "legato.mcap", played("legato"))
    code = "import sys; sys.modules['tensorflow'] = None; from downbow.cli.main import main; main()"
    command = [sys.executable, "-c", code, "teach", tmp_path / "legato.mcap", "-o", tmp_path / "ada"]
    subprocess.run(command, check=True)
    first = load_model(tmp_path / "ada")
    said = subprocess.run([*command, "--from", tmp_path / "ada"], check=True, capture_output=True, text=True).stdout
    assert "held-out" in said
    assert load_model(tmp_path / "ada.previous-1").digest == first.digest != load_model(tmp_path / "ada").digest
    assert first.card.branches == ["depth", "accel", "gyro", "sound"]


def lesson_of(script, again_at_s=np.inf):
    take, now_s, asked = perform(script, Player(), Room(), 0).take(sensors=("imu",)), [], [again_at_s]
    inputs = (now_s.append(item.time_s) or item for item in take.inputs())

    def again():
        return bool(asked and now_s[-1] > asked[0] and asked.pop())

    console, reviewer = Console(record=True, quiet=False), reviewer_for(take, load_model(None), hand=False)
    labels = list(prompt_classes(["legato", "tremolo"], 3, inputs, PromptTerminal(console), reviewer, again))
    return [(label.name, round(label.start_s)) for (label,) in labels], console.export_text()


def test_a_lesson_labels_each_class_while_it_is_prompted():
    labels, shown = lesson_of([Passage("detache", 40)])
    assert labels == [("legato", 5), ("tremolo", 12)]
    assert "Again" not in shown


@pytest.mark.parametrize("again_at_s", [6.0, 9.0], ids=["while playing", "in the pause after"])
def test_again_prompts_the_class_afresh_and_drops_the_spoilt_try(again_at_s):
    labels, shown = lesson_of([Passage("detache", 40)], again_at_s)
    assert [name for name, _ in labels] == ["legato", "tremolo"]
    assert labels[0][1] == again_at_s + 5
    assert "Again: legato" in shown


def test_a_player_who_missed_the_prompt_is_asked_again_hands_free():
    labels, shown = lesson_of([Passage("bow_set", 9), Passage("detache", 30)])
    assert labels[0] == ("legato", 12)
    assert "kept still" in shown
    with pytest.raises(DownbowError, match=r"kept still or only swayed for 3.0 s of legato"):
        lesson_of([Passage("still", 40)])
