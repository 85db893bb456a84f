"""The files of the networks that listen to strings."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ....streams.samples import Floats
from ...head import Head
from .listener import Graphs

STARTER = Path(__file__).resolve().parents[3] / "models" / "strings" / "sound" / "starter"


@dataclass(frozen=True)
class SoundModel:
    graphs: Graphs
    head: Head
    classes: tuple[str, ...]
    """`rest` is last."""
    neighbours: list[Floats]
    """The layers that `Neighbours` runs."""
    credits: tuple[str, ...]
    """For a card: each recording that it was trained on, with its terms."""


def load_sound_model(folder: Path = STARTER) -> SoundModel:
    graphs = Graphs(*((folder / f"{name}.tflite").read_bytes() for name in ("pitch", "onset", "articulation")))
    about = json.loads((folder / "about.json").read_text(encoding="utf-8"))
    with (
        np.load(folder / "articulation.head.npz", allow_pickle=False) as head,
        np.load(folder / "neighbours.weights.npz", allow_pickle=False) as layers,
    ):
        return SoundModel(graphs, Head(**head), tuple(about["classes"]), list(layers.values()), tuple(about["credits"]))
