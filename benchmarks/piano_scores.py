"""Scores piano models on windows, through their exported graphs and the daemon's own features and fusion."""

import numpy as np

from downbow.models.piano.corpus import batches
from downbow.models.piano.embedding import embed
from downbow.models.piano.examples import FEATURES
from downbow.recognition.fusion import Opinion
from downbow.recognition.piano.fusion import fuse


def live_probabilities(model, corpus, sensors=("audio", "camera")):
    """(moments, classes), as the daemon would have them before its hysteresis."""
    found, has = [], {"sound": corpus.has("audio"), "picture": corpus.has("camera"), "tensor": corpus.has(*FEATURES)}
    for some in batches(np.arange(len(corpus.label))):
        embeddings = embed(model, {x: FEATURES[x](corpus.windows(x, some)) for x in sensors if x in corpus.sensors})
        heads = {name: model.networks[name].head for name in embeddings}
        said = {x: (heads[x].logits(each), heads[x].strangeness(each) <= 1) for x, each in embeddings.items()}
        for row, moment in enumerate(some):
            opinions = {
                x: Opinion(logits[row], False, known[row]) for x, (logits, known) in said.items() if has[x][moment]
            }
            found.append(fuse(model.card, opinions))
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
