"""Teaching new techniques by refitting the head, with a network that has never heard a violin.

The lesson has the first half of the violinist's recordings of each technique, and the medley has the second half.
"""

from dataclasses import replace

import numpy as np
from real_data import row
from strings_kit import FIVE, announced, medley, pcm_of, technique_sounds, with_noise
from strings_technique import SCORED, scenes, without

from downbow.models.refit import refit
from downbow.recognition.strings.sound.listener import Listener

NEW = ("col-legno-battuto", "sul-ponticello", "martele")


def taught(model, lesson):
    classes, embeddings, labels = (*model.classes[:-1], *NEW, "rest"), [], []
    for name, sound in lesson.items():
        some = [hop.embedding for hop in Listener(model.graphs).hear(pcm_of(with_noise(sound)))[51::4]]
        embeddings, labels = embeddings + some, labels + [classes.index(name)] * len(some)
    moved_to = np.array([classes.index(name) for name in model.classes])
    head = refit(model.head, moved_to, len(classes), np.array(embeddings), np.array(labels))
    return replace(model, head=head, classes=classes)


def main(model):
    halves = {name: np.array_split(sound, 2) for name, sound in technique_sounds("violin", FIVE + NEW).items()}
    model = taught(model, {name: first for name, (first, _) in halves.items()})
    medleys = [medley({name: second for name, (_, second) in halves.items()}, seed) for seed in range(2)]
    sound, names = (np.concatenate(each) for each in zip(*medleys, strict=True))
    said = announced(model, with_noise(sound))[0].articulations[SCORED - 1 :: 300]
    row("", "recall", "pieces")
    for name in halves:
        row(name, np.mean(said[names == name] == name), int((names == name).sum()) // len(medleys))


if __name__ == "__main__":
    main(without("violin", scenes()))
