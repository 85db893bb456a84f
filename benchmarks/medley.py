"""The medley protocol on real bowing: each violinist unseen in turn, beside MiniRocket and the paper's recipe.

python benchmarks/medley.py [live|no-recall|paper|MiniRocket ...]
"""

import sys
from unittest.mock import patch

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier
from real_data import (
    SEEDS,
    VIOLINISTS,
    at_mixed_tempi,
    at_tempo,
    by,
    imu_rows,
    medley_accuracy,
    real_takes,
    row,
    trained,
    turned,
)

from downbow.models.medley import PIECE_S
from downbow.recognition.model import load_model
from downbow.streams.samples import IMU_RATE_HZ

TEMPI = (0.8, 1.25)


def windows(takes, seconds, every_s):
    length, every = round(seconds * IMU_RATE_HZ), round(every_s * IMU_RATE_HZ)
    cut = [
        (rows[start : start + length].T, take.labels[0].name)
        for take, rows in zip(takes, map(imu_rows, takes), strict=True)
        for start in range(0, len(rows) - max(length, every) + 1, every)
    ]
    return np.array([window for window, _ in cut]), np.array([name for _, name in cut])


def openings(pieces, seconds):
    length = round(seconds * IMU_RATE_HZ)
    cut = [imu_rows(piece)[round(piece.labels[0].start_s * IMU_RATE_HZ) :][:length].T for piece in pieces]
    return np.array(cut), np.array([piece.labels[0].name for piece in pieces])


def minirocket(training, testing, seed):
    """It is given a clean window from the start of each piece, and never has to notice a change or say rest."""
    long, short = (MiniRocketClassifier(random_state=seed).fit(*windows(training, s, 0.5)) for s in (1.5, 0.76))
    return [
        long.score(*windows(testing, 1.5, PIECE_S)),
        long.score(*windows([turned(take) for take in testing], 1.5, PIECE_S)),
        short.score(*windows(testing, 0.76, PIECE_S)),
        *(long.score(*windows([at_tempo(take, tempo) for take in testing], 1.5, PIECE_S)) for tempo in TEMPI),
        *(peer.score(*openings(at_mixed_tempi(testing, seed), s)) for peer, s in ((long, 1.5), (short, 0.76))),
    ]


def ours(training, testing, seed, recipe="live"):
    """Each seed trains a model of its own, and shuffles the medley in two ways of its own."""
    name, shuffles = f"{recipe}-without-{testing[0].performer}", (2 * seed, 2 * seed + 1)
    model = load_model(trained(name, training, seed, recipe=recipe))
    late, early, per_change = medley_accuracy(testing, model, (1.5, 0.76), shuffles)
    paced = [medley_accuracy([at_tempo(x, tempo) for x in testing], model, shuffles=shuffles)[0] for tempo in TEMPI]
    askew = medley_accuracy(testing, model, shuffles=shuffles, present=turned)[0]
    *mixed, _ = medley_accuracy(at_mixed_tempi(testing, seed), model, (1.5, 0.76), shuffles)
    return [late, askew, early, *paced, *mixed, per_change]


def without_adaptation(training, testing, seed):
    with patch("downbow.recognition.strings.articulation.adaptation_for", return_value=None):
        return ours(training, testing, seed)


METHODS = {
    "live": (ours, SEEDS),
    "no-recall": (without_adaptation, SEEDS),
    "paper": (lambda *fold: ours(*fold, recipe="paper"), SEEDS[:1]),
    "MiniRocket": (minirocket, SEEDS),
}


def main():
    takes, players = real_takes("bowing"), sum(VIOLINISTS, ())
    folds = [([take for take in takes if take.performer != player], by(takes, player)) for player in players]
    paced = (f"{tempo}× tempo" for tempo in TEMPI)
    row("", "1.5 s", "turned", "0.76 s", *paced, "mixed, 1.5", "mixed, 0.76", "per change")
    for method in sys.argv[1:] or METHODS:
        score, seeds = METHODS[method]
        scores = np.array([[score(*fold, seed) for seed in seeds] for fold in folds])
        rows = dict(zip(players, scores.mean(axis=1), strict=True))
        rows |= {f"seed {seed}": each for seed, each in zip(seeds, scores.mean(axis=0), strict=True)}
        for name, each in (*rows.items(), ("mean", scores.mean(axis=(0, 1)))):
            row(f"{method}, {name}", *map(float, each[:7]), *(f"{x:.2f}" for x in each[7:]))


if __name__ == "__main__":
    main()
