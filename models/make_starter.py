"""Trains the starter model, on the simulator alone: python -m downbow.models.make_starter FOLDER [--varied]

With --varied it trains only the IMU's networks, on every instrument and on sensors at the wrist and hand as well.
"""

import sys
from collections.abc import Collection
from dataclasses import replace
from itertools import count, cycle, islice, product

from ..simulator import (
    DEPTH_SHAPE,
    HALF_DEPTH_SHAPE,
    PIZZICATO,
    PLACES,
    Passage,
    Player,
    Room,
    perform,
    random_programme,
)
from ..streams.samples import Sensor
from ..streams.signals import REST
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
# Those above are violinists with an armband. --varied adds these, with any instrument and any place for the sensor.
FIRST_VARIED_SEED = 940
VARIED_PLAYERS, VARIED_S = 540, 30.0
PLUCKING_PLAYERS, PLUCKING_S = 54, 8.0
INSTRUMENTS = ("violin", "violin", "viola", "cello", "cello", "bass")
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


def varied_material() -> list[Take]:
    seeds = count(FIRST_VARIED_SEED)
    scripts = [(x, random_programme(x, VARIED_S)) for x in islice(seeds, VARIED_PLAYERS)]
    scripts += [(x, [Passage(PIZZICATO, PLUCKING_S)]) for x in islice(seeds, PLUCKING_PLAYERS)]
    return material(["imu"]) + [
        _without_pizzicato(perform(script, Player.varied(seed, *kind), seed=seed).take(["imu"]))
        for (seed, script), kind in zip(scripts, cycle(product(INSTRUMENTS, PLACES)))
    ]


def _without_pizzicato(take: Take) -> Take:
    """A plucking arm moves no more than one at rest. Only a microphone can tell them apart."""
    return replace(take, labels=tuple(replace(x, name=REST) if x.name == PIZZICATO else x for x in take.labels))


if __name__ == "__main__":
    if varied := "--varied" in sys.argv:
        sys.argv.remove("--varied")
    make_starter(varied_material if varied else material, SETTINGS, __doc__)
