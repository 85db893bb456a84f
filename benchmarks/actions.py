"""Real depth and IMU together: 27 everyday actions, trained on four people and tested on two others."""

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier
from real_data import ACTORS, SEEDS, by, imu_rows, real_takes, row, trained
from scipy.special import softmax

from downbow.models.evaluation import spans_of
from downbow.recognition.model import load_model
from downbow.streams.samples import DepthFrame


def stretched(rows, length):
    at = np.linspace(0, len(rows) - 1, length)
    return np.array([np.interp(at, np.arange(len(rows)), channel) for channel in rows.T], np.float32)


def depth_grid(take):
    """The share of each of 10 by 12 cells that the person fills, over the part of the picture where they ever are."""
    filled = np.array([x.depth_mm > 0 for x in take.inputs() if isinstance(x, DepthFrame)], np.float32)
    rows, columns = (np.flatnonzero(filled.any(axis=axes)) for axes in ((0, 2), (0, 1)))
    cells = [(r, c) for r in np.array_split(rows, 12) for c in np.array_split(columns, 10)]
    grid = np.array([filled[:, r][:, :, c].mean(axis=(1, 2)) for r, c in cells]).T
    return grid + np.random.default_rng(0).normal(0, 1e-3, grid.shape)  # aeon refuses a channel that is constant


def minirocket(training, testing, seed):
    names, truth = (np.array([take.labels[0].name for take in takes]) for takes in (training, testing))
    chances = []
    for describe in (lambda take: stretched(imu_rows(take), 150), lambda take: stretched(depth_grid(take), 32)):
        peer = MiniRocketClassifier(random_state=seed).fit(np.array([describe(take) for take in training]), names)
        margins = peer.pipeline_.decision_function(np.array([describe(take) for take in testing]))
        chances.append(softmax(margins, axis=1))
    right = [(peer.classes_[each.argmax(axis=1)] == truth).mean() for each in (*chances, np.prod(chances, 0))]
    return dict(zip(("IMU", "depth", "fused"), right, strict=True))


def ours(training, testing, seed):
    model = load_model(trained("actions", training, seed, window_s=3.0, fixed_mount=True))
    spans = [span for take in testing for span in spans_of(take, model)]
    return {name: np.mean([x.predicted.get(name) == x.label.name for x in spans]) for name in spans[0].predicted}


def main():
    training, testing = (by(real_takes("actions"), *people) for people in ACTORS)
    row("", "mean", *(f"seed {seed}" for seed in SEEDS))
    for method, score in (("Downbow", ours), ("MiniRocket", minirocket)):
        runs = [score(training, testing, seed) for seed in SEEDS]
        for name in runs[0]:
            scores = [float(run[name]) for run in runs]
            row(f"{method}, {name}", float(np.mean(scores)), *scores)


if __name__ == "__main__":
    main()
