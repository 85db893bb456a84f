"""The starter model, trained on the simulator alone, on real bowing and on real people who are not playing.

python benchmarks/starter.py [MODEL]
"""

import heapq
import sys
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np
from real_data import ACTORS, SEEDS, VIOLINISTS, by, medley_accuracy, real_takes, row, trained, turned

from downbow.models.evaluation import verdicts_on
from downbow.models.make_starter import SETTINGS, material
from downbow.recognition.model import load_model
from downbow.streams.samples import DepthFrame

STROKES = ("detache", "legato", "martele", "tremolo")


def only(take, sensor):
    keep = (lambda x: isinstance(x, DepthFrame)) if sensor == "depth" else (lambda x: not isinstance(x, DepthFrame))
    return replace(take, sensors=frozenset([sensor]), inputs=lambda: filter(keep, take.inputs()))


def with_bystander(take, films):
    """The take's IMU, while the camera watches somebody's everyday actions, one after another."""

    def frames():
        start_s = 0.0
        for film in cycle(films):
            for frame in only(film, "depth").inputs():
                if (time_s := start_s + frame.time_s) > take.labels[-1].end_s:
                    return
                yield DepthFrame(take.part, time_s, time_s, frame.depth_mm)
            start_s = time_s + 0.06

    return replace(take, inputs=lambda: heapq.merge(take.inputs(), frames(), key=lambda item: item.time_s))


def share_at_rest(takes, model):
    return float(np.mean([verdict.announced == "rest" for take in takes for verdict in verdicts_on(take, model)]))


def other_seeds():
    """The starter's IMU branches, trained again. The shipped model is the first seed."""
    settings = {name: value for name, value in vars(SETTINGS).items() if name != "seed"}
    return [load_model(trained("starter", material(["imu"]), seed, **settings)) for seed in SEEDS[1:]]


def main():
    model = load_model(Path(sys.argv[1]) if sys.argv[1:] else None)
    bowing, actions = [t for t in real_takes("bowing") if t.labels[0].name in STROKES], real_takes("actions")
    row("Medley of four strokes, 1.5 s", "as worn", "turned", "bystander")
    for players, actors in zip(VIOLINISTS, ACTORS, strict=True):
        films = by(actions, *actors)[::7]
        ways = (lambda take: take, turned, lambda take, films=films: with_bystander(take, films))
        scores = [np.mean([medley_accuracy(by(bowing, p), model, present=way)[0] for p in players]) for way in ways]
        row(", ".join(players), *map(float, scores))
    row("Everyday actions, time at rest", "IMU", "with depth", "depth alone")
    for actors in ACTORS:
        takes = by(actions, *actors)
        views = ([only(take, "imu") for take in takes], takes, [only(take, "depth") for take in takes])
        row(", ".join(actors), *(share_at_rest(view, model) for view in views))
    if not sys.argv[1:]:
        models = [model, *other_seeds()]
        row("IMU alone", "mean", *(f"seed {seed}" for seed in SEEDS))
        for players in VIOLINISTS:
            scores = [float(np.mean([medley_accuracy(by(bowing, p), x)[0] for p in players])) for x in models]
            row(f"Medley, {', '.join(players)}", float(np.mean(scores)), *scores)
        for actors in ACTORS:
            scores = [share_at_rest([only(take, "imu") for take in by(actions, *actors)], x) for x in models]
            row(f"At rest, {', '.join(actors)}", float(np.mean(scores)), *scores)


if __name__ == "__main__":
    main()
