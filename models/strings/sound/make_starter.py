"""Trains the networks that listen to strings: python -m downbow.models.strings.sound.make_starter DATA FOLDER

DATA holds the recordings that NOTICE lists. Training needs the `train` and `piano` extras, and on Debian the packages
fluidsynth, fluid-soundfont-gm and musescore-general-soundfont-small.
"""

import json
import logging
import shutil
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
from numpy.random import Generator

from ....recognition.strings.sound.model import STARTER
from ....streams.atomic import atomic
from ....streams.errors import DownbowError
from ....streams.samples import Floats
from ...export import export
from ...networks import Net
from . import training
from .corpus import read_corpus
from .ensembles import train_neighbours
from .networks import ArticulationNet, OnsetNet, PitchNet
from .scenes import CLASSES, SceneMaker, Scenes, backgrounds
from .simulated import SimulatedScenes

SCENES, SIMULATED_SCENES, ONSET_SCENES, ENSEMBLES = 3100, 240, 700, 100
PITCH_STEPS, ONSET_STEPS, ARTICULATION_STEPS = 2000, 2500, 1600
LATER_STEPS, LATER_RATE = 600, 3e-3  # with the simulator's sound mixed in
NOTICE = STARTER / "NOTICE"


def credit_lines() -> list[str]:
    """The items of the list in NOTICE."""
    return [" ".join(item.split()) for item in NOTICE.read_text(encoding="utf-8").split("\n\n") if item[0] == "-"]


def save(folder: Path, name: str, net: Net, examples: Floats) -> None:
    (folder / f"{name}.tflite").write_bytes(export(net, examples))
    (folder / f"{name}.weights.npz").write_bytes(net.save())


def save_articulation(folder: Path, net: ArticulationNet, scenes: Scenes, chosen: np.ndarray) -> None:
    save(folder, "articulation", net, training.articulation_examples(scenes))
    np.savez_compressed(folder / "articulation.head.npz", **asdict(training.head_of(net, scenes, chosen)))


def learn_real_sound(scenes: Scenes, rng: Generator) -> tuple[PitchNet, OnsetNet, ArticulationNet]:
    pitch, onset, articulation = PitchNet(), OnsetNet(), training.articulation_net()
    training.train_pitch(pitch, scenes, PITCH_STEPS, rng)
    chosen = training.with_onsets(scenes, ONSET_SCENES)
    training.train_onset(onset, scenes, chosen, training.pitch_cues(pitch, scenes.partials[chosen]), ONSET_STEPS, rng)
    training.train_articulation(articulation, scenes, np.arange(SCENES), ARTICULATION_STEPS, rng)
    return pitch, onset, articulation


def finish_articulation(folder: Path, net: ArticulationNet, scenes: Scenes, rng: Generator) -> None:
    """`scenes` has the real ones, then the simulated ones, which count twice."""
    chosen = rng.permutation(np.r_[: len(scenes.cues), SCENES : len(scenes.cues)])
    training.train_articulation(net, scenes, chosen, LATER_STEPS, rng, LATER_RATE)
    save_articulation(folder, net, scenes, chosen)


def finish_onset(folder: Path, net: OnsetNet, pitch: PitchNet, scenes: Scenes, rng: Generator) -> None:
    """Rests count too, since an onset is sent before `rest` can be known."""
    newest = np.arange(SCENES - ONSET_SCENES, SCENES)
    known = newest[np.isnan(scenes.ages_s[newest]).mean(axis=1) < 0.5]
    chosen = np.union1d(training.with_onsets(scenes, ONSET_SCENES // 2), np.r_[known, SCENES : SCENES + 60])
    cues = training.pitch_cues(pitch, scenes.partials[chosen])
    training.train_onset(net, scenes, chosen, cues, ONSET_STEPS, rng, LATER_RATE)
    save(folder, "onset", net, training.onset_examples(scenes, chosen, cues))


def describe(folder: Path) -> None:
    about = {"classes": CLASSES, "credits": [line.removeprefix("- ") for line in credit_lines()]}
    (folder / "about.json").write_text(json.dumps(about, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def main(data: Path, folder: Path) -> None:
    if folder.exists():
        raise DownbowError(f"{folder} exists already. Name a new folder.")
    corpus, rng = read_corpus(data), np.random.default_rng(0)
    pools = backgrounds(corpus)
    maker = SceneMaker(corpus, pools)
    scenes = maker.scenes(0, SCENES)
    pitch, onset, articulation = learn_real_sound(scenes, rng)
    scenes += SimulatedScenes(corpus, pools).scenes(1, SIMULATED_SCENES)
    with atomic(folder) as draft:
        draft.mkdir()
        save(draft, "pitch", pitch, training.amplitudes(scenes.partials[0, ::100]))
        finish_onset(draft, onset, pitch, scenes, rng)
        finish_articulation(draft, articulation, scenes, rng)
        (draft / "neighbours.weights.npz").write_bytes(train_neighbours(maker, ENSEMBLES, rng).save())
        shutil.copy(NOTICE, draft)
        describe(draft)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    training.log.setLevel(logging.INFO)
    training.log.addHandler(logging.StreamHandler())
    try:
        main(Path(sys.argv[1]), Path(sys.argv[2]))
    except DownbowError as error:
        sys.exit(str(error))
