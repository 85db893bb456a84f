"""Trains the piano's starter model, on the simulator alone: python -m downbow.models.piano.make_starter FOLDER"""

import sys
from pathlib import Path

from ...recognition.model import check_destination, save_model
from ...simulator import piano
from ...streams.takes import Take
from ..progress import showing_progress
from .settings import PianoSettings
from .training import train

# Variety comes from new players, pianos and rooms, so there are many, briefly. Benchmarks use seeds from 100,000 up.
PIANISTS, SECONDS = 560, 14.0
SETTINGS = PianoSettings(effort=2.0, from_starter=False)


def simulated_take(seed: int, seconds: float, rest_share: float = 0.2) -> Take:
    script = piano.random_programme(seed, seconds, rest_share)
    return piano.perform(script, piano.Pianist.random(seed), piano.Room.random(seed), seed).take()


def main(folder: Path) -> None:
    check_destination(folder)
    with showing_progress() as report:
        save_model(train([simulated_take(seed, SECONDS) for seed in range(PIANISTS)], SETTINGS, report), folder)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
