"""A concert to rehearse with, and `downbow replay` as a process."""

import subprocess
from contextlib import contextmanager
from functools import cache

from stage_kit import DOWNBOW

from downbow.daemon.config.parts import loaded_part, make_core
from downbow.recognition.calibration import Calibration
from downbow.recognition.model import load_model
from downbow.simulator import Passage, perform
from downbow.simulator.programmes import DEMO_PLAYER, DEMO_ROOM
from downbow.streams.orders import Order
from downbow.streams.session.codec import Header, Marker, PartInfo
from downbow.streams.session.writer import write_session

SCRIPT = [
    Passage("bow_set", 1),
    Passage("detache", 9, 2.6, 0.7),
    Passage("legato", 10),
    Passage("detache", 10, 2.6, 0.7),
]
MARKERS = [Marker(0.0, "scene: calm"), Marker(10.0, "Adagio"), Marker(20.0, "scene: storm"), Marker(24.0, "Coda")]
HELD_S = 21.0, 26.0


@cache
def _entries():
    core = make_core({"violin": loaded_part(load_model(None), Calibration(), {"imu"}, "")})
    holds = [Order("hold", time_s == HELD_S[0], time_s) for time_s in HELD_S]
    inputs = sorted([*perform(SCRIPT, DEMO_PLAYER, DEMO_ROOM).imu_samples(), *holds], key=lambda item: item.time_s)
    return [entry for item in inputs for entry in (item, *core.push(item))]


def write_concert(path):
    """A recording of 30 s with its events: détaché, legato from 10 s, and from 20 s détaché with a hold in it."""
    with write_session(path, Header({"violin": PartInfo("ada")}, "recorded", simulated=True)) as writer:
        for marker in MARKERS:
            writer.mark(marker)
        for entry in _entries():
            writer.add(entry)
    return path


@contextmanager
def replaying(*arguments, **options):
    """Stopped as Ctrl+C would. It must not have failed."""
    options = {
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "text": True,
    } | options
    with subprocess.Popen([*DOWNBOW, "replay", *map(str, arguments)], **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            complaints = process.communicate(timeout=60)[1] or ""
    assert "Traceback" not in complaints, complaints


def console_url(process):
    line = process.stdout.readline()
    assert line.startswith("Console: "), line + process.stderr.read()
    return line.split()[1]
