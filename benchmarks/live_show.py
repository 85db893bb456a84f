"""What the daemon's benchmarks share: a show with an OSC armband, simulated 512×424 depth at 30 FPS, and recording."""

import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from sensor_bench import unused_udp_port
from stage_kit import Armband, Daemon, Receiver, detache, eventually, ngimu_packet, packet

from downbow.streams.session import write_take

__all__ = [
    "Armband",
    "Daemon",
    "Receiver",
    "detache",
    "eventually",
    "full_show",
    "ngimu_packet",
    "packet",
    "start",
    "unused_udp_port",
]


@contextmanager
def full_show():
    with tempfile.TemporaryDirectory() as scratch:
        write_take(Path(scratch, "depth.mcap"), detache(10.0).take(["depth"]))
        yield Path(scratch)


def start(folder, rig_port, record=True):
    depth = 'depth = { driver = "session", path = "depth.mcap", loop = true }'
    return Daemon(folder, rig_port, depth, "[record]" if record else "")
