import json
import re
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from media_kit import SoundServer, write_video, write_wav
from rich.console import Console
from sensor_bench import eventually
from stage_kit import DOWNBOW, Receiver, downbow
from typer.testing import CliRunner

from downbow.cli.listen.view import ListenView
from downbow.cli.main import app
from downbow.recognition.model import load_model
from downbow.recognition.strings.signals import ARTICULATION, LEVEL, PITCH
from downbow.simulator import Passage, perform
from downbow.simulator.programmes import DEMO_PLAYER, DEMO_ROOM
from downbow.streams.errors import DownbowError
from downbow.streams.signals import Event
from downbow.streams.sound import nearest_note


@cache
def bowing():
    performance = perform([Passage("detache", 4.0, 2.6, 0.7)], DEMO_PLAYER, DEMO_ROOM)
    return np.concatenate([block.pcm for block in performance.audio_blocks()]) / 32768


def wav(folder, *channels):
    return write_wav(folder / "take.wav", *channels, rate_hz=16000)


def listen(*arguments):
    """What it prints, what it complains of, and what it sends."""
    with Receiver() as rig:
        arguments = ["listen", *map(str, arguments), "--speed", "max", "--osc", f"127.0.0.1:{rig.port}"]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout, result.stderr, rig.messages


@pytest.mark.parametrize(("pitch", "named"), [(69.0, ("A4", 0)), (59.7, ("C4", -30)), (28.45, ("E1", 45))])
def test_a_pitch_is_named_by_its_nearest_note(pitch, named):
    assert nearest_note(pitch) == named


def test_a_file_is_shown_sent_and_written_as_its_import_would_replay(tmp_path):
    said, _, sent = listen(wav(tmp_path, bowing()), "--instrument", "Viola", "--events", tmp_path / "heard")
    assert len(re.findall(r"viola  note  [A-G][#b]?\d [+-]\d+ cents  -\d+ dB", said)) >= 6
    times_s = [float(line.split()[0]) for line in said.splitlines()[:-1]]
    assert times_s == sorted(times_s)
    assert {"/viola/onset", "/viola/pitch", "/viola/level", "/viola/articulation"} <= {address for address, _ in sent}
    assert [args for address, args in sent if address == "/viola/articulation"][-1][0] == "rest"
    (tmp_path / "takes.csv").write_text("performer,instrument,audio\nada,viola,take.wav\n")
    downbow("import", tmp_path / "takes.csv", "-o", tmp_path / "sessions")
    downbow("replay", tmp_path / "sessions", "--events", tmp_path / "replayed")
    assert (tmp_path / "heard/take.jsonl").read_text() == (tmp_path / "replayed/take.jsonl").read_text()


def test_one_channel_can_be_chosen_and_the_length_limited(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.003, len(bowing()))
    path = wav(tmp_path, noise, noise, bowing())
    assert "note " not in listen(path, "--channel", 1)[0]
    assert "note " in listen(path, "--channel", 3, "--seconds", 2, "--events", tmp_path)[0]
    assert 1.9 < json.loads((tmp_path / "take.jsonl").read_text().splitlines()[-1])["t"] <= 2


@pytest.mark.parametrize(("gain", "trouble"), [(0, "The input is silent"), (300, "The sound is clipped"), (1, None)])
def test_a_silent_or_clipped_input_is_said(tmp_path, gain, trouble):
    complaints = listen(wav(tmp_path, np.clip(gain * bowing(), -1, 1)))[1]
    assert re.findall(r"\d s  (The [\w ]+)", complaints) == ([trouble] if trouble else [])


def test_a_piano_is_not_taken_for_the_violin_and_the_user_is_told(shared_data):
    piano = shared_data / "strings/other/piano-ragtime.ogg"
    assert "no violin is heard" in listen(piano, "--seconds", 6)[1]
    assert "piano technique" in listen(piano, "--seconds", 4, "--instrument", "piano")[0]


def test_a_video_is_heard_without_mediapipe_and_one_with_no_sound_says_so(tmp_path):
    frames, missing = [np.zeros((64, 64, 3), np.uint8)] * 3, ["--bundles", tmp_path / "none"]
    sounding = write_video(tmp_path / "a.mp4", frames, [0, 0.1, 0.2], np.repeat(bowing(), 3))
    said, complaints, _ = listen(sounding, *missing)
    assert "note " in said
    assert re.search(r"The picture is left out.*models fetch", complaints)
    with pytest.raises(DownbowError, match="models fetch"):
        listen(sounding, "--camera", *missing)
    with pytest.raises(DownbowError, match="has no sound"):
        listen(write_video(tmp_path / "b.mp4", frames, [0, 0.1, 0.2]), "--no-camera")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gone.wav"], "is not a file"),
        (["--instrument", "chello"], "Did you mean 'cello'"),
        (["--events", "folder"], "--events is for a file"),
        (["take.wav", "--device", "usb"], "--device is for live sound"),
        (["take.wav", "--channel", "2"], "has no track 2"),
        (["take.wav", "--camera"], "no moving picture"),
        (["--camera-name", "ftp://camera"], "--camera-name takes"),
    ],
)
def test_what_cannot_be_listened_to_is_explained(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(wav(tmp_path, bowing()).parent)
    with pytest.raises(DownbowError, match=message):
        downbow("listen", *arguments)


def test_the_panel_names_the_note_and_shows_only_what_a_microphone_gives():
    view = ListenView(load_model(None, "cello"), ["audio"], "[b]usb", "127.0.0.1:9000")
    view.send([Event(0, "cello", *x) for x in ((ARTICULATION, ("legato", 1.0)), (PITCH, (48.12,)), (LEVEL, (0.5,)))])
    console = Console(width=80)
    with console.capture() as shown:
        console.print(view.panel())
    assert all(text in shown.get() for text in ("Cello: [b]usb", "legato", "C3 +12¢", "-30 dB"))
    assert "bow" not in shown.get()
    assert "speed" not in shown.get()


def test_sound_loads_neither_opencv_nor_mediapipe(tmp_path):
    with Receiver() as rig:
        arguments = ["listen", str(wav(tmp_path, bowing())), "--speed", "max", "--osc", f"127.0.0.1:{rig.port}"]
        hide = "import sys; sys.modules.update(cv2=None, mediapipe=None, av=None, sounddevice=None)"
        script = f"{hide}; from downbow.cli.main import main; main()"
        subprocess.run([sys.executable, "-c", script, *arguments], check=True, capture_output=True)
    assert "/violin/onset" in dict(rig.messages)


def test_the_microphone_is_heard_again_after_it_is_unplugged(program, monkeypatch, tmp_path):
    program("pulseaudio"), program("paplay")
    music = wav(tmp_path, np.tile(bowing(), 15))
    with tempfile.TemporaryDirectory() as folder, Receiver() as rig:
        hall = SoundServer(Path(folder))
        for key, value in hall.environment.items():
            monkeypatch.setenv(key, value)
        command = [*DOWNBOW, "listen", "--device", "pulse", "--osc", f"127.0.0.1:{rig.port}"]
        absent = subprocess.run(command, capture_output=True, text=True)
        assert (absent.returncode, "Plug it in" in absent.stderr) == (1, True)
        hall.start()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as listening:
            try:
                hall.play(music)
                eventually(lambda: "/violin/onset" in dict(rig.messages), 60)
                hall.close()
                assert any("Microphone: " in line for line in listening.stderr)
                rig.messages.clear()
                hall.start()
                hall.play(music)
                assert any("The microphone works again" in line for line in listening.stderr)
                eventually(lambda: "/violin/onset" in dict(rig.messages), 60)
            finally:
                listening.terminate()
                hall.close()
            assert listening.wait() == 0
