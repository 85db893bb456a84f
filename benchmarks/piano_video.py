"""From a video file to OSC, as a user does it, and whom a region picks out of a trio.

solo.mp4 is from fourMs Lab, University of Oslo; the trio is from AVSBench (Zhou et al., ECCV 2022).
Usage: python benchmarks/piano_video.py [FOLDER FOR THE OVERLAYS]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from live_show import Receiver

from downbow.streams.session import open_session

DOWNBOW = [sys.executable, "-m", "downbow.cli"]
SHARED = Path(__file__).resolve().parents[2] / "shared"
VIDEOS = SHARED / "data" / "piano-video"
REGION = "0.2,0,0.58,1"
# The pianist's left shoulder and elbow, model-labelled from one frame. He moves by less than the tolerance.
PIANIST, TOLERANCE = [(0.47, 0.45), (0.43, 0.69)], 0.08


def imported(folder, video, *options):
    (folder / "takes.csv").write_text(f"performer,video\npianist,{VIDEOS / video}\n")
    command = [*DOWNBOW, "import", folder / "takes.csv", "-o", folder, "--bundles", SHARED / "mediapipe", *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return open_session(folder / Path(video).with_suffix(".mcap"))


def main(overlays):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with Receiver() as rig:
            start_s = time.perf_counter()
            solo = imported(folder, "solo.mp4", *overlays)
            import_s = time.perf_counter() - start_s
            replay = ["replay", solo.path, "--speed", "max", "--osc", f"127.0.0.1:{rig.port}", "--events", folder]
            subprocess.run([*DOWNBOW, *replay], check=True, capture_output=True)
            total_s, cpu_s = time.perf_counter() - start_s, sum(os.times()[2:4])
        frames = list(solo.entries(["camera"]))
        print(f"solo.mp4: {solo.duration_s:.1f} s, {len(frames)} frames")
        print(f"  file to OSC: {total_s:.1f} s ({import_s:.1f} s to import), {cpu_s:.1f} s of CPU")
        print(f"  {solo.duration_s / total_s:.2f} times real time (target: above 1)")
        for joint in ("elbow", "neck", "wrist"):
            address = f"/piano/angle/{joint}"
            sent, received = (folder / "solo.jsonl").read_text().count(address), len(rig.values(address))
            print(f"  {joint} angles in {sent / len(frames):.1%} of frames; the receiver got {received} of {sent}")
        for name, options in (("no region", []), (f"region {REGION}", ["--region", REGION, *overlays])):
            frames = list(imported(folder, "trio-left-side.mp4", *options).entries(["camera"]))
            on_him = [f.side == "left" and (abs(f.pose[[11, 13], :2] - PIANIST) < TOLERANCE).all() for f in frames]
            print(f"trio, {name}: the pianist's near arm is followed in {np.mean(on_him):.1%} of {len(frames)} frames")


if __name__ == "__main__":
    main(["--overlays", sys.argv[1]] if sys.argv[1:] else [])
