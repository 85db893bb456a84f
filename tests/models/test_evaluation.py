from dataclasses import replace

from downbow.models.evaluation import evaluate
from downbow.models.summary import summary
from downbow.recognition.model import load_model
from downbow.simulator import HALF_DEPTH_SHAPE, Passage, Player, Room, perform
from downbow.streams.takes import Label


def played(activity, label=None, seconds=3.0, sensor="imu"):
    take = perform([Passage(activity, seconds)], Player(), Room(), 0).take([sensor], HALF_DEPTH_SHAPE)
    return replace(take, labels=(Label(0.0, seconds, label or activity),))


def scored(*takes):
    return evaluate(takes, load_model(None))


def test_a_label_is_scored_however_it_was_typed_and_one_that_the_model_lacks_is_named():
    figures = summary(scored(played("martele", "Martelé", 2.5), played("legato", "portato", 1.0)))
    assert figures["takes"][0]["label"] == figures["takes"][0]["predicted"] == "martele"
    assert figures["unknown_labels"] == ["portato"]


def test_only_changes_of_stroke_are_timed():
    assert len(scored(played("martele", seconds=9.0)).after_change) == 1


def test_changes_are_timed_with_the_calibration_that_each_take_was_played_with():
    elsewhere = {"region": {"left": 0.95}}
    takes = [played(name, sensor="depth") for name in ("martele", "legato")]
    for order in (1, -1):
        evaluation = scored(*[takes[0], replace(takes[1], calibration=elsewhere)][::order])
        assert sorted(change[-1] for change in evaluation.after_change) == [False, True]
