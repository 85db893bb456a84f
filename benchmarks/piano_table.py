"""The piano paper's three experiments, on SIMULATED pianists that no model has seen.

A network trains for the paper's epochs, or until its scores on some further pianists stop improving. It is then put
back to its best epoch on those pianists, and tested on others.
"""

import argparse
import time
from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np
from piano_rivals import RIVALS, rival, rival_inputs
from piano_scores import live_probabilities, marks, row

from downbow.models.backend import keras
from downbow.models.labels import classes_of
from downbow.models.piano.corpus import read_corpus
from downbow.models.piano.make_starter import simulated_take
from downbow.models.piano.paper import EPOCHS, av_tfn, epochs_of, paper_sgd, tensors
from downbow.models.settings import Settings
from downbow.models.training import train
from downbow.recognition.card import BEST_RESOLUTION, RESOLUTIONS
from downbow.recognition.fusion import softmax
from downbow.recognition.model import load_model
from downbow.simulator import piano
from downbow.simulator.piano.script import FAULTS

LATER_EPOCHS = 1500  # in the paper's second and third experiments
# Epochs without a better validation score, after which training stops. Slow starters are given longer.
PATIENCE, SLOW_PATIENCE, SGD_PATIENCE = 10, 30, 80


def as_in_the_paper(number):
    """One of its 13 pianists, of whom 5 are professional. So to know the player is to know the posture."""
    seed, fault = 130_000 + number, FAULTS[number % len(FAULTS)] if number >= 5 else None
    script = [replace(passage, fault=fault) for passage in piano.random_programme(seed, 116.0, 0.0)]
    return piano.perform(script, piano.Pianist.random(seed), piano.Room.random(seed), seed).take()


TAKES = {
    "training": [simulated_take(100_000 + x, 24.0, rest_share=0.0) for x in range(64)],  # the paper's 1,500 s
    "validation": [simulated_take(120_000 + x, 17.0, rest_share=0.0) for x in range(20)],
    "test": [simulated_take(110_000 + x, 17.0, rest_share=0.0) for x in range(40)],
    "thirteen": [as_in_the_paper(x) for x in range(13)],
}
SPLITS, CLASSES = ("training", "validation", "test"), classes_of(TAKES["training"])[:-1]


@cache
def corpus(split, recipe="paper"):
    """The paper's accuracies are shares of 293 or 292, a fifth of its 1,506 s. So its windows did not overlap."""
    return read_corpus(
        TAKES[split], CLASSES, Settings(recipe, 1.0), every_s=0.5 if split == "test" else 1.0, settled=1.0
    )


def pictures(split, resolution=BEST_RESOLUTION, share=0.5):
    return tensors(corpus(split), np.arange(len(corpus(split).label)), resolution, share)


def standardised(inputs, axes):
    """Each split, by the mean and spread of the first."""
    mean, spread = inputs[0].mean(axes, np.float32), inputs[0].astype(np.float32).std(axes) + 1e-3
    return [((each - mean) / spread).astype(np.float16) for each in inputs]


def scored(probabilities, true):
    """The paper's "error rate" is its loss, the cross-entropy."""
    loss = -np.log(probabilities[np.arange(len(true)), true] + 1e-7).mean()
    return marks(true, probabilities[:, : len(CLASSES)].argmax(axis=1)) | {"loss": loss}


def report(name, net, seen, unseen, **more):
    """`seen` and `unseen` are each inputs and labels."""
    fit = scored(softmax(net.scores(seen[0])), seen[1])["accuracy"]
    began_s, figures = time.process_time(), scored(softmax(net.scores(unseen[0])), unseen[1])
    row(name, figures | {"on training": fit} | more | {"s to test": time.process_time() - began_s})
    return figures


def run(name, net, optimizer, inputs, epochs, patience):
    """Returns the figures of the best epoch. If all the epochs ran, the last is shown too."""
    training, validation, test = zip(inputs, (corpus(x).label for x in SPLITS), strict=True)
    best, lowest, improved, began_s = (0.0, 0, b""), np.inf, 0, time.process_time()
    for done, _ in enumerate(islice(epochs_of(net, optimizer, *training, 0), epochs), 1):
        figures = scored(softmax(net.scores(validation[0])), validation[1])
        if figures["accuracy"] > best[0]:
            best, improved = (figures["accuracy"], done, net.save()), done
        if figures["loss"] < lowest - 0.002:
            lowest, improved = figures["loss"], done
        if done - improved >= patience:
            break
    pace = {"s an epoch": (time.process_time() - began_s) / done}
    if done == epochs:
        report(f"{name}, last of {epochs}", net, training, test, **pace)
    net.load(best[2])
    return report(f"{name}, {best[1]}/{done}/{epochs}", net, training, test, **pace)


@cache
def run_rival(name, resolution):
    inputs = standardised([rival_inputs(corpus(x), resolution) for x in SPLITS], (0, 1))
    keras.utils.set_random_seed(0)
    net, optimizer, epochs = rival(name, inputs[0].shape[1:], len(CLASSES))
    epochs = epochs if resolution == BEST_RESOLUTION else LATER_EPOCHS
    patience = SLOW_PATIENCE if name == "AN" else PATIENCE
    return run(f"{name} {resolution[0]}x{resolution[1]}", net, optimizer, inputs, epochs, patience)


@cache
def run_av_tfn(resolution, share, scaled=False):
    """At the first experiment's settings it runs in full, as the paper's did."""
    inputs, name = [pictures(x, resolution, share) for x in SPLITS], f"AV-TFN {resolution[0]}x{resolution[1]}"
    name += " standardised" if scaled else f" {100 * share:.0f}:{100 - 100 * share:.0f}"
    limits = (EPOCHS, SLOW_PATIENCE if scaled else EPOCHS) if resolution == BEST_RESOLUTION else None
    keras.utils.set_random_seed(0)
    net, inputs = av_tfn(resolution, len(CLASSES)), standardised(inputs, 0) if scaled else inputs
    return run(name, net, paper_sgd(), inputs, *(limits or (LATER_EPOCHS, SGD_PATIENCE)))


def random_split():
    print("\nThe paper's own test: 13 pianists who each keep one posture, with their windows split 80/20 at random")
    inputs, labels = pictures("thirteen"), corpus("thirteen").label
    held = np.random.default_rng(0).permutation(len(labels)) < len(labels) // 5
    keras.utils.set_random_seed(0)
    net, seen = av_tfn(BEST_RESOLUTION, len(CLASSES)), (inputs[~held], labels[~held])
    list(islice(epochs_of(net, paper_sgd(), *seen, 0), EPOCHS))
    report(f"AV-TFN, last of {EPOCHS}", net, seen, (inputs[held], labels[held]))
    report("    the same, on unseen pianists", net, seen, (pictures("test"), corpus("test").label))


def methods():
    print("\nExperiment 1 (Table 3): method, best epoch/epochs run/the paper's")
    papers = [run_av_tfn(BEST_RESOLUTION, 0.5), run_av_tfn(BEST_RESOLUTION, 0.5, scaled=True)]
    for name in RIVALS:
        run_rival(name, BEST_RESOLUTION)
    precision = keras.config.dtype_policy()
    keras.config.set_dtype_policy("float32")  # the product is trained as users train it
    model, starter = train(TAKES["training"], Settings(from_starter=False)), load_model(None, "piano")
    keras.config.set_dtype_policy(precision)
    windows = corpus("test", "live")
    row("default recipe, from scratch", ours := scored(live_probabilities(model, windows), windows.label))
    for sensor in ("camera", "audio"):
        row(f"    {sensor} alone", scored(live_probabilities(model, windows, [sensor]), windows.label))
    row(
        "starter (other pianists)",
        scored(live_probabilities(starter, corpus("test", "live")), windows.label),
    )
    ratio = (100 - ours["accuracy"]) / (100 - max(each["accuracy"] for each in papers))
    print(f"The default's error is {ratio:.2f} of the better AV-TFN's. The aim is 0.5 at most.")


def resolutions():
    print("\nExperiment 2 (Table 4): resolution. Rows that are shown above are not repeated")
    for resolution in RESOLUTIONS:
        run_av_tfn(resolution, 0.5)
        for name in ("AN", "AVN-Concat with Adam"):
            run_rival(name, resolution)


def ratios():
    print("\nExperiment 3 (Table 5): fusion ratio, picture to sound")
    for share in (0.0, 0.5, 1.0):
        run_av_tfn(RESOLUTIONS[0], share)


def main():
    parts = {part.__name__: part for part in (methods, random_split, resolutions, ratios)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--bfloat16", action="store_true", help="half as fast again, on a processor that has it")
    options = parser.parse_args()
    keras.config.set_dtype_policy("mixed_bfloat16" if options.bfloat16 else "float32")
    print("SIMULATED. Windows:", ", ".join(f"{len(corpus(x).label)} for {x}" for x in SPLITS))
    for name in options.only:
        parts[name]()
    print(f"\nIn all, {time.process_time() / 60:.0f} minutes of processor time.")


if __name__ == "__main__":
    main()
