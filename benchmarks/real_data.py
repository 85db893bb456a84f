"""The real recordings, which lie beside the checkout in ../shared/data, and how benchmarks present them."""

import sys
import time
from dataclasses import replace
from pathlib import Path
from subprocess import DEVNULL, run

import numpy as np

from downbow.models.evaluation import announced_after, verdicts_on
from downbow.models.medley import PIECE_S, medley
from downbow.models.settings import Settings
from downbow.recognition.model import save_model
from downbow.streams.samples import IMU_RATE_HZ, ImuSample
from downbow.streams.session import read_takes

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
OUT = Path(__file__).resolve().parent / "out"
# Settings were chosen with the first of each pair, and the second was only ever scored.
VIOLINISTS = (("p1", "p2"), ("p3", "p4"))
ACTORS = (("s1", "s3", "s5", "s7"), ("s2", "s4"))
SEEDS = (0, 1, 2)


def real_takes(name):
    """Imported once, into benchmarks/out."""
    folder = OUT / name
    if not folder.is_dir():
        command = [sys.executable, "-m", "downbow.cli", "import", DATA / name / "takes.csv", "-o", folder]
        run(command, check=True, stdout=DEVNULL)
    return [take for path in sorted(folder.glob("*.mcap")) for take in read_takes(path)]


def by(takes, *performers):
    return [take for take in takes if take.performer in performers]


def trained(name, takes, seed=0, **settings):
    """The folder of a model trained on the takes. It is kept in benchmarks/out; delete it there to train afresh."""
    folder = OUT / "models" / f"{name}-seed-{seed}"
    if not folder.is_dir():
        from downbow.models.training import train

        started_s, cpu_s = time.perf_counter(), time.process_time()
        save_model(train(takes, Settings(seed=seed, **settings)), folder)
        print(
            f"(trained {name} in {time.perf_counter() - started_s:.0f} s, {time.process_time() - cpu_s:.0f} s of CPU)"
        )
    return folder


def turned(take):
    """The band put on a quarter turn round the arm."""

    def turn(sample):
        (ax, ay, az), (gx, gy, gz) = sample.accel_g, sample.gyro_dps
        return replace(sample, accel_g=(ax, -az, ay), gyro_dps=(gx, -gz, gy))

    return replace(take, inputs=lambda: (turn(x) if isinstance(x, ImuSample) else x for x in take.inputs()))


def at_tempo(take, tempo):
    """The same movements, quicker or slower. Rotation grows with the tempo, and acceleration with its square."""

    def paced(sample):
        time_s = sample.time_s / tempo
        accel_g, gyro_dps = tuple(x * tempo**2 for x in sample.accel_g), tuple(x * tempo for x in sample.gyro_dps)
        return replace(sample, time_s=time_s, arrival_s=time_s, accel_g=accel_g, gyro_dps=gyro_dps)

    labels = tuple(replace(x, start_s=x.start_s / tempo, end_s=x.end_s / tempo) for x in take.labels)
    return replace(take, labels=labels, inputs=lambda: (paced(x) for x in take.inputs() if isinstance(x, ImuSample)))


def at_mixed_tempi(takes, seed, slowest=0.8, quickest=1.25):
    """A medley's pieces, each at a tempo of its own. No two overlap in the recording."""
    rng, every_s, pieces = np.random.default_rng(seed), PIECE_S * quickest, []
    for take in takes:
        (whole,) = take.labels
        for start_s in np.arange(whole.start_s, whole.end_s - every_s, every_s):
            tempo = slowest * (quickest / slowest) ** rng.random()
            label = replace(whole, start_s=start_s / tempo, end_s=start_s / tempo + PIECE_S)
            pieces.append(replace(at_tempo(take, tempo), labels=(label,)))
    return pieces


def imu_rows(take):
    """At 50 Hz, whatever the tempo."""
    rows = np.array([(x.time_s, *x.accel_g, *x.gyro_dps) for x in take.inputs() if isinstance(x, ImuSample)])
    times_s = np.arange(rows[0, 0], rows[-1, 0] + 1e-6, 1 / IMU_RATE_HZ)
    return np.array([np.interp(times_s, rows[:, 0], channel) for channel in rows.T[1:]], np.float32).T


def medley_accuracy(takes, model, delays_s=(1.5,), shuffles=SEEDS, present=lambda take: take):
    """The share announced correctly at each delay, then the announcements per true change. Rest counts as wrong."""
    scores = []
    for seed in shuffles:
        joined = present(medley(takes, seed))
        verdicts, names = verdicts_on(joined, model), np.array([label.name for label in joined.labels])
        announced = np.array(["rest", *(verdict.announced for verdict in verdicts)])
        per_change = (announced[1:] != announced[:-1]).sum() / (1 + (names[1:] != names[:-1]).sum())
        scores.append([*((names == announced_after(verdicts, joined.labels, d)).mean() for d in delays_s), per_change])
    return np.mean(scores, axis=0)


def row(name, *cells):
    print(f"{name:<34}" + "".join(f"{x:>12.1%}" if isinstance(x, float) else f"{x:>12}" for x in cells), flush=True)
