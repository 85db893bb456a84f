import json
import shutil

import pytest
from released_kit import RELEASED

from downbow.recognition.core import Core, Part
from downbow.recognition.instruments import VIOLIN
from downbow.recognition.model import load_model, save_model
from downbow.recognition.strings.imu import ImuFrontEnd
from downbow.streams.errors import DownbowError


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(VIOLIN.starter, tmp_path / "model")


def edit_card(folder, **changes):
    card = folder / "card.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | changes))


def test_the_starter_is_small_and_learnt_from_simulation_and_credited_recordings():
    card = load_model(None).card
    assert set(card.classes) == {
        *["detache", "legato", "sautille", "spiccato", "martele", "tremolo", "pizzicato", "rest"]
    }
    assert any("Philharmonia" in line for line in card.credits)
    assert [material.simulated for material in card.material] == [True]
    assert sum(file.stat().st_size for file in VIOLIN.starter.iterdir()) < 5e6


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
        (lambda folder: edit_card(folder, format=3), "newer Downbow"),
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


@pytest.mark.parametrize(("needed", "own", "remedy"), [(2, 1, "Upgrade Downbow"), (1, 2, "Train the model again")])
def test_a_model_for_another_version_of_a_front_end_is_refused(folder, monkeypatch, needed, own, remedy):
    save_model(load_model(folder), folder)
    edit_card(folder, front_ends={"imu": needed, "depth": 1})
    monkeypatch.setattr(ImuFrontEnd, "version", own)
    with pytest.raises(DownbowError, match=f"needs version {needed} of the violin's imu front end.*{remedy}"):
        load_model(folder)


@pytest.mark.parametrize(("instrument", "digest"), [("violin", "d75810388fffc898"), ("piano", "f994db315b832bbb")])
def test_a_model_of_the_first_release_keeps_the_digest_that_its_sessions_store(tmp_path, instrument, digest):
    model = load_model(RELEASED / "models" / f"{instrument}-taught", instrument)
    save_model(model, tmp_path / "again")
    assert json.loads((tmp_path / "again" / "card.json").read_text())["instrument"] == instrument
    assert model.digest[:16] == load_model(tmp_path / "again").digest[:16] == digest


def test_the_digest_names_the_small_networks_that_run_beside_the_model(tmp_path, monkeypatch):
    before = load_model(None).digest, load_model(None, "piano").digest
    (tmp_path / "refitted.npz").write_bytes(b"other weights")
    monkeypatch.setattr(ImuFrontEnd, "shipped", (tmp_path / "refitted.npz",))
    assert load_model(None).digest != before[0]
    assert load_model(None, "piano").digest == before[1]
