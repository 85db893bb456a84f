"""What 200 seeded single-sector faults cost in closed, crashed and imported sessions of simulated playing."""

import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from long_sessions import SCRIPT, write_long
from session_faults import FAULTS, KINDS, outcome, spoiled, write

from downbow.simulator import perform
from downbow.simulator.programmes import DEMO_PLAYER, DEMO_ROOM
from downbow.streams.session import open_session, write_take

COUNT, SECONDS, LIMIT_S = 200, 30, 5.0


def originals(folder, rng):
    """Two of each kind: the simulator's playing with its events, and the shortest records, which lose the most."""
    crashed_bytes = write_long(folder / "closed.mcap", SECONDS, ["imu"])
    (folder / "crashed.mcap").write_bytes((folder / "closed.mcap").read_bytes()[:crashed_bytes])
    write_take(folder / "imported.mcap", perform(SCRIPT * 2, DEMO_PLAYER, DEMO_ROOM).take(["imu"]))
    plain = [(kind, write(folder / f"plain-{kind}.mcap", kind, SECONDS, rng)) for kind in KINDS]
    return [(kind, folder / f"{kind}.mcap") for kind in KINDS] + plain


with tempfile.TemporaryDirectory() as name:
    rng, results = np.random.default_rng(int(sys.argv[1]) if sys.argv[1:] else 0), defaultdict(list)
    files = [(kind, open_session(path, salvage=True)) for kind, path in originals(Path(name), rng)]
    for number in range(COUNT):
        kind, sound = files[number % len(files)]
        fault, sector_bytes = FAULTS[number // len(files) % len(FAULTS)], int(rng.choice([512, 4096, 4096]))
        data = spoiled(sound.path.read_bytes(), fault, rng, sector_bytes=sector_bytes)
        results[kind].append(outcome(sound, data, Path(name)))

failed = False
for kind, each in results.items():
    losses_s = [x.lost_s for x in each]
    faults = {
        "made smaller": sum(x.shrunk for x in each),
        "wrong samples": sum(x.wrong_samples for x in each),
        "header, labels or markers lost": sum(not x.description_kept for x in each),
        "lost in silence": sum(x.silent for x in each),
    }
    failed |= max(losses_s) > LIMIT_S or any(faults.values())
    counts = ", ".join(f"{what} {count}" for what, count in faults.items())
    print(
        f"{kind}: {len(each)} faults, lost {statistics.median(losses_s):.2f} s, at most {max(losses_s):.2f} s; {counts}"
    )
sys.exit(failed)
