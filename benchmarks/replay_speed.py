"""How much faster than real time `downbow replay` recognises simulated 512×424 depth at 30 FPS plus a 50 Hz IMU."""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from long_sessions import write_long
from stage_kit import DOWNBOW

from downbow.streams.session import open_session

SECONDS, RUNS = 180, 3


def timed(work):
    """Wall time and processor time, children included."""
    start_s, used_s = time.perf_counter(), sum(os.times()[:4])
    work()
    return time.perf_counter() - start_s, sum(os.times()[:4]) - used_s


def report(what, work):
    wall_s, cpu_s = map(statistics.median, zip(*(timed(work) for _ in range(RUNS)), strict=True))
    print(f"{what}: {wall_s:.1f} s, {SECONDS / wall_s:.1f}× real time ({SECONDS / cpu_s:.1f}× by processor time)")


with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "concert.mcap")
    write_long(path, SECONDS, ["imu", "depth"])
    print(f"A recording of {SECONDS} s, {path.stat().st_size / 1e6:.0f} MB. Medians of {RUNS} runs.")
    command = [*DOWNBOW, "replay", path, "--speed", "max", "--events", folder]
    report("replay --events, from start to exit", lambda: subprocess.run(command, check=True, capture_output=True))
    report("reading alone, on one thread", lambda: sum(1 for _ in open_session(path).inputs()))
