import json
import shutil

import pytest

from downbow.recognition.core import Core, Part
from downbow.recognition.model import STARTER, load_model, save_model
from downbow.streams.errors import DownbowError


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(STARTER, tmp_path / "model")


def edit_card(folder, **changes):
    card = folder / "card.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | changes))


def test_the_starter_is_small_and_learnt_from_simulation_alone():
    card = load_model(None).card
    assert set(card.classes) == {"detache", "legato", "sautille", "spiccato", "martele", "tremolo", "rest"}
    assert [material.simulated for material in card.material] == [True]
    assert sum(file.stat().st_size for file in STARTER.iterdir()) < 5e6


def test_saving_over_a_model_keeps_every_earlier_one(folder):
    model = load_model(folder)
    kept = [save_model(model, folder) for _ in range(2)]
    assert [path.name for path in kept] == ["model.previous-1", "model.previous-2"]
    assert {load_model(path).digest for path in (folder, *kept)} == {model.digest}


def test_a_card_that_an_editor_has_sorted_is_the_same_model(folder):
    card = folder / "card.json"
    card.write_text(json.dumps(json.loads(card.read_text()), sort_keys=True))
    assert load_model(folder).digest == load_model(None).digest


def test_saving_never_displaces_other_files(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(DownbowError, match="not a model"):
        save_model(load_model(None), tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: (folder / "card.json").unlink(), "no card.json"),
        (lambda folder: (folder / "card.json").write_text('{"format": 1, "rec'), "not a Downbow model card"),
        (lambda folder: (folder / "card.json").write_text("[]"), "not a Downbow model card"),
        (lambda folder: (folder / "gyro.tflite").write_bytes(b"TFL3"), "gyro.tflite: the file is damaged"),
        (lambda folder: (folder / "accel.head.npz").unlink(), "accel.head.npz: this part of the model is missing"),
        (lambda folder: edit_card(folder, format=2), "newer Downbow"),
        (lambda folder: edit_card(folder, window_s=-1), "window_s"),
        (lambda folder: edit_card(folder, window_s=3), "window_s"),
        (lambda folder: edit_card(folder, classes=["a", "rest"]), "classes"),
        (lambda folder: edit_card(folder, classes=[*"aábcde", "rest"]), "classes: .*more than accents"),
        (lambda folder: edit_card(folder, format="1"), "format: Input should be 1"),
        (lambda folder: edit_card(folder, fusion={}), "fusion"),
    ],
)
def test_a_damaged_model_is_refused_with_the_cause(folder, spoil, message):
    spoil(folder)
    with pytest.raises(DownbowError, match=message):
        Core({"violin": Part(load_model(folder))})
