"""Technique from sound alone, on real playing: unseen pieces on an unseen piano.

The performances are from ASAP (Foscarin et al., ISMIR 2020). Labels are rule-derived: see piano_midi.py. Settings
were chosen with --split validation, which has pieces and a soundfont of its own.
"""

import argparse
from collections import Counter

import numpy as np
import piano_midi
from piano_scores import live_probabilities, marks, row

from downbow.models.piano.corpus import read_corpus
from downbow.models.piano.paper import EPOCHS, tensors
from downbow.models.settings import Settings
from downbow.models.training import train
from downbow.recognition.graphs import Graph
from downbow.recognition.model import load_model
from downbow.recognition.piano.classes import TECHNIQUES, groupings


def report(name, model, takes):
    """A window is given the likeliest technique. How often rest was likelier is shown beside that."""
    card = model.card
    corpus = read_corpus(
        takes, TECHNIQUES, Settings(model.card.recipe, piano_midi.WINDOW_S, start_from=model), every_s=10.0, settled=1.0
    )
    if card.recipe == "live":
        shares = live_probabilities(model, corpus)
    else:
        graph, head = Graph(model.networks["tensor"].graph), model.networks["tensor"].head
        inputs = tensors(corpus, np.arange(len(corpus.label)), card.resolution, card.picture_share)
        shares = head.logits(np.array([graph.run(each.astype(np.float32))[0] for each in inputs]))
    technique = groupings(card.classes)["technique"]
    shares = shares @ technique.members
    true, said = np.array(TECHNIQUES)[corpus.label], np.array(technique.names)[shares[:, :-1].argmax(axis=1)]
    figures = marks(true, said) | {"rest": 100 * np.mean(shares.argmax(axis=1) == len(technique.names) - 1)}
    row(name, figures)
    row("    recall", {each: 100 * np.mean(said[true == each] == each) for each in TECHNIQUES})
    return 100 - figures["F1"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["validation", "test"], default="test")
    parser.add_argument("--epochs", type=int, default=EPOCHS, help="for the paper's recipe")
    options = parser.parse_args()
    training, unseen = piano_midi.takes("training"), piano_midi.takes(options.split)
    for name, takes in (("training", training), (options.split, unseen)):
        print(f"{name}: {len(takes)} pieces,", dict(Counter(x.name for take in takes for x in take.labels)))
    model = train(training, Settings("paper", effort=options.epochs / EPOCHS))
    paper = report(f"paper recipe, {options.epochs} epochs", model, unseen)
    report("starter (trained on simulation)", load_model(None, "piano"), unseen)
    live = report("default recipe", train(training, Settings()), unseen)
    print(f"Error by macro-F1: {live:.1f} against {paper:.1f}, a ratio of {live / paper:.2f}. The aim is 0.5 at most.")


if __name__ == "__main__":
    main()
