"""CrashState over hours of simulated playing, fed to the engine as fast as it takes it, with OSC output and recording.

Depth is a sixteenth of a Kinect's pixels, so that three hours fit in 6 GB of scratch space; `--full-size` needs 50 GB.
The recording is flushed as often, in the material's time, as it would be live.
"""

import argparse
import socket
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import psutil

from downbow.daemon.config.outputs import OscConfig
from downbow.daemon.config.parts import loaded_part
from downbow.daemon.outputs.registry import open_output
from downbow.daemon.runtime import recording
from downbow.daemon.runtime.engine import Engine
from downbow.drivers.inbox import Inbox
from downbow.recognition.calibration import Calibration
from downbow.recognition.model import load_model
from downbow.simulator import demo_performances
from downbow.streams.orders import Order
from downbow.streams.session import open_session
from downbow.streams.session.codec import counted_from

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--hours", type=float, default=3.0)
parser.add_argument("--full-size", action="store_true")
options = parser.parse_args()

performance = next(demo_performances())
piece = list(performance.take(depth_shape=(424, 512) if options.full_size else (106, 128)).inputs())
piece_mb = sum(item.depth_mm.nbytes for item in piece if hasattr(item, "depth_mm")) / 1e6
rounds = round(options.hours * 3600 / performance.end_s + 0.5)
now_s, inbox, resident_mb = 0.0, Inbox(), []
recording.WAKE_S = 0.002
recording.time = SimpleNamespace(monotonic=lambda: now_s)

with tempfile.TemporaryDirectory() as scratch, socket.socket(type=socket.SOCK_DGRAM) as rig:
    rig.bind(("127.0.0.1", 0))
    loaded = {"violin": loaded_part(load_model(None), Calibration(), ["imu", "depth"], "simulated")}
    output = open_output("rig", OscConfig(port=rig.getsockname()[1]))
    engine = Engine(loaded, [output], lambda: now_s, inbox, recording.RecordingPlan(Path(scratch)))
    engine.obey(Order("record", True))
    began_s = time.perf_counter()
    for number in range(rounds):
        for item in piece:
            item = counted_from(-number * performance.end_s, item)
            now_s = max(now_s, item.arrival_s)
            inbox.put(item)
            engine.step()
            while engine.recorder.newest.backlog_bytes > 4 << 20:
                time.sleep(0.001)
        resident_mb.append(psutil.Process().memory_info().rss / 1e6 - piece_mb)
    engine.close()
    session = open_session(engine.recorder.newest.path)
    print(f"{now_s / 3600:.2f} h in {time.perf_counter() - began_s:.0f} s; recorded {session.duration_s / 3600:.2f} h")
    print(f"in {len(session.index.chunks)} chunks, {session.path.stat().st_size / 1e9:.1f} GB")

settled_mb = resident_mb[min(2, rounds - 1) :]
print(f"resident, less the material: {settled_mb[0]:.1f} MB after warming up, {settled_mb[-1]:.1f} at the end")
print(f"most growth: {max(settled_mb) / settled_mb[0] - 1:.1%} (target: within 5%)")
