"""Examples for the reader of bow speed: short looks at many simulated players in many rooms."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from ...recognition.calibration import DepthRegion
from ...recognition.strings.bow.depth_bow_speed import SHIPPED, SMALL_SPEED_MPS, FrameComparer
from ...recognition.strings.player import PlayerFinder
from ...simulator import ARTICULATIONS, EVERYDAY, HALF_DEPTH_SHAPE, Passage, Player, Room, perform
from ...simulator.curves import RATE_HZ
from ...streams.atomic import atomic
from ...streams.samples import DEPTH_RATE_HZ, DEPTH_SHAPE, Floats
from ..backend import keras
from ..export import convert
from .fitting import fitted
from .flow import INPUTS, SHAPE, flow

SEEDS = range(20_000, 23_600)  # the benchmarks use seeds below 10,000
SCENE_S = 1.3
COARSE_SHAPE = (120, 160)


def fit() -> None:
    pictures, targets = examples()
    network = fitted(pictures, targets, _loss, 12, (64,), convolutions=((32, 3), (48, 3), (64, 3)))
    with atomic(SHIPPED) as draft:
        draft.write_bytes(reader_graph(network))


def reader_graph(network: Any) -> bytes:
    def read(inputs: dict[str, Any]) -> tuple[Any, Any]:
        picture, slow = flow(inputs)
        return network(picture), slow

    return convert(read, INPUTS, [network], quantised=True)


def examples() -> tuple[Floats, Floats]:
    most = len(SEEDS) * round(SCENE_S * DEPTH_RATE_HZ)
    pictures, targets = np.empty((most, *SHAPE), np.float16), []
    front = convert(flow, INPUTS, [], quantised=False)
    for picture, target in (example for seed in SEEDS for example in _scene(seed, FrameComparer(front))):
        pictures[len(targets)] = picture
        targets.append(target)
    return pictures[: len(targets)], np.array(targets, np.float32)


def _scene(seed: int, comparer: FrameComparer) -> Iterator[tuple[Floats, tuple[float, float]]]:
    """Each picture with the bow's compressed speed, and whether the bow is at the string."""
    rng = np.random.default_rng([seed, 1])
    kind, room = rng.random(), Room.random(seed)
    shape = DEPTH_SHAPE if rng.random() < 0.6 else HALF_DEPTH_SHAPE
    if kind < 0.76:
        played = str(rng.choice((*ARTICULATIONS, "legato", "sautille", "tremolo")))
        script = [Passage("bow_set", 0.5)] * (kind < 0.15) + [Passage(played, 6.0)]
    elif kind < 0.84:
        script = [Passage(str(rng.choice(("bow_set", "ready", "raise_violin", "lower_violin"))), SCENE_S)]
    else:
        script = [Passage(str(rng.choice(EVERYDAY)), SCENE_S, violin=rng.random() < 0.4)]
        if rng.random() < 0.4:
            room, shape = replace(room, background=False), COARSE_SHAPE
    performance = perform(script, Player.random(seed), room, seed)
    if 0.15 <= kind < 0.76:
        skipped = round(rng.uniform(0.0, 4.5) * RATE_HZ)
        performance = replace(performance, motion=performance.motion[skipped:][: round(1.1 * SCENE_S * RATE_HZ)])
    finder = PlayerFinder(DepthRegion())
    for frame in islice(performance.depth_frames(shape), round(SCENE_S * DEPTH_RATE_HZ)):
        view = finder.see(frame)
        if view and (picture := comparer.push(view, frame.time_s)) is not None:
            speed_mps = performance.bow_speed_mps(frame.time_s - np.linspace(0, 1 / DEPTH_RATE_HZ, 5)).mean()
            at_the_string = script[-1].at_the_string
            yield picture, (float(np.arcsinh(speed_mps / SMALL_SPEED_MPS)) * at_the_string, float(at_the_string))


def _loss(targets: Any, outputs: Any) -> Any:
    speed = keras.losses.huber(targets[:, :1], outputs[:, :1], delta=0.5)
    return speed + 0.3 * keras.losses.binary_crossentropy(targets[:, 1:], outputs[:, 1:], from_logits=True)
