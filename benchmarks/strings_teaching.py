"""Teaching new techniques as `downbow teach` does, with a network that has never heard a violin.

The lesson has the first half of the violinist's recordings of each technique, and the medley has the second half.
"""

import numpy as np
from real_data import row
from strings_kit import FIVE, RATE, announced, medley, pcm_of, technique_sounds, with_noise
from strings_technique import SCORED, scenes, without

from downbow.calibration.teaching import teach
from downbow.models.assemble_starter import sound_model
from downbow.recognition.strings.sound.spectrum import HOP
from downbow.streams.samples import AudioBlock
from downbow.streams.takes import Label, Take

NEW = ("col-legno-battuto", "sul-ponticello", "martele")


def take_of(name, sound):
    pcm = pcm_of(with_noise(sound))
    ends = range(HOP, len(pcm) + 1, HOP)
    blocks = [AudioBlock("violin", end / RATE, end / RATE, pcm[end - HOP : end]) for end in ends]
    return Take(name, "player", "violin", frozenset({"audio"}), (Label(0.0, len(pcm) / RATE, name),), blocks.__iter__)


def taught(model, sounds):
    lesson = teach([take_of(name, sound) for name, sound in sounds.items()], sound_model(model))
    print(*lesson.notes, lesson.refusal, sep="\n")
    return lesson.model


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
