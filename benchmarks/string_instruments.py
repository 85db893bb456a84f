"""SIMULATED figures for each bowed instrument and each place of the sensor: bow changes and articulation.

    python benchmarks/string_instruments.py [--model FOLDER] [--as-violin] [--calibrated] [--depth] [KIND ...]

A kind is such as cello or violin-hand. --as-violin plays every part without its instrument's profile.
"""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from bow_changes import UNCALIBRATED, Tally, bow_changes, recital, tally
from real_data import row

from downbow.calibration.measure import measure
from downbow.models.evaluation import announced_after
from downbow.recognition.core import Core, Part
from downbow.recognition.model import load_model
from downbow.simulator import HALF_DEPTH_SHAPE, Passage, Player, perform
from downbow.streams.errors import DownbowError

KINDS = ("violin", "viola", "cello", "bass", "violin-wrist", "violin-hand", "cello-hand")
FIRST_SEED = 200_000  # clear of the starter model's players


def play(performance, part, sensor):
    """The tally of its bow changes, and how often each articulation was asked about and was right."""
    verdicts, strokes, counts = [], Tally(), Counter()
    core, take = Core({"violin": part}, verdicts.append), performance.take([sensor], HALF_DEPTH_SHAPE)
    sent = bow_changes(event for item in take.inputs() for event in core.push(item))
    for label in performance.labels[1::2]:
        truth = [c for c in performance.bow_changes if label.start_s - 0.01 <= c.time_s < label.end_s - 0.01]
        strokes += tally(truth, sent, label.end_s)
        for delay_s in np.arange(1.5, label.end_s - label.start_s, 0.5):
            right = announced_after(verdicts, [label], delay_s)[0] == label.name
            counts.update({"all": 1, "all right": int(right), label.name: 1, f"{label.name} right": int(right)})
    return strokes, counts


def calibrated(player, seed, played_as):
    exercise = perform([Passage("bow_set", 3.0), Passage("legato", 10.0, 0.8, 0.7)], player, seed=seed)
    try:
        return measure(replace(exercise.take(["imu"]), instrument=played_as), UNCALIBRATED)
    except DownbowError:
        return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=KINDS)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--as-violin", action="store_true")
    parser.add_argument("--calibrated", action="store_true")
    parser.add_argument("--depth", action="store_true")
    parser.add_argument("--players", type=int, default=30)
    options = parser.parse_args()
    row("SIMULATED", "found", "direction", "extra", "first", "class", "spiccato", "calibrates")
    for kind in options.kinds:
        instrument, _, place = kind.partition("-")
        played_as = "violin" if options.as_violin else instrument
        model = load_model(options.model, played_as)
        strokes, counts, accepted = Tally(), Counter(), 0
        for seed in range(FIRST_SEED, FIRST_SEED + options.players):
            player = Player.varied(seed, instrument, place or "forearm")
            calibration = calibrated(player, seed, played_as) if options.calibrated else None
            if calibration is None:  # Without calibration or gravity, only the usual mounting says which way is down.
                roll_deg = player.band.roll_deg / (1 if player.band.gravity else 9)
                player = replace(player, band=replace(player.band, reversed=False, roll_deg=roll_deg))
            part = Part(model, calibration or UNCALIBRATED)
            own, said = play(recital(seed, player), part, "depth" if options.depth else "imu")
            strokes, counts, accepted = strokes + own, counts + said, accepted + (calibration is not None)
        row(
            kind,
            strokes.right / strokes.strokes,
            strokes.right / max(strokes.answered, 1),
            strokes.extra / strokes.strokes,
            strokes.firsts_on_time / strokes.firsts,
            *(counts[f"{name} right"] / counts[name] for name in ("all", "spiccato")),
            accepted / options.players if options.calibrated else "",
        )


if __name__ == "__main__":
    main()
