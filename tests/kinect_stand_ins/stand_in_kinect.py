"""The Kinect behind the three stand-in bindings. It obeys the JSON file that $STAND_IN_KINECT names."""

import ctypes
import json
import os
import signal
import time
from pathlib import Path

import numpy as np

CONTROL = Path(os.environ["STAND_IN_KINECT"])


def setting(name, default=None):
    return json.loads(CONTROL.read_text()).get(name, default)


def note(what):
    with CONTROL.with_suffix(".log").open("a") as log:
        print(what, os.getpid(), time.monotonic(), file=log)


def hang():
    """As native code does: with the interpreter's lock held."""
    ctypes.PyDLL(None).sleep(600)


def pictures():
    """Mirrored, as the sensor gives them: the player's raised right hand is on the right."""
    if path := setting("pictures"):
        return np.load(path, mmap_mode="r")[:, :, ::-1]
    noisy = np.random.default_rng(0).integers(3000, 3008, (7, 424, 512), dtype=np.uint16)
    noisy[:, 100:150, 400:450] = 1500
    return noisy


def frames(hotplug):
    """Yields (seconds on the sensor's clock, picture) at the frame rate, or None in place of a frame."""
    note("open")
    if setting("fault") == "hangs on opening":
        hang()
    scene, start_s, period_s = pictures(), time.monotonic(), 1 / setting("fps", 30)
    lost, flowing, shown = False, False, 0
    pause_from_s, pause_to_s = setting("pause_s", (0, 0))
    for count in range(1, 10**9):
        time.sleep(max(0, start_s + count * period_s - time.monotonic()))
        fault = setting("fault")
        while fault == "held up":
            time.sleep(0.01)
            fault, flowing = setting("fault"), False
        if fault in ("hung", "crashed", "stalled") and count > 1 and setting("since_s") > start_s:
            if fault == "crashed":
                os.kill(os.getpid(), signal.SIGSEGV)
            if fault == "hung":
                hang()
            lost = True
        lost = lost or (fault == "unplugged" and not hotplug)
        if lost or fault == "unplugged" or pause_from_s < count * period_s < pause_to_s:
            flowing = False
            yield None
            continue
        if fault != "frozen":
            shown += 1
            if not flowing:
                note("steady")
        flowing = fault != "frozen"
        yield count * period_s, scene[shown % len(scene) if flowing else 0]
