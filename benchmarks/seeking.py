"""Seeking in an hour of simulated 512×424 depth plus IMU, and opening the timeline of a three-hour concert.

Seeks are asked of a real `downbow replay --console`, and timed until an OSC receiver has the first message from the new
place. Where the system allows, the file is first dropped from its cache. It needs 19 GB in the temporary folder.
"""

import argparse
import os
import random
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from long_sessions import write_long

# isort: split
from console_kit import Client, unused_tcp_port
from rehearsal_kit import replaying
from stage_kit import Receiver, eventually

from downbow.rehearsal.lanes import is_notable

SEEKS = 12


def uncache(path):
    if hasattr(os, "posix_fadvise"):
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def seek(title, path, duration_s, *options):
    uncache(path)
    port, places_s = unused_tcp_port(), np.linspace(5, duration_s - 5, SEEKS).tolist()
    random.Random(1).shuffle(places_s)
    with Receiver() as rig:
        start_s = time.perf_counter()
        with (
            replaying(path, "--port", port, "--osc", f"127.0.0.1:{rig.port}", *options) as replay,
            Client(port) as page,
        ):
            rig.wait_for("/violin/energy")
            opened_s, process, took_s, used_s = rig.times_s[0] - start_s, psutil.Process(replay.pid), [], []
            for place_s in places_s:
                page.ask("timeline/pause", {"on": True})
                time.sleep(0.2)
                since, start_s, before_s = len(rig.messages), time.perf_counter(), sum(process.cpu_times()[:2])
                page.send(f'{{"id": -1, "verb": "timeline/seek", "args": {{"place_s": {place_s}}}}}')
                page.ask("timeline/pause", {"on": False})
                rig.wait_for("/violin/energy", since=since)
                used_s.append(sum(process.cpu_times()[:2]) - before_s)
                first = next(n for n, (at, _) in enumerate(rig.messages[since:], since) if at == "/violin/energy")
                took_s.append(rig.times_s[first] - start_s)
                page.wait("timeline/playhead", lambda head, place_s=place_s: 0 <= head["place_s"] - place_s < 4.9)
            print(f"{title}: playing {opened_s:.1f} s after the command, {process.memory_info().rss >> 20} MB resident")
            print(f"  seeks: median {np.median(took_s):.2f} s, worst {max(took_s):.2f} s", end=" ")
            print(f"(processor time {np.median(used_s):.2f} and {max(used_s):.2f} s)")


def open_timeline(path, duration_s):
    uncache(path)
    port, start_s = unused_tcp_port(), time.perf_counter()
    with replaying(path, "--port", port, "--paused"), Client(port) as page:
        page.wait("timeline")
        asked_s = time.perf_counter()
        whole = {"start_s": 0, "end_s": duration_s, "pixels": 1200}
        eventually(lambda: any(lane["spans"] for lane in page.ask("timeline/lanes", whole)["lanes"]))
        now_s = time.perf_counter()
    print(f"Timeline of three hours: there {now_s - start_s:.1f} s after the command; lanes in {now_s - asked_s:.2f} s")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--minutes", type=int, default=60)
seconds = 60 * parser.parse_args().minutes
with tempfile.TemporaryDirectory() as folder:
    file = Path(folder, "concert.mcap")
    crashed_bytes = write_long(file, seconds, ["imu", "depth"], lambda event: "/probability/" not in event.address)
    print(f"{seconds / 60:g} minutes, {file.stat().st_size / 1e9:.1f} GB")
    seek("Recognised afresh", file, seconds)
    seek("As sent", file, seconds, "--as-sent")
    os.truncate(file, crashed_bytes)
    seek("Crashed, with no index", file, seconds)
    # The timeline reads only the index and the outline, which are as long with depth as without.
    write_long(file, 3 * 3600, ["imu"], is_notable)
    open_timeline(file, 3 * 3600)
