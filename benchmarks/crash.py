"""What kill -9 costs a recording, and whether replaying what is left gives what the rig received."""

import json
import random
import signal
import subprocess
import sys
import time

from live_show import Armband, Receiver, full_show, packet, start

from downbow.streams.session import open_session

RUNS = 8
chance = random.Random(0)

with full_show() as folder:
    losses_s, compared, differing = [], 0, 0
    for _ in range(RUNS):
        with Receiver() as rig, start(folder, rig.port) as daemon:
            rig.wait_for("/downbow/sensor/violin/depth", 1)
            with Armband(daemon.imu_port) as armband:
                time.sleep(chance.uniform(3, 5))
                killed_s = time.perf_counter()
                daemon.stop(signal.SIGKILL)
        (path,) = daemon.recordings()
        replay = [sys.executable, "-m", "downbow.cli", "replay", path, "--events", folder]
        subprocess.run(replay, check=True, capture_output=True)
        lines = map(json.loads, (folder / f"{path.stem}.jsonl").read_text().splitlines())
        again = [packet(line["address"], *line["args"]) for line in lines]
        received = [data for data in rig.packets if not data.startswith(b"/downbow/")]
        compared += len(again)
        differing += sum(one != other for one, other in zip(again, received, strict=False))
        losses_s.append(killed_s - armband.sent_s[open_session(path, salvage=True).count("/violin/imu") - 1])
        path.unlink()
print(f"lost to kill -9 in {RUNS} runs: {min(losses_s):.2f} to {max(losses_s):.2f} s (target: at most 1)")
print(f"replayed events that differ from the packets received live: {differing} of {compared} (target: 0)")
