"""Trains the starter model, on the simulator alone: python -m downbow.models.make_starter FOLDER"""

from collections.abc import Collection
from itertools import count, islice

from ..simulator import DEPTH_SHAPE, HALF_DEPTH_SHAPE, Passage, Player, Room, perform, random_programme
from ..streams.samples import Sensor
from ..streams.takes import Take
from .settings import Settings
from .starter_script import make_starter

# Variety comes from new players, so there are many, briefly. Benchmarks use seeds from 100,000 up.
FILMED_PLAYERS, FILMED_S = 240, 24.0
OTHER_PLAYERS, OTHER_S = 400, 36.0
# More of the rest that is most easily taken for playing: the activity, its sensor, how many players, and their seconds.
TRICKY: tuple[tuple[str, Sensor, int, float], ...] = (
    ("bow_set", "depth", 140, 6.0),
    ("fidget", "imu", 60, 40.0),
    ("jog", "imu", 50, 10.0),
    ("march", "imu", 50, 10.0),
)
# The simulated players vary tempo and force themselves, and a tremolo that is slowed much further becomes a sautillé.
SETTINGS = Settings(effort=2.0, rest_share=0.4, stretch=0.4, force_exponent=0.5)


def material(sensors: Collection[Sensor] = ("imu", "depth")) -> list[Take]:
    seeds = count()
    plan = [(x, random_programme(x, FILMED_S), {"imu", "depth"}) for x in islice(seeds, FILMED_PLAYERS)]
    plan += [(x, random_programme(x, OTHER_S), {"imu"}) for x in islice(seeds, OTHER_PLAYERS)]
    for activity, sensor, players, seconds in TRICKY:
        plan += [(x, [Passage(activity, seconds)], {sensor}) for x in islice(seeds, players)]
    return [
        # Half-size frames are quicker to make, and the few takes of depth alone show a full-size frame's noise.
        perform(script, Player.random(seed, True), Room.random(seed), seed).take(
            [sensor for sensor in sensors if sensor in has], HALF_DEPTH_SHAPE if "imu" in has else DEPTH_SHAPE
        )
        for seed, script, has in plan
        if not has.isdisjoint(sensors)
    ]


if __name__ == "__main__":
    make_starter(material, SETTINGS, __doc__)
