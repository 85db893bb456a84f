import json
import subprocess
import sys

import pytest
from piano_kit import events_of, hand_take, played, said_at

from downbow.recognition.model import load_model
from downbow.simulator import Passage, perform
from downbow.streams.session import open_session, write_take


def downbow(*arguments):
    command = [sys.executable, "-m", "downbow.cli", *map(str, arguments)]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("piano")
    for take in (hand_take(shape, seed, 2.0) for shape in ("curved", "flat") for seed in range(3)):
        write_take(folder / "hands" / f"{take.name}.mcap", take)
    write_take(folder / "chord.mcap", played("chord", "chord", 0))
    write_take(folder / "violin.mcap", perform([Passage("detache", 1.0)]).take(["imu"]))
    return folder


def test_hands_are_scored_by_leaving_each_player_out(folder):
    figures = json.loads(downbow("evaluate", folder / "hands", "--leave-one-out", "--json").stdout)
    assert [take["predicted"] for take in figures["takes"]] == ["curved", "flat"] * 3


def test_a_taught_starter_is_scored_on_hands_and_on_playing_together(folder):
    assert "curved, flat" in downbow("teach", folder / "hands", "-o", folder / "taught").stdout
    sessions = folder / "hands" / "flat-0.mcap", folder / "chord.mcap"
    figures = json.loads(downbow("evaluate", *sessions, "--model", folder / "taught", "--json").stdout)
    assert {take["session"]: take["predicted"] for take in figures["takes"]} == {"flat-0": "flat", "chord": "chord"}


def test_a_live_pianist_is_taught_a_posture_and_then_a_hand_shape(folder, tmp_path):
    """The sensors loop one passage, so that it does not matter when the prompts come."""
    show, model, said = tmp_path / "show.toml", tmp_path / "eva", []
    takes = {"hunched_chord": played("chord", "any", 0, fault="forward_head"), "dropped": hand_take("dropped", 0)}
    downbow("teach", folder / "hands", "-o", model)
    for (name, take), options in zip(takes.items(), (["--from", model], ["--hand"]), strict=True):
        write_take(tmp_path / f"{name}.mcap", take)
        sensors = (f'{x} = {{ driver = "session", path = "{name}.mcap", loop = true }}\n' for x in take.sensors)
        show.write_text("[parts.piano]\n" + 'model = "eva"\n' * bool(said) + "".join(sensors))
        result = downbow("teach", show, "--classes", name, "--seconds", 2, *options, "-o", model)
        assert f"Play {name}" in result.stdout and not result.returncode, result.stderr
        said.append(result.stdout)

    assert 'model = "eva"' in said[0] and "picks it up" in said[1]
    for lessons, name in zip(("eva.lessons", "eva.hand-lessons"), takes, strict=True):
        kept = [open_session(path).labels["piano"] for path in (tmp_path / lessons).iterdir()]
        assert {label.name for labels in kept for label in labels} == {name}
    taught = load_model(model)
    assert taught.card.classes_of("hand") == ["curved", "flat", "dropped", "rest"]
    assert said_at(events_of(takes["hunched_chord"].inputs(), taught), "posture", 2.9) == ["hunched"]
    assert said_at(events_of(takes["dropped"].inputs(), taught), "hand", 2.9) == ["dropped"]


def test_the_tensor_is_saved_as_a_picture(folder):
    image = pytest.importorskip("matplotlib.image")
    downbow(
        "tensor", folder / "chord.mcap", "--at", 1, "--resolution", "40×60", "--ratio", "100:0", "-o", folder / "t.png"
    )
    picture = image.imread(folder / "t.png")
    assert picture.shape[:2] == (720, 480) and picture[..., 0].std() > 0.1
    assert (picture[..., 0] == picture[..., 2]).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", "chord.mcap", "violin.mcap", "-o", "model"], "one instrument"),
        (["train", "chord.mcap", "--recipe", "paper", "--ratio", "0:0", "-o", "model"], "--ratio takes"),
        (["evaluate", "hands"], "knows no hand shapes"),
    ],
)
def test_mistakes_are_explained(folder, monkeypatch, arguments, cause):
    monkeypatch.chdir(folder)
    result = downbow(*arguments)
    assert result.returncode and cause in " ".join(result.stderr.split()) and "Traceback" not in result.stderr
    assert not (folder / "model").exists()
