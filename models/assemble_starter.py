"""Puts the strings' starter together: python -m downbow.models.assemble_starter [MODEL ...]

Each MODEL's branches replace the starter's. The branch for sound is the one in models/strings/sound/starter.
"""

import shutil
import sys
from pathlib import Path

from ..recognition.card import Card
from ..recognition.instruments import VIOLIN
from ..recognition.model import Model, load_model, save_model, versions
from ..recognition.strings.microphone import MicrophoneFrontEnd, starter_sound
from ..recognition.strings.presence import SOUND
from ..streams.errors import DownbowError
from .joining import joined


def sound_model() -> Model:
    """The starter's sound, as a model of its own."""
    classes = list(starter_sound().classes)
    card = Card(
        instrument=VIOLIN.name,
        front_ends=versions(VIOLIN, ["audio"]),
        classes=classes,
        branches=[SOUND],
        fusion={SOUND: [1.0]},
        credits=list(starter_sound().credits),
    )
    return Model(card, {SOUND: MicrophoneFrontEnd.shipped_network(classes)})


def main(folders: list[str]) -> None:
    model = load_model(None)
    for folder in folders:
        model = joined(model, load_model(Path(folder), VIOLIN.name))
    model = joined(Model(model.card.model_copy(update={"credits": []}), model.networks), sound_model())
    assert isinstance(VIOLIN.starter, Path)
    if previous := save_model(model, VIOLIN.starter, without=[SOUND]):
        shutil.rmtree(previous)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except DownbowError as error:
        sys.exit(str(error))
