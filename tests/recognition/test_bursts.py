"""An armband whose samples are held up, and then arrive together."""

import math
from dataclasses import replace

from downbow.recognition.core import Core, Part
from downbow.recognition.model import load_model
from downbow.simulator import Passage, perform
from downbow.streams.samples import Tick

BURST_S, TICK_S = 0.3, 0.025
SCRIPT = [Passage("detache", 3, 2.6, 0.6), Passage("tremolo", 3, 13)]


def verdicts_of(samples, end_s):
    verdicts, ticks = [], [Tick(count * TICK_S) for count in range(round(end_s / TICK_S))]
    core = Core({"violin": Part(load_model(None))}, verdicts.append)
    for item in sorted([*samples, *ticks], key=lambda x: x.time_s if isinstance(x, Tick) else x.arrival_s):
        core.push(item)
    return verdicts


def samples_of(script):
    return [replace(x, arrival_s=x.time_s) for x in perform(script).take(["imu"]).inputs()]


def test_the_samples_of_a_burst_are_decided_on_in_turn():
    steady = samples_of(SCRIPT)
    bursts = [replace(x, arrival_s=math.ceil(x.time_s / BURST_S) * BURST_S + 0.001) for x in steady]
    good, bad = verdicts_of(steady, 6), verdicts_of(bursts, 6)
    assert len({verdict.opinions["gyro"].embedding.tobytes() for verdict in bad if verdict.opinions}) > 0.7 * len(good)
    for name in ("detache", "tremolo"):
        soonest_s, said_s = (next(x.time_s for x in each if x.announced == name) for each in (good, bad))
        assert said_s <= soonest_s + BURST_S + 0.1


def test_an_armband_that_never_comes_back_ends_in_rest():
    verdicts = verdicts_of(samples_of(SCRIPT[:1]), 3.65)
    assert [x.announced for x in verdicts if x.time_s < 3][-1] == "detache"
    assert verdicts[-1].announced == "rest"
