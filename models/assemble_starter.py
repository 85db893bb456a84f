"""Puts the strings' starter together: python -m downbow.models.assemble_starter [MODEL ...]

Each MODEL's branches replace the starter's. The branch for sound is the one in models/strings/sound/starter. Then
the fusion of sound and movement is fitted again on the simulator, which takes about two minutes.
"""

import json
import shutil
import sys
from pathlib import Path

from ..recognition.card import Card
from ..recognition.instruments import VIOLIN
from ..recognition.model import Model, load_model, save_model, versions
from ..recognition.network import Network
from ..recognition.strings.microphone import starter_sound
from ..recognition.strings.presence import SOUND, WEIGHTS
from ..recognition.strings.sound.model import SoundModel
from ..streams.atomic import atomic
from ..streams.errors import DownbowError
from .joining import joined
from .strings.fusion_fit import fit_fusion


def sound_model(sound: SoundModel) -> Model:
    """A model that has only this branch."""
    classes = list(sound.classes)
    card = Card(
        instrument=VIOLIN.name,
        front_ends=versions(VIOLIN, ["audio"]),
        classes=classes,
        branches=[SOUND],
        fusion={SOUND: [1.0]},
        credits=list(sound.credits),
    )
    return Model(card, {SOUND: Network(b"", sound.head, b"", sound.graphs.articulation)})


def main(folders: list[str]) -> None:
    model = load_model(None)
    for folder in folders:
        model = joined(model, load_model(Path(folder), VIOLIN.name))
    model = joined(Model(model.card.model_copy(update={"credits": []}), model.networks), sound_model(starter_sound()))
    exponents, presence = fit_fusion(model)
    model = Model(model.card.model_copy(update={"fusion": model.card.fusion | exponents}), model.networks)
    with atomic(WEIGHTS) as draft:
        draft.write_text(json.dumps(presence) + "\n", encoding="utf-8")
    assert isinstance(VIOLIN.starter, Path)
    if previous := save_model(model, VIOLIN.starter, without=[SOUND]):
        shutil.rmtree(previous)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except DownbowError as error:
        sys.exit(str(error))
