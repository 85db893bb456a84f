"""Scores piano models on windows, through their exported graphs and the daemon's own features and fusion."""

import numpy as np

from downbow.models.embedding import embed
from downbow.models.tracks import batches
from downbow.recognition.fusion import fuse
from downbow.recognition.instruments import PIANO
from downbow.recognition.network import Opinion


def live_probabilities(model, corpus, sensors=("audio", "camera")):
    """(moments, classes), as the daemon would have them before its hysteresis."""
    found, has = [], {name: corpus.has_branch(name) for name in model.card.branches}
    ranking = [front_end.branches for front_end in PIANO.front_ends]
    for some in batches(np.arange(len(corpus.label))):
        inputs = {x: each for x, each in corpus.inputs(some).items() if PIANO.sensors_of(x)[0] in sensors}
        embeddings = embed(model, inputs)
        heads = {name: model.networks[name].head for name in embeddings}
        said = {x: (heads[x].logits(each), heads[x].novelty(each) <= 1) for x, each in embeddings.items()}
        for row, moment in enumerate(some):
            opinions = {
                x: Opinion(logits[row], False, known[row]) for x, (logits, known) in said.items() if has[x][moment]
            }
            found.append(fuse(model.card, opinions, ranking))
    return np.array(found)


def marks(true, said):
    """Accuracy, and precision, recall and F1 averaged over the true classes, in percent."""
    true, said = np.asarray(true), np.asarray(said)
    right, named, there = np.array(
        [[((said == x) & (true == x)).sum(), (said == x).sum(), (true == x).sum()] for x in np.unique(true)]
    ).T
    shares = (true == said, right / np.maximum(named, 1), right / there, 2 * right / (named + there))
    return dict(zip(("accuracy", "precision", "recall", "F1"), (100 * each.mean() for each in shares), strict=True))


def row(name, figures):
    print(f"{name:<42}" + "".join(f"  {key} {value:6.2f}" for key, value in figures.items()), flush=True)
