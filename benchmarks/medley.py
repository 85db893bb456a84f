"""The medley protocol on real bowing: each violinist unseen in turn, beside MiniRocket and the paper's recipe."""

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier
from real_data import VIOLINISTS, by, imu_rows, medley_accuracy, real_takes, row, trained, turned

from downbow.models.medley import PIECE_S
from downbow.recognition.model import load_model
from downbow.streams.samples import IMU_RATE_HZ


def windows(takes, seconds, every_s):
    length, every = round(seconds * IMU_RATE_HZ), round(every_s * IMU_RATE_HZ)
    cut = [
        (rows[start : start + length].T, take.labels[0].name)
        for take, rows in zip(takes, map(imu_rows, takes), strict=True)
        for start in range(0, len(rows) - max(length, every) + 1, every)
    ]
    return np.array([window for window, _ in cut]), np.array([name for _, name in cut])


def minirocket(training, testing):
    """It is given a clean window from the start of each piece, and never has to notice a change or say rest."""
    long, short = (MiniRocketClassifier(random_state=0).fit(*windows(training, s, 0.5)) for s in (1.5, 0.76))
    return [
        long.score(*windows(testing, 1.5, PIECE_S)),
        long.score(*windows([turned(take) for take in testing], 1.5, PIECE_S)),
        short.score(*windows(testing, 0.76, PIECE_S)),
    ]


def ours(model, testing):
    late, early, per_change = medley_accuracy(testing, model, (1.5, 0.76))
    return [late, medley_accuracy(testing, model, present=turned)[0], early, per_change]


def main():
    takes, players = real_takes("bowing"), sum(VIOLINISTS, ())
    row("", "1.5 s", "turned", "0.76 s", "per change")
    for method in ("live", "paper", "MiniRocket"):
        scores = []
        for player in players:
            training, testing = [take for take in takes if take.performer != player], by(takes, player)
            if method == "MiniRocket":
                scores.append(minirocket(training, testing))
            else:
                name = f"without-{player}" if method == "live" else f"paper-without-{player}"
                scores.append(ours(load_model(trained(name, training, recipe=method)), testing))
        for name, each in (*zip(players, scores, strict=True), ("mean", np.mean(scores, axis=0))):
            row(f"{method}, {name}", *map(float, each[:3]), *(f"{x:.2f}" for x in each[3:]))


if __name__ == "__main__":
    main()
