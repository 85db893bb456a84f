"""Hand shapes on real hands: an unseen pianist, and the same pianist after a lesson in each shape.

The landmarks are from ShakyaAbeytunge/Piano_playing_gesture_evaluator. docs/figures.md says which pianists the settings
were chosen on. Each figure is the share of 1 s windows named correctly; rest counts as wrong. With
--announced, what /piano/hand last said at the same moments is scored too, which has seen more than the window.
"""

import argparse
import csv
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from downbow.calibration.teaching import teach
from downbow.models.evaluation import announced_after, verdicts_on
from downbow.models.piano.corpus import read_corpus
from downbow.models.settings import Settings
from downbow.models.tracks import batches
from downbow.models.training import train
from downbow.recognition.model import load_model
from downbow.recognition.piano.hand import hand_features
from downbow.streams.samples import POSE_SHAPE, Landmarks
from downbow.streams.takes import Label, Take

HANDS = Path(__file__).resolve().parents[2] / "shared" / "data" / "hands"
PIANISTS, CAMERAS = ("p1", "p2", "p3", "p4"), ("back", "front")
# How many seconds of each shape are taught, and the second from which it is tested.
LESSONS = {"taught 10 s (aim 80%, logistic regression 64.8%)": (10.0, 15.0), "taught 30 s": (30.0, 35.0)}
NO_POSE = np.full(POSE_SHAPE, np.nan, np.float32)


def read(row):
    with np.load(HANDS / row["hand"]) as stored:
        times_s, hands = stored["t"].tolist(), stored["landmarks"].astype(np.float32)
    frames = [Landmarks("piano", at, at, NO_POSE, hand) for at, hand in zip(times_s, hands, strict=True)]
    labels = (Label(0.0, times_s[-1], row["label"]),)
    return Take(
        Path(row["hand"]).stem,
        row["performer"],
        "piano",
        frozenset({"camera"}),
        labels,
        lambda: iter(frames),
        instrument="piano",
    )


def cut(takes, **span):
    return [replace(take, labels=(replace(take.labels[0], **span),)) for take in takes]


def right(model, takes, announced):
    """For each window, whether it was named correctly, and whether the last announcement was."""
    model = model.narrowed(["hand"])
    shapes, head = model.card.classes, model.networks["hand"].head
    corpus = read_corpus(takes, shapes, Settings(window_s=1.0), every_s=0.5, settled=1.0, hand=True)
    moments = np.flatnonzero(corpus.has("camera"))
    features = np.vstack([hand_features(corpus.windows("camera", some)) for some in batches(moments)])
    found = [head.logits(features).argmax(axis=1) == corpus.label[moments], []]
    for number, take in enumerate(takes) if announced else ():
        asked = [Label(at, at, "") for at in corpus.time_s[moments][corpus.take[moments] == number]]
        found[1] += [name == take.labels[0].name for name in announced_after(verdicts_on(take, model), asked, 0.0)]
    return np.array(found[: 1 + announced])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--announced", action="store_true")
    announced = parser.parse_args().announced
    with (HANDS / "takes.csv").open(newline="") as table:
        takes = [read(row) for row in csv.DictReader(table)]
    starter, results, longest_s = load_model(None, "piano"), {}, 0.0
    for pianist in PIANISTS:
        own = [take for take in takes if take.performer == pianist]
        others = train([take for take in takes if take.performer != pianist], Settings())
        results.setdefault("unseen (aim 55%, MiniRocket 41.8%)", []).append(right(others, own, announced))
        for title, (taught_s, tested_from_s) in LESSONS.items():
            scored = []
            for camera in CAMERAS:
                filmed, began_s = [take for take in own if take.name.endswith(camera)], time.process_time()
                model = teach(cut(filmed, end_s=taught_s), starter).model
                longest_s = max(longest_s, time.process_time() - began_s)
                scored.append(right(model, cut(filmed, start_s=tested_from_s), announced))
            results.setdefault(title, []).append(np.hstack(scored))
    for name, each in results.items():
        print(name)
        for index, what in enumerate(("windows", "announced")[: 1 + announced]):
            shares = [x[index].mean() for x in each]
            apart = ", ".join(f"{pianist} {share:.1%}" for pianist, share in zip(PIANISTS, shares, strict=True))
            print(f"  {what}: {np.mean(shares):.1%} ({apart})")
    print(f"Teaching took at most {longest_s:.1f} s of processor time.")


if __name__ == "__main__":
    main()
