"""Trains the piano's starter model, on the simulator alone: python -m downbow.models.piano.make_starter FOLDER"""

from ...simulator import piano
from ...streams.takes import Take
from ..settings import Settings
from ..starter_script import make_starter

# Variety comes from new players, pianos and rooms, so there are many, briefly. Benchmarks use seeds from 100,000 up.
PIANISTS, SECONDS = 560, 14.0
SETTINGS = Settings(effort=2.0, from_starter=False)


def simulated_take(seed: int, seconds: float, rest_share: float = 0.2) -> Take:
    script = piano.random_programme(seed, seconds, rest_share)
    return piano.perform(script, piano.Pianist.random(seed), piano.Room.random(seed), seed).take()


if __name__ == "__main__":
    make_starter(lambda: [simulated_take(seed, SECONDS) for seed in range(PIANISTS)], SETTINGS, __doc__)
