"""SIMULATED figures: the starter model from depth alone, and the paper's table on eight players for both recipes.

python benchmarks/simulated_violinists.py [depth] [live] [paper]
"""

import sys
from dataclasses import replace

import numpy as np
from real_data import row, trained

from downbow.models.evaluation import announced_after, spans_of, verdicts_on
from downbow.recognition.model import load_model
from downbow.simulator import ARTICULATIONS, HALF_DEPTH_SHAPE, Passage, Player, Room, perform, random_programme
from downbow.streams.signals import REST

FIRST_SEED = 100_000  # clear of the starter model's players
FOLDS = {"live": 1, "paper": 1}  # of eight
PAPER_DEPTH_EPOCHS = 2  # the paper's 100 would take hours for each fold; its LSTMs train in full


def depth_alone(players=30):
    model, right, abstained = load_model(None), [], []
    for seed in range(FIRST_SEED, FIRST_SEED + players):
        script = random_programme(seed, 30, rest_share=0)
        take = perform(script, Player.random(seed), Room.random(seed), seed).take(sensors=("depth",))
        verdicts = verdicts_on(take, model)
        for label in take.labels:
            for delay_s in np.arange(1.5, label.end_s - label.start_s, 0.5) if label.name != REST else ():
                announced = announced_after(verdicts, [label], delay_s)[0]
                right.append(announced == label.name)
                abstained.append(announced == REST)
    row("Simulated, depth alone", "right", "abstaining")
    row(f"{players} unseen players and rooms", float(np.mean(right)), float(np.mean(abstained)))


def eight_players():
    """As in the paper, six segments of each of six classes from each player, all filmed from one spot."""
    takes = []
    for seed in range(FIRST_SEED + 100, FIRST_SEED + 108):
        names = np.random.default_rng(seed).permutation(ARTICULATIONS * 6)
        performance = perform([Passage(str(name), 2.0) for name in names], Player.random(seed), Room(), seed)
        take = performance.take(depth_shape=HALF_DEPTH_SHAPE)
        passages = [replace(take.labels[0], start_s=2 * n + 0.5, end_s=2 * n + 2, name=x) for n, x in enumerate(names)]
        takes.append(replace(take, performer=f"player {len(takes) + 1}", labels=tuple(passages)))
    return takes


def table(recipe):
    from downbow.models.strings.trainers import PAPER_PLANS

    PAPER_PLANS["depth"] = PAPER_PLANS["depth"]._replace(epochs=PAPER_DEPTH_EPOCHS)
    takes = eight_players()
    for fold, unseen in enumerate(takes[: FOLDS[recipe]]):
        others = [take for take in takes if take is not unseen]
        spans = spans_of(unseen, load_model(trained(f"simulated-{recipe}-{fold}", others, recipe=recipe)))
        columns = list(spans[0].predicted)
        row(f"Simulated, {recipe} recipe", *("+".join(part[0] for part in name.split("+")) for name in columns))
        row(unseen.performer, *(float(np.mean([x.predicted.get(c) == x.label.name for x in spans])) for c in columns))


if __name__ == "__main__":
    for job in sys.argv[1:] or ("depth", "live", "paper"):
        depth_alone() if job == "depth" else table(job)
