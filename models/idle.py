"""Simulated people who are not playing, so that a model learns rest without the user recording any."""

from ..simulator import HALF_DEPTH_SHAPE, Player, Room, perform, random_programme
from ..streams.samples import Sensor
from ..streams.takes import Take

# People, and seconds of each. Depth is dearer, and only judges rest when there is no armband.
AMOUNT: dict[Sensor, tuple[int, float]] = {"imu": (40, 30.0), "depth": (10, 12.0)}
FIRST_SEED = 900_000  # clear of the starter model's players and the benchmarks'


def idle_takes(sensor: Sensor, amount: float) -> list[Take]:
    people, seconds = AMOUNT[sensor]
    return [
        perform(
            random_programme(seed, seconds, articulations=()), Player.random(seed, True), Room.random(seed), seed
        ).take(sensors=(sensor,), depth_shape=HALF_DEPTH_SHAPE)
        for seed in range(FIRST_SEED, FIRST_SEED + max(2, round(people * amount)))
    ]
