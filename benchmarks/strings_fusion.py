"""Fusion of every subset of a string player's sensors (simulated), and real everyday actions beside a microphone.

The actions are from UTD-MHAD (Chen, Jafari and Kehtarnavaz, ICIP 2015). They have no sound, so room noise is added.
Usage: python benchmarks/strings_fusion.py [subsets [PLAYERS [SENSOR ...]] | actions]
"""

import heapq
import sys
from collections import Counter, defaultdict
from itertools import combinations

import numpy as np
from bow_changes import read, replay, samples
from real_data import DATA, row

from downbow.recognition.core import Core, Part
from downbow.recognition.instruments import VIOLIN
from downbow.recognition.model import load_model
from downbow.simulator import ARTICULATIONS, HALF_DEPTH_SHAPE, PIZZICATO, Player, Room, perform, random_programme
from downbow.streams.samples import AUDIO_RATE_HZ, AudioBlock

FIRST_SEED, SECONDS, SETTLED_S = 140_000, 40.0, 1.0
CLASSES = (*ARTICULATIONS, PIZZICATO, "rest")
BLOCK, NOISE_DBFS, ROOMS = 160, -60.0, 5


def subsets(players=8, *sensors):
    """Each class's share of its time for which it is announced, from a second after each passage begins."""
    model, sensors = load_model(None), sensors or VIOLIN.sensors
    right = {group: defaultdict(list) for size in range(1, 5) for group in combinations(sensors, size)}
    for seed in range(FIRST_SEED, FIRST_SEED + int(players)):
        script = random_programme(seed, SECONDS, articulations=CLASSES[:-1])
        performance = perform(script, Player.random(seed, True), Room.random(seed), seed)
        inputs = list(performance.take(sensors, HALF_DEPTH_SHAPE).inputs())
        for group, tally in right.items():
            verdicts = []
            core = Core({"violin": Part(model)}, verdicts.append)
            for sample in inputs:
                if sample.sensor in group:
                    core.push(sample)
            for label in performance.labels:
                scored = (x for x in verdicts if label.start_s + SETTLED_S <= x.time_s < label.end_s)
                tally[label.name] += [verdict.announced == label.name for verdict in scored]
    recalls = {group: [float(np.mean(tally[name])) for name in CLASSES] for group, tally in right.items()}
    row("Simulated", "mean", "best alone", *CLASSES)
    for group, each in recalls.items():
        row("+".join(group), np.mean(each), max(np.mean(recalls[(sensor,)]) for sensor in group), *each)


def room_noise(seconds, seed):
    pcm = np.random.default_rng(seed).normal(0, 32768 * 10 ** (NOISE_DBFS / 20), round(seconds * AUDIO_RATE_HZ))
    for end in range(BLOCK, len(pcm), BLOCK):
        yield AudioBlock("violin", end / AUDIO_RATE_HZ, end / AUDIO_RATE_HZ, pcm[end - BLOCK : end].astype(np.int16))


def actions():
    count = Counter()
    for seed, path in enumerate(sorted((DATA / "actions").glob("a*.csv"))):
        imu = list(samples(read(path)))
        both = heapq.merge(room_noise(imu[-1].time_s, seed % ROOMS), imu, key=lambda sample: sample.arrival_s)
        count.update(takes=1, alone=bool(replay(imu)), heard=bool(replay(both)))
    row("Real everyday actions", "takes", "armband", "with a mic")
    row("  with a bow change", count["takes"], count["alone"] / count["takes"], count["heard"] / count["takes"])


if __name__ == "__main__":
    if sys.argv[1:2] != ["actions"]:
        subsets(*sys.argv[2:])
    if sys.argv[1:2] != ["subsets"]:
        actions()
