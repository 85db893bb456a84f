"""The piano paper's three experiments, on SIMULATED pianists that no model has seen.

Each of the paper's networks trains for the paper's epochs or until its processor time is up, and its row says how far
it came. `--seconds inf` runs them all in full, which takes many hours.
"""

import argparse
import time
from functools import cache

import numpy as np
from piano_rivals import RIVALS, rival
from piano_scores import live_probabilities, marks, row

from downbow.models.backend import keras
from downbow.models.labels import classes_of
from downbow.models.piano.corpus import read_corpus
from downbow.models.piano.make_starter import simulated_take
from downbow.models.piano.paper import EPOCHS, av_tfn, epochs_of, paper_sgd
from downbow.models.piano.settings import PianoSettings
from downbow.models.piano.training import train
from downbow.recognition.fusion import softmax
from downbow.recognition.model import load_model
from downbow.recognition.piano.tensor import (
    BEST_RESOLUTION,
    RESOLUTIONS,
    as_rgb,
    av_tensor,
    skeleton_matrix,
    sound_matrix,
)

# As much playing to train on as the paper had: about 1,500 s.
TRAINING = [simulated_take(100_000 + seed, 24.0, rest_share=0.0) for seed in range(64)]
UNSEEN = [simulated_take(110_000 + seed, 17.0, rest_share=0.0) for seed in range(40)]
CLASSES = classes_of(TRAINING)[:-1]
MAIN_SHARE, SIDE_SHARE = (
    5.0,
    0.3,
)  # of --seconds: for the AV-TFN of the first experiment, and for each row of the others
SEEN_AND_UNSEEN = (False, True)


@cache
def corpus(unseen, recipe="paper"):
    return read_corpus(UNSEEN if unseen else TRAINING, CLASSES, recipe, 1.0, every_s=0.5, settled=1.0)


@cache
def matrices(unseen, resolution):
    windows = corpus(unseen).windows
    each = np.arange(len(corpus(unseen).label))[:, None]
    return [
        (skeleton_matrix(windows("camera", x)[0]), sound_matrix(windows("audio", x).ravel(), resolution)) for x in each
    ]


def score(name, probabilities, true, **more):
    """The paper's "error rate" is its loss, the cross-entropy."""
    figures = marks(true, probabilities[:, : len(CLASSES)].argmax(axis=1))
    row(name, figures | {"loss": -np.log(probabilities[np.arange(len(true)), true] + 1e-7).mean()} | more)
    return figures


def run(name, resolution, limit_s, share=0.5, epochs=None):
    def arranged(skeleton, sound):
        if name == "AV-TFN":
            return as_rgb(av_tensor(skeleton, sound, resolution, share))
        return np.hstack([sound, skeleton.repeat(len(sound) // len(skeleton), axis=0)])

    seen, unseen = (
        np.array([arranged(*x).astype(np.float16) for x in matrices(y, resolution)]) for y in SEEN_AND_UNSEEN
    )
    keras.utils.set_random_seed(0)
    if name == "AV-TFN":
        net, optimizer, own_epochs = av_tfn(resolution, len(CLASSES)), paper_sgd(), EPOCHS
    else:
        net, optimizer, own_epochs = rival(name, seen.shape[1:], len(CLASSES))
    began_s, wanted, done = time.process_time(), epochs or own_epochs, 0
    for done, _ in enumerate(epochs_of(net, optimizer, seen, corpus(False).label, 0), 1):
        if done == wanted or time.process_time() - began_s > limit_s:
            break
    trained_s = time.process_time()
    probabilities = softmax(net.scores(unseen))
    times = {"s an epoch": (trained_s - began_s) / done, "s to test": time.process_time() - trained_s}
    title = f"{name} {resolution[0]}x{resolution[1]}" + f" {100 * share:.0f}:{100 - 100 * share:.0f}" * (
        name == "AV-TFN"
    )
    return score(f"{title}, {done}/{wanted}", probabilities, corpus(True).label, **times)


def first_experiment(seconds):
    for name in RIVALS:
        run(name, BEST_RESOLUTION, seconds)
    paper = run("AV-TFN", BEST_RESOLUTION, MAIN_SHARE * seconds)
    windows, model = corpus(True, "live"), train(TRAINING, PianoSettings(from_starter=False))
    ours = score("default recipe, from scratch", live_probabilities(model, windows), windows.label)
    for sensor in ("camera", "audio"):
        score(f"    {sensor} alone", live_probabilities(model, windows, [sensor]), windows.label)
    score("starter (other simulated pianists)", live_probabilities(load_model(None, "piano"), windows), windows.label)
    ratios = ", ".join(f"{(100 - ours[x]) / (100 - paper[x]):.2f} by {x}" for x in ("accuracy", "F1"))
    print(f"The default's error over the paper's AV-TFN's: {ratios}. The aim is 0.5 at most.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=25.0, help="processor time for each rival")
    parser.add_argument("--experiments", type=int, nargs="+", choices=[1, 2, 3], default=[1, 2, 3])
    options = parser.parse_args()
    print(f"SIMULATED. {len(corpus(False).label)} windows to train on, and {len(corpus(True).label)} to test.")
    if 1 in options.experiments:
        print("\nExperiment 1 (Table 3): method, epochs run/the paper's")
        first_experiment(options.seconds)
    if 2 in options.experiments:
        print("\nExperiment 2 (Table 4): resolution")
        for resolution in RESOLUTIONS:
            for name in ("AN", "AVN-Concat", "AV-TFN"):
                run(name, resolution, SIDE_SHARE * options.seconds, epochs=1500)
    if 3 in options.experiments:
        print("\nExperiment 3 (Table 5): fusion ratio, picture to sound")
        for share in (0.0, 0.5, 1.0):
            run("AV-TFN", RESOLUTIONS[0], SIDE_SHARE * options.seconds, share, epochs=1500)


if __name__ == "__main__":
    main()
