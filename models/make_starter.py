"""Trains the starter model, on the simulator alone: python -m downbow.models.make_starter FOLDER"""

import sys
from pathlib import Path

from ..recognition.model import check_destination, save_model
from ..simulator import HALF_DEPTH_SHAPE, Player, Room, perform, random_programme
from ..streams.samples import Sensor
from ..streams.takes import Take
from .progress import showing_progress
from .settings import Settings
from .training import train

# Variety comes from new players, so there are many, briefly. Benchmarks use seeds from 100,000 up.
FILMED_PLAYERS, FILMED_S = 240, 24.0
OTHER_PLAYERS, OTHER_S = 400, 36.0
SETTINGS = Settings(effort=2.0, rest_share=0.3)


def simulated_take(seed: int, seconds: float, sensors: tuple[Sensor, ...]) -> Take:
    performance = perform(random_programme(seed, seconds), Player.random(seed, True), Room.random(seed), seed)
    return performance.take(sensors=sensors, depth_shape=HALF_DEPTH_SHAPE)


def main(folder: Path) -> None:
    check_destination(folder)
    takes = [simulated_take(seed, FILMED_S, ("imu", "depth")) for seed in range(FILMED_PLAYERS)]
    takes += [simulated_take(FILMED_PLAYERS + seed, OTHER_S, ("imu",)) for seed in range(OTHER_PLAYERS)]
    with showing_progress() as report:
        save_model(train(takes, SETTINGS, report), folder)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
