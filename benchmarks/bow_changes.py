"""Bow changes through the core and the starter model: count, timing, direction, first strokes and silence.

    python benchmarks/bow_changes.py [real] [actions] [simulated] [idle] [depth] [cost]

The violinists are from Dalmazzo, Waddell and Ramírez, Frontiers in Psychology 11:575971 (2021), and the everyday
actions from UTD-MHAD (Chen, Jafari and Kehtarnavaz, ICIP 2015). The fast path was set up on p1, p2, s1, s3, s5, s7
and on other simulator seeds than these.
"""

import heapq
import sys
import time
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from downbow.calibration.measure import measure
from downbow.recognition.calibration import Calibration
from downbow.recognition.core import Core, Part
from downbow.recognition.model import load_model
from downbow.recognition.strings.bow.follower import BowFollower
from downbow.recognition.strings.depth import DepthFeed
from downbow.simulator import ARTICULATIONS, Passage, Player, Room, perform
from downbow.streams.errors import DownbowError
from downbow.streams.samples import DepthFrame, ImuSample

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from bow_scoring import Sent, Tally, against_gyro, bow_changes, main_axis_dps, tally

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
STROKE_S = 0.375  # détaché at 80 beats a minute
FIRST_SEED = 5000
MODEL = load_model(None)
UNCALIBRATED = Calibration()


def replay(inputs, calibration=UNCALIBRATED):
    core = Core({"violin": Part(MODEL, calibration)})
    return bow_changes(event for item in inputs for event in core.push(item))


def read(path):
    return np.loadtxt(path, delimiter=",", skiprows=1)


def samples(rows):
    return (ImuSample("violin", t, t, tuple(rest[:3]), tuple(rest[3:])) for t, *rest in rows.tolist())


def resampled(rows, time_s, source_s):
    return np.column_stack([time_s, *(np.interp(source_s, rows[:, 0], column) for column in rows.T[1:])])


def variants(rows):
    def turned(axis, degrees):
        matrix = Rotation.from_euler(axis, degrees, degrees=True).as_matrix()
        return np.column_stack([rows[:, 0], rows[:, 1:4] @ matrix.T, rows[:, 4:] @ matrix.T])

    beats_s = np.arange(0, rows[-1, 0] + STROKE_S, STROKE_S)
    warped_s = np.cumsum([0, *STROKE_S * np.random.default_rng(0).uniform(0.65, 1.5, len(beats_s) - 1)])
    varied_s, fast_s = np.arange(0, np.interp(rows[-1, 0], beats_s, warped_s), 0.02), np.arange(0, rows[-1, 0], 0.005)
    return {
        "as worn": rows,
        "tempo varied": resampled(rows, varied_s, np.interp(varied_s, warped_s, beats_s)),
        "turned": turned("x", 90),
        "reversed": turned("z", 180),
        "1 g added": rows + np.array([0, 0, 0, 1, 0, 0, 0]),
        "200 Hz": resampled(rows, fast_s, fast_s),
    }


def hysteresis(rows):
    """The plain detector, given the true axis: it flips when the rotation passes half its spread the other way."""
    turn_dps, way, sent = main_axis_dps(rows[:, 4:]), 0, []
    for time_s, beyond in zip(rows[:, 0], np.sign(turn_dps) * (abs(turn_dps) > turn_dps.std() / 2), strict=True):
        if beyond and beyond != way:
            way = beyond
            sent.append(Sent(time_s, way > 0))
    return sent


def real():
    print("Real takes: events (those against their address's gyro sign), and for détaché the error in ms, median/p95")
    for stroke, wanted in (("detache", 60), ("martele", 30)):
        table = defaultdict(list)
        for performer in ("p1", "p2", "p3", "p4"):
            takes = variants(read(DATA / "bowing" / f"{performer}-{stroke}.csv"))
            runs = {name: (rows, replay(samples(rows))) for name, rows in takes.items()}
            runs["plain hysteresis"] = takes["as worn"], hysteresis(takes["as worn"])
            for name, (rows, sent) in runs.items():
                against, errors_s = against_gyro(rows[:, 0], rows[:, 4:], sent)
                timing = " {:.0f}/{:.0f}".format(*np.percentile(abs(errors_s) * 1000, (50, 95))) if sent else ""
                table[name].append(f"{len(sent)} ({against}){timing * (stroke == 'detache')}")
        show({f"{stroke}, {wanted} strokes": ["p1", "p2", "p3 (apart)", "p4 (apart)"], **table})


def actions():
    print("Real everyday actions: takes with a bow change")
    counts = defaultdict(Counter)
    for path in sorted((DATA / "actions").glob("a*.csv")):
        imu = list(samples(read(path)))
        with np.load(path.with_suffix(".npz")) as stored:
            depth = [
                DepthFrame("violin", t, t, d) for t, d in zip(stored["t"].tolist(), stored["depth_mm"], strict=True)
            ]
        both = heapq.merge(imu, depth, key=lambda sample: sample.time_s)
        count = counts["s2, s4 (apart)" if path.stem.split("_")[1] in ("s2", "s4") else "s1, s3, s5, s7"]
        count.update(takes=1, imu=bool(replay(imu)), both=bool(replay(both)), depth=bool(replay(depth)))
    rows = {
        name: [
            count["takes"],
            *(f"{count[key]} ({count[key] / count['takes']:.1%})" for key in ("imu", "both", "depth")),
        ]
        for name, count in counts.items()
    }
    show({"": ["takes", "IMU", "IMU and depth", "depth alone"], **rows})


def recital(seed, player):
    """Every articulation from a set bow, in any order, at any tempo and dynamics."""
    script = []
    for name in np.random.default_rng(seed).permutation(ARTICULATIONS).tolist():
        script += [Passage("bow_set", 1.5), Passage(name, 8.0 if name == "legato" else 5.0)]
    return perform(script, player, Room.random(seed), seed)


def score(title, runs):
    tallies = dict.fromkeys(ARTICULATIONS, Tally())
    for performance, sent in runs:
        for label in performance.labels[1::2]:
            truth = [c for c in performance.bow_changes if label.start_s - 0.01 <= c.time_s < label.end_s - 0.01]
            tallies[label.name] += tally(truth, sent, label.end_s)
    tallies["all strokes"] = sum(tallies.values(), Tally())
    rows = {title: ["strokes", "found", "direction right", "extra events", "first in 100 ms"]}
    for name, t in tallies.items():
        shares = t.right / t.strokes, t.right / max(t.answered, 1), t.extra / t.strokes, t.firsts_on_time / t.firsts
        rows[name] = [t.strokes, *(f"{share:.1%}" for share in shares)]
    show(rows)


def simulated():
    def uncalibrated(seed):
        player = Player.random(seed, any_mounting=True)
        performance = recital(seed, replace(player, band=replace(player.band, reversed=False)))
        return performance, replay(performance.imu_samples())

    def calibrated(seed):
        player = Player.random(seed, any_mounting=True)
        exercise = perform([Passage("bow_set", 3.0), Passage("legato", 10.0, 0.8, 0.7)], player, seed=seed)
        try:
            calibration = measure(exercise.take(["imu"]), UNCALIBRATED)
        except DownbowError as error:
            print(f"player {seed} plays uncalibrated: {error}")
            calibration = UNCALIBRATED
        performance = recital(seed, player)
        return performance, replay(performance.imu_samples(), calibration)

    seeds = range(FIRST_SEED, FIRST_SEED + 60)
    print("SIMULATED armband, 60 players: any roll, uncalibrated; then any roll and either end, calibrated")
    score("uncalibrated", map(uncalibrated, seeds))
    score("calibrated", map(calibrated, seeds))
    print("The very first stroke of a session, uncalibrated")
    openings = (
        perform([Passage("bow_set", 1.5), Passage(name, 4.0)], Player.random(seed), seed=seed)
        for seed, name in zip(range(FIRST_SEED, FIRST_SEED + 300), cycle(ARTICULATIONS))
    )
    firsts = [replay(islice(each.imu_samples(), 81))[:1] for each in openings]
    on_time = [sent for first in firsts for sent in first if sent.time_s >= 1.4]
    show(
        {
            "sent within 100 ms": [f"{len(on_time) / 300:.1%}"],
            "as a down bow": [f"{sum(s.down for s in on_time) / 300:.1%}"],
        }
    )


def idle():
    print("SIMULATED idle arm: bow changes in ten minutes, for each of three players")
    rows = {}
    for activity, seated in (("still", False), ("bow_set", False), ("fidget", False), ("fidget", True)):
        counts = rows[f"{activity}, {'seated' if seated else 'standing'}"] = []
        for seed in range(FIRST_SEED, FIRST_SEED + 3):
            player = replace(Player.random(seed, any_mounting=True), seated=seated)
            counts.append(len(replay(perform([Passage(activity, 600.0)], player, seed=seed).imu_samples())))
    show(rows)


def depth():
    print("SIMULATED depth alone, 20 players in 20 rooms")
    performances = (recital(seed, Player.random(seed)) for seed in range(FIRST_SEED, FIRST_SEED + 20))
    score("depth alone", ((each, replay(each.depth_frames())) for each in performances))


def cost():
    performance, camera = recital(FIRST_SEED, Player()), DepthFeed(UNCALIBRATED, "live")
    for name, inputs, step in (
        ("IMU sample", performance.imu_samples(), lambda follower, sample: follower.imu(sample, True)),
        (
            "depth frame, finding the player included",
            performance.depth_frames(),
            lambda follower, frame: follower.depth(camera.see(frame)[1], frame.time_s, True, False),
        ),
    ):
        follower, inputs = BowFollower(UNCALIBRATED), list(inputs)
        began_s = time.process_time()
        for item in inputs:
            step(follower, item)
        each_us = (time.process_time() - began_s) / len(inputs) * 1e6
        print(f"The fast path alone takes {each_us:.0f} µs of CPU per {name}")


def show(rows):
    for name, cells in rows.items():
        print(f"  {name:<22}" + "".join(f"{cell:>17}" for cell in cells))
    print(flush=True)


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (real, actions, simulated, idle, depth, cost)}
    chosen = sys.argv[1:] or list(PARTS)
    if not set(chosen) <= set(PARTS):
        sys.exit(__doc__)
    if {"real", "actions"} & set(chosen) and not DATA.is_dir():
        sys.exit(f"The real recordings are not in {DATA}. Without them, run: simulated idle depth cost")
    for name in chosen:
        PARTS[name]()
