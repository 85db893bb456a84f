"""Bow changes from a camera alone, through the core and the starter model.

    python benchmarks/camera_bowing.py [clips] [cellist] [pianist] [simulated] [idle] [cost] [--keep FOLDER]

A bow change is found if an event with its direction lies within 150 ms of it. Any other event is an extra one. Times
are those of the pictures, so the camera's and the tracker's delays come on top. `--keep` keeps the landmarks and their
overlays in a folder, and uses those that are there already.

The clips are from UCF101, URMP, AVSync15 and the MaskVAT page. Their labels are model-labelled from the frames, each
with the number of frames by which it may be wrong. The 3D cellist is from the String Performance Dataset, and those
labels are rule-derived from the bow's points. The pianist is from fourMs Lab, University of Oslo.
"""

import csv
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
from bow_changes import DATA, FIRST_SEED, recital, replay, show
from scipy.signal import find_peaks

from downbow.drivers.landmarks.video import VideoReader
from downbow.recognition.core import Core, Part
from downbow.recognition.model import load_model
from downbow.simulator import ARTICULATIONS, EVERYDAY, Passage, Player, Room, perform
from downbow.simulator.curves import RATE_HZ, sample
from downbow.simulator.instruments import BUILDS
from downbow.simulator.landmarks import PICTURE_SHAPE, photograph, track
from downbow.streams.framing import Framing, Region
from downbow.streams.importers.hand import read_hand
from downbow.streams.samples import HAND_SHAPE, Landmarks

VIDEOS = DATA / "strings" / "video"
WITHIN_S = 0.15
VIOLINIST = {False: Region(left=0.52, right=0.85), True: Region(left=0.15, right=0.48)}  # beside the trumpeter
YAWS_DEG = (-90, -60, -30, 0, 30, 60, 90)  # positive is round to the player's right
# MediaPipe's joints among the cellist's points, which are those of COCO-WholeBody.
COCO = {0: 0, 7: 3, 8: 4, 11: 5, 12: 6, 13: 7, 14: 8, 15: 9, 16: 10, 17: 108, 18: 129, 19: 96, 20: 117, 23: 11, 24: 12}
NUT, BRIDGE, FROG, TIP = [134, 135], [136, 137], 140, 141


def score(truth, sent):
    """Both are lists of (time, down). Each event answers one bow change at most."""
    left, count = list(sent), Counter(changes=len(truth))
    for time_s, down in truth:
        near = [each for each in left if each[1] == down and abs(each[0] - time_s) <= WITHIN_S + 1e-6]
        if near:
            left.remove(near[0])
            count["found"] += 1
    for time_s, down in left:
        under_way = [way for start_s, way in truth if start_s <= time_s + WITHIN_S][-1:]
        count["late" if under_way == [down] else "wrong"] += 1
    return count


def table(title, counts):
    rows = {title: ["bow changes", "found", "extra, right way", "extra, wrong way"]}
    for name, count in {**counts, "all": sum(counts.values(), Counter())}.items():
        found = f"{count['found']} ({count['found'] / count['changes']:.0%})"
        rows[name] = [count["changes"], found, count["late"], count["wrong"]]
    show(rows)


def landmarks(video, folder, mirrored=False):
    name = video.stem + ("-mirrored" if mirrored else "")
    if not (kept := folder / f"{name}.npz").exists():
        region = VIOLINIST[mirrored] if "trumpet" in name else None
        (overlays := folder / name).mkdir(exist_ok=True)
        with closing(VideoReader(DATA.parent / "mediapipe", overlays, lambda share: None)) as read:
            seen = read(video, Framing(region=region, mirrored=mirrored, bowed=True))
        np.savez(kept, t=seen.time_s, landmarks=seen.hand, pose=seen.pose, left=seen.left, aspect=seen.aspect)
    seen = read_hand(kept)
    return list(seen.samples("violin", seen.time_s[0]))


def clips(folder):
    labels = defaultdict(list)
    with Path(__file__).with_name("camera_bowing_labels.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            labels[row["clip"]].append((int(row["frame"]), row["bow"] == "down"))
    for mirrored in (False, True):
        counts = {}
        for name, changes in labels.items():
            with av.open(VIDEOS / name) as media:
                rate_hz = float(media.streams.video[0].average_rate)
            truth = [(frame / rate_hz, down) for frame, down in changes]
            counts[Path(name).stem] = score(truth, replay(landmarks(VIDEOS / name, folder, mirrored)))
        table("real clips, mirrored" if mirrored else "real clips", counts)


def cellist_in_the_room():
    """The joints in metres at 30 frames a second, upright and facing forwards, and the bow changes."""
    points_m = np.load(VIDEOS / "cello-3d.npy") / 1000
    right, up = (
        np.mean(points_m[:, a].mean(1) - points_m[:, b].mean(1), 0) for a, b in (([6], [5]), ([5, 6], [11, 12]))
    )
    up /= np.linalg.norm(up)
    right = (right - up * (right @ up)) / np.linalg.norm(right - up * (right @ up))
    points_m = (points_m - points_m[:, [5, 6]].mean((0, 1))) @ np.array([right, np.cross(up, right), up]).T + (
        0,
        0,
        1.1,
    )
    joints_m = np.full((len(points_m), 33, 3), np.nan)
    joints_m[:, list(COCO)] = points_m[:, list(COCO.values())]
    # How far from the frog the bow crosses the plane that holds the strings and is square to the bow.
    bow, strings = points_m[:, TIP] - points_m[:, FROG], points_m[:, NUT].mean(1) - points_m[:, BRIDGE].mean(1)
    normal = np.cross(strings, np.cross(bow, strings))
    place = ((points_m[:, BRIDGE].mean(1) - points_m[:, FROG]) * normal).sum(1) / (bow * normal).sum(1)
    turns = [(frame / 30, sign < 0) for sign in (1, -1) for frame in find_peaks(sign * place, prominence=0.03)[0]]
    return joints_m, sorted(turns)


def cellist(_):
    joints_m, truth = cellist_in_the_room()
    times_s, no_hand = np.arange(len(joints_m)) / 30, np.full(HAND_SHAPE, np.nan, np.float32)
    fine_s = np.arange(0, times_s[-1], 1 / RATE_HZ)
    fine_m = sample(joints_m.reshape(len(joints_m), -1), fine_s * 30 / RATE_HZ).reshape(len(fine_s), -1, 3)
    for noisy in (False, True):
        counts = {}
        for yaw_deg in YAWS_DEG:
            camera = Room(2.5, 1.2, yaw_deg).camera(PICTURE_SHAPE)
            rng = np.random.default_rng(yaw_deg + 90)
            poses = track(fine_m, times_s, camera, rng) if noisy else photograph(joints_m, camera)
            frames = (
                Landmarks("violin", t, t, pose, no_hand, "right", 4 / 3) for t, pose in zip(times_s, poses, strict=True)
            )
            counts[f"from {yaw_deg}°"] = score(truth, replay(frames))
        table("with SIMULATED errors" if noisy else "3D cellist", counts)


def pianist(folder):
    frames = landmarks(DATA / "piano-video" / "solo.mp4", folder)
    print(f"A real pianist: {len(replay(frames))} bow changes in {frames[-1].time_s:.0f} s\n")


def any_side(seed):
    return replace(Room.random(seed), camera_distance_m=2.4, camera_yaw_deg=YAWS_DEG[seed % len(YAWS_DEG)])


def simulated(_):
    by_name, by_side, by_instrument = defaultdict(Counter), defaultdict(Counter), defaultdict(Counter)
    for seed in range(FIRST_SEED, FIRST_SEED + len(BUILDS) * len(YAWS_DEG)):
        instrument = list(BUILDS)[seed % len(BUILDS)]
        performance = replace(recital(seed, Player.varied(seed, instrument)), room=any_side(seed))
        sent = replay(performance.take(["camera"]).inputs())
        for label in performance.labels[1::2]:
            truth = [
                (c.time_s, c.down) for c in performance.bow_changes if label.start_s <= c.time_s + 0.01 < label.end_s
            ]
            count = score(truth, [each for each in sent if label.start_s - 0.5 <= each.time_s < label.end_s + 0.5])
            by_name[label.name] += count
            if label.name in ("legato", "detache", "martele"):
                by_side[performance.room.camera_yaw_deg] += count
                by_instrument[instrument] += count
    table("SIMULATED, all sides", {name: by_name[name] for name in ARTICULATIONS})
    table("long strokes", by_instrument)
    table("long strokes", {f"from {yaw_deg}°": by_side[yaw_deg] for yaw_deg in YAWS_DEG})


def idle(_):
    print("SIMULATED people who do not play: bow changes in 14 takes of 10 s, from all sides")
    rows = {}
    for name in ("bow_set", "ready", *EVERYDAY):
        seeds = range(FIRST_SEED, FIRST_SEED + 14)
        takes = (perform([Passage(name, 10.0)], Player.random(seed), any_side(seed), seed) for seed in seeds)
        rows[name] = [sum(len(replay(each.take(["camera"]).inputs())) for each in takes)]
    show(rows)


def cost(_):
    frames = list(recital(FIRST_SEED, Player()).take(["camera"]).inputs())
    core, began_s = Core({"violin": Part(load_model(None))}), time.process_time()
    for frame in frames:
        core.push(frame)
    print(f"The core takes {(time.process_time() - began_s) / len(frames) * 1e6:.0f} µs of CPU for each frame")


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (clips, cellist, pianist, simulated, idle, cost)}
    words = sys.argv[1:]
    names, keep = (words[:-2], Path(words[-1])) if words[-2:-1] == ["--keep"] else (words, None)
    if not set(names) <= set(PARTS):
        sys.exit(__doc__)
    if {"clips", "cellist", "pianist"} & set(names or PARTS) and not DATA.is_dir():
        sys.exit(f"The real recordings are not in {DATA}. Without them, run: simulated idle cost")
    with tempfile.TemporaryDirectory() as scratch:
        (keep or Path(scratch)).mkdir(exist_ok=True)
        for name in names or PARTS:
            PARTS[name](keep or Path(scratch))
