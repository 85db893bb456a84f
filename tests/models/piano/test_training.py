import io
from dataclasses import replace

import numpy as np
import pytest
from piano_kit import events_of, hand_take, played, said_at

from downbow.models.embedding import embed
from downbow.models.evaluation import evaluate, verdicts_on
from downbow.models.piano.corpus import read_corpus
from downbow.models.settings import Settings
from downbow.models.training import train
from downbow.recognition.calibration import Calibration
from downbow.recognition.model import load_model, save_model
from downbow.recognition.piano.front_ends import SoundFrontEnd
from downbow.streams.errors import DownbowError
from downbow.streams.samples import Tick
from downbow.streams.takes import Label


def predictions(takes, model):
    return [span.predicted["fused"] for span in evaluate(takes, model).spans]


def test_the_live_recipe_learns_the_papers_labels_and_hears_their_postures(tmp_path):
    pytest.importorskip("tensorflow")
    kinds = {"pro_scale": ("scale", None), "amateur_chord": ("chord", "dropped_wrist")}
    takes = [played(x, label, seed, fault=fault) for label, (x, fault) in kinds.items() for seed in range(3)]
    save_model(train(takes, Settings(effort=0.15)), tmp_path / "model")
    model = load_model(tmp_path / "model")
    assert model.card.branches == ["sound", "picture", "tensor"]
    assert predictions([played(x, label, 9, 2.5, fault=fault) for label, (x, fault) in kinds.items()], model) == [
        *kinds
    ]
    events = events_of(played("chord", "any", 9, sensors=["audio"]).inputs(), model)
    assert said_at(events, "posture", 2.9) == ["amateur"]


def test_the_papers_recipe_runs_in_the_core_at_another_resolution_and_ratio(tmp_path):
    pytest.importorskip("tensorflow")
    kinds = {"balanced_scale": None, "strained_scale": "forward_head"}
    takes = [played("scale", label, seed, 6.0, fault=fault) for label, fault in kinds.items() for seed in range(3)]
    save_model(train(takes, Settings("paper", effort=0.4, resolution=(20, 30), picture_share=1.0)), tmp_path / "m")
    model = load_model(tmp_path / "m")
    assert predictions([played("scale", label, 9, 2.5, fault=fault) for label, fault in kinds.items()], model) == [
        *kinds
    ]
    assert said_at(events_of(played("lap", "rest", 9).inputs(), model), "technique", 2.9) == ["rest"]


def test_a_model_hears_through_the_note_finder_in_its_own_folder_and_passes_it_on(tmp_path):
    starter, deaf = load_model(None, "piano"), io.BytesIO()
    with np.load(io.BytesIO(starter.front("sound"))) as arrays:
        *layers, bias = arrays.values()
    np.savez(deaf, *layers, bias - 1000)
    sound = replace(starter.networks["sound"], front=deaf.getvalue())
    save_model(replace(starter, networks={**starter.networks, "sound": sound}), tmp_path / "deaf")
    model, take = load_model(tmp_path / "deaf"), played("scale", "scale", 0, sensors=["audio"])
    assert [said_at(events_of(take.inputs(), x), "technique", 2.9) for x in (starter, model)] == [["scale"], ["rest"]]
    assert model.digest != starter.digest
    assert Settings(start_from=model).feed(SoundFrontEnd, Calibration()).front == deaf.getvalue()


def test_training_sees_the_windows_that_the_core_does():
    take, model = played("arpeggio", "rest", 0, 2.0, ["audio"]), load_model(None, "piano")
    corpus = read_corpus([take], ["rest"], Settings.like(model))
    embedding = embed(model, corpus.inputs(np.array([-1])))["sound"][0]
    live = verdicts_on(take, model)[-1].opinions["sound"].logits
    np.testing.assert_allclose(model.networks["sound"].head.logits(embedding), live, atol=0.1)


def test_hand_shapes_are_learnt_from_takes_shorter_than_the_window_and_announced():
    shapes = ["curved", "dropped", "flat"]
    model = train([hand_take(shape, seed, 0.8) for shape in shapes for seed in range(6)], Settings())
    assert [(facet.name, facet.classes) for facet in model.facets] == [("hand", (*shapes, "rest"))]
    assert predictions([hand_take(shape, 9, 0.6) for shape in shapes], model) == shapes
    events = events_of([*hand_take("flat", 8).inputs(), Tick(3.7)], model)
    assert said_at(events, "hand", 0.0, 2.9, 3.7) == ["rest", "flat", "rest"]


def test_one_mislabelled_take_does_not_move_a_hand_shape():
    takes = [hand_take(shape, seed, 2.0) for shape in ("curved", "flat", "dropped") for seed in range(3)]
    wrong = replace(hand_take("dropped", 3, 40.0), labels=(Label(0.0, 40.0, "curved"),))
    model, shapes = train([*takes, wrong], Settings()), ["curved", "dropped", "flat"]
    assert predictions([hand_take(shape, 9, 2.0) for shape in shapes], model) == shapes


def test_a_class_that_was_never_in_view_is_named():
    unseen = hand_take("flat", 0)
    frames = [replace(frame, hand=frame.hand * np.nan) for frame in unseen.inputs()]
    with pytest.raises(DownbowError, match="to learn flat from"):
        train([hand_take("curved", 0), replace(unseen, inputs=lambda: iter(frames))], Settings())
