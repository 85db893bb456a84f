"""Made the files in this folder. It runs only at commit 5bf006e, whose files they must be.

python tests/released/make.py taught trained sessions expected
"""

import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
import time
import tomllib
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import released_kit as kit
from piano_kit import hand_take
from released_kit import RELEASED
from sensor_bench import unused_udp_port
from stage_kit import DOWNBOW, Receiver, downbow, packet, send

from downbow.simulator import Band, Passage, Player, Room, perform, piano
from downbow.streams.session import open_session, write_take
from downbow.streams.session_corrections import Corrections, Marker, write_corrections
from downbow.streams.takes import Label

PLAYER = Player(name="simulated-violinist", band=Band(reversed=True, gyro_bias_dps=(1.5, -2.0, 0.8)))
PIANIST = piano.Pianist("simulated-pianist")
ROOM, DEPTH_SHAPE = Room(background=False), (106, 128)
VIOLIN_PIECE = [Passage("bow_set", 0.7), Passage("detache", 3.3, 2.6, 0.7), Passage("tremolo", 4.0, 13.0, 0.7)]
PIANO_PIECE = [piano.Passage("scale", 3.5, None, 8.0, 0.6), piano.Passage("chord", 4.5, "forward_head", 3.0, 0.7)]
# The operator's orders, by seconds since the armband was first heard.
ORDERS = [
    (0.1, "arm", 1),
    (1.0, "mark", 'bar 12, "più mosso"'),
    (3.2, "scene", "storm"),
    (5.4, "hold", 1),
    (5.8, "hold", 0),
    (6.6, "panic", 1),
    (6.9, "panic", 0),
    (7.1, "scene", "next"),
]


def violin(script, seed, sensors=("imu", "depth")):
    return perform(script, PLAYER, ROOM, seed).take(sensors, DEPTH_SHAPE)


def write_lessons():
    names = {"detache": "detache", "tremolo": "tremolo", "martele": "martelé lourd"}
    for seed, (activity, name) in enumerate(names.items()):
        take = replace(violin([Passage(activity, 8.0)], seed), labels=(Label(0.0, 8.0, name),))
        write_take(Path(f"violin/{activity}.mcap"), take)
    for seed, (activity, fault) in enumerate([("scale", None), ("chord", "forward_head")]):
        write_take(
            Path(f"piano/{activity}.mcap"),
            piano.perform([piano.Passage(activity, 8.0, fault)], PIANIST, seed=seed).take(),
        )
    for shape in ("curved", "flat"):
        write_take(Path(f"hands/{shape}.mcap"), replace(hand_take(shape, 0, 6.0), performer=PIANIST.name))


def keep(*paths):
    for path in paths:
        (RELEASED / path).parent.mkdir(exist_ok=True)
        (shutil.copytree if Path(path).is_dir() else shutil.copy)(path, RELEASED / path)


def taught():
    write_lessons()
    downbow("teach", "violin", "-o", "models/violin-taught")
    downbow("teach", "piano", "-o", "postures")
    downbow("teach", "hands", "--from", "postures", "-o", "models/piano-taught")
    write_take(Path("exercise.mcap"), violin([Passage("bow_set", 4.3), Passage("legato", 12.5, 0.8, 0.7)], 0))
    downbow("calibrate", "exercise.mcap", "-o", "calibration.json")
    keep("models/violin-taught", "models/piano-taught", "calibration.json")


def trained():
    write_lessons()
    for seed, activity in enumerate(("detache", "tremolo")):
        write_take(Path(f"armband/{activity}.mcap"), violin([Passage(activity, 12.0)], seed, ["imu"]))
    for name, sessions, *options in [
        ("violin-trained", "armband", "--effort", 0.1),
        ("piano-trained", "piano", "--effort", 0.05),
        ("violin-paper", "armband", "--effort", 0.1, "--recipe", "paper"),
        ("piano-paper", "piano", "--effort", 0.1, "--recipe", "paper", "--resolution", "20x30"),
    ]:
        downbow("train", sessions, *options, "-o", f"models/{name}")
        keep(f"models/{name}")


def record(name, show, seconds, ending):
    with Receiver() as rig:
        control = unused_udp_port()
        show = kit.with_ports(show.replace("only = []", 'only = ["/downbow"]'), {9000: rig.port, 9001: control})
        Path("concert.toml").write_text(show, encoding="utf-8")
        daemon = subprocess.Popen([*DOWNBOW, "run", "concert.toml"], env=os.environ | {"STATE_DIRECTORY": name})
        rig.wait_for("/downbow/sensor/violin/imu", 1)
        start_s = time.monotonic()
        for at_s, order, argument in (each for each in ORDERS if each[0] < seconds):
            time.sleep(max(0.0, start_s + at_s - time.monotonic()))
            send(control, packet(f"/downbow/{order}", argument))
        time.sleep(max(0.0, start_s + seconds - time.monotonic()))
        daemon.send_signal(ending)
        daemon.wait()
    # The header names this folder. It has no checksum, so a name of the same length can take its place.
    recording, here = next(Path("sessions").glob("2*.mcap")), os.fsencode(Path.cwd())
    recording.write_bytes(recording.read_bytes().replace(here, b"simulated-season".ljust(len(here), b"_")))
    recording.rename(f"sessions/{name}.mcap")


def sessions():
    shutil.copytree(RELEASED / "models", "models")
    shutil.copy(RELEASED / "calibration.json", ".")
    write_take(Path("input/violin.mcap"), violin(VIOLIN_PIECE, 10))
    write_take(Path("input/piano.mcap"), piano.perform(PIANO_PIECE, PIANIST, seed=10).take())
    show = (RELEASED / "concert.toml").read_text(encoding="utf-8")
    record("closed", show, 7.8, signal.SIGTERM)
    armband_only = show[: show.index("depth =")] + show[show.index("[outputs.max]") : show.index("[[cues]]")]
    record("crashed", armband_only, 6.4, signal.SIGKILL)
    record("corrected", armband_only, 2.5, signal.SIGTERM)
    session = open_session(Path("sessions/corrected.mcap"))
    labels = {"violin": [Label(0.0, 0.7, "rest"), Label(0.9, 2.2, "détaché")]}
    corrections = Corrections(labels, [*session.markers, Marker(2.0, "scene: coda")], session.duration_s)
    write_corrections(session.path, session.header, session.duration_s, corrections)

    script = [Passage("bow_set", 1), Passage("martele", 4), Passage("legato", 4), Passage("page_turn", 3)]
    write_take(Path("takes/imported-violin.mcap"), violin([*script, Passage("detache", 3)], 11, ["imu"]))
    write_take(Path("takes/imported-piano.mcap"), piano.perform([replace(PIANO_PIECE[1], seconds=3.0)], PIANIST).take())
    downbow("sessions", "export", "takes", "-o", "files")
    downbow("import", "files/takes.csv", "-o", "sessions")
    keep(*Path("sessions").iterdir())


def store(name, value):
    """Six decimals are more than any comparison needs."""
    text = json.dumps(json.loads(json.dumps(value), parse_float=lambda number: round(float(number), 6)))
    (RELEASED / "expected").mkdir(exist_ok=True)
    (RELEASED / "expected" / f"{name}.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


def expected():
    for name in kit.SESSIONS:
        store(f"contents-{name}", kit.contents_of(name))
    for name in kit.SHOWS:
        # A cue is given the defaults of every kind of cue, and most of them mean nothing to it.
        settings, written = kit.settings_of(name), tomllib.loads((RELEASED / f"{name}.toml").read_text("utf-8"))
        cues = [{key: cue[key] for key in keys} for cue, keys in zip(settings["cues"], written["cues"], strict=True)]
        store(f"settings-{name}", settings | {"cues": cues})
    for name, (session, *models) in kit.REPLAYS.items():
        store(f"events-{name}", kit.events_of(session, Path(), *kit.model_options(models)))
    for name in kit.CUED:
        store(f"sent-{name}", kit.events_of(name, Path(), "--as-sent"))
        store(f"cues-{name}", kit.cues_of(name, Path.cwd()))


if __name__ == "__main__":
    for step in sys.argv[1:]:
        with TemporaryDirectory() as scratch:
            os.chdir(scratch)
            {"taught": taught, "trained": trained, "sessions": sessions, "expected": expected}[step]()
            os.chdir(RELEASED)
