from dataclasses import replace

import numpy as np
import pytest

from downbow.recognition.core import Core, Part
from downbow.recognition.model import load_model
from downbow.simulator import HALF_DEPTH_SHAPE, Passage, Player, Room, perform
from downbow.streams.orders import Order
from downbow.streams.samples import DepthFrame, ImuSample, Tick

SCRIPT = [Passage("bow_set", 1), Passage("detache", 4, 2.6, 0.6), Passage("tremolo", 4, 13, 0.7), Passage("bow_set", 3)]


@pytest.fixture(scope="module")
def inputs():
    return list(perform(SCRIPT, Player(), Room(), 1).take(depth_shape=HALF_DEPTH_SHAPE).inputs())


@pytest.fixture(scope="module")
def imu(inputs):
    return [item for item in inputs if isinstance(item, ImuSample)]


def events_of(inputs, parts=("violin",)):
    core = Core({name: Part(load_model(None)) for name in parts})
    return [event for item in inputs for event in core.push(item)]


def at(events, ending):
    return [event for event in events if event.address.endswith(ending)]


def announced(events):
    return [event.args[0] for event in at(events, "/articulation")]


def chances(events):
    return np.array([event.args[0] for event in events if "/probability/" in event.address])


def test_a_performance_is_announced_once_for_each_passage(inputs):
    events = events_of(inputs)
    assert events[0].args == ("rest", 1.0)
    assert announced(events) == ["rest", "detache", "tremolo", "rest"]
    assert [event.args for event in at(events, "/is/tremolo")] == [(0.0,), (1.0,), (0.0,)]
    assert len(at(events, "/probability/legato")) >= 25 * 12 - 1
    assert [event.time_s for event in events] == sorted(event.time_s for event in events)


def test_a_session_cut_short_gives_a_prefix_of_its_events(inputs):
    whole = events_of(inputs)
    for length in (1, 57, 333, 700):
        short = events_of(inputs[:length])
        assert short
        assert short == whole[: len(short)]


@pytest.mark.parametrize("size", [1, 7, 200])
def test_block_size_never_changes_the_events(inputs, size):
    """Two cores take turns, a block at a time, so that anything shared or buffered would show."""
    model = load_model(None)
    cores, events = [Core({"violin": Part(model)}) for _ in range(2)], [[], []]
    for start in range(0, len(inputs), size):
        for core, found in zip(cores, events, strict=True):
            found += [event for item in inputs[start : start + size] for event in core.push(item)]
    assert events[0] == events[1] == events_of(inputs)


def test_gravity_changes_no_probability(imu):
    heavier = [replace(x, accel_g=(x.accel_g[0] + 0.6, x.accel_g[1], x.accel_g[2] - 0.8)) for x in imu]
    assert np.abs(chances(events_of(heavier)) - chances(events_of(imu))).max() < 0.01


def test_turning_the_band_changes_no_probability(imu):
    def turn(x, y, z):
        return (x, 0.6 * y - 0.8 * z, 0.8 * y + 0.6 * z)

    turned = [replace(x, accel_g=turn(*x.accel_g), gyro_dps=turn(*x.gyro_dps)) for x in imu]
    assert np.abs(chances(events_of(turned)) - chances(events_of(imu))).max() < 0.01


@pytest.mark.parametrize("lost", [ImuSample, DepthFrame])
def test_recognition_goes_on_when_one_sensor_is_lost(inputs, lost):
    events = events_of([item for item in inputs if not (isinstance(item, lost) and item.time_s > 3.5)])
    assert {"detache", "tremolo"} <= set(announced(events))
    assert announced(events)[-1] == "rest"


@pytest.mark.parametrize("frozen", [False, True])
def test_with_no_sensor_left_it_is_rest_within_the_time_promised(imu, frozen):
    playing = [sample for sample in imu if sample.time_s < 4]
    later = [playing[-1].arrival_s + step / 50 for step in range(1, 100)]
    events = events_of([*playing, *(replace(playing[-1], time_s=t, arrival_s=t) if frozen else Tick(t) for t in later)])
    assert announced(events) == ["rest", "detache", "rest"]
    assert at(events, "/articulation")[-1].time_s - playing[-1].arrival_s <= 0.61


@pytest.mark.parametrize("name", ["hold", "panic"])
def test_hold_and_panic_announce_rest_at_once_and_silence_bow_changes(imu, name):
    switches = [Order(name, True, 3.001), Order(name, False, 6.001)]
    events = events_of(sorted([*imu, *switches], key=lambda item: item.time_s))
    changes = [event.time_s for event in at(events, "/down") + at(events, "/up")]
    assert announced(events) == ["rest", "detache", "rest", "tremolo", "rest"]
    assert at(events, "/articulation")[2].time_s == 3.001
    assert min(changes) < 3
    assert not any(3.001 < time_s < 6.001 for time_s in changes)


def test_late_samples_fire_no_bow_changes(imu):
    late = [replace(sample, arrival_s=sample.time_s + 0.3) for sample in imu]
    assert at(events_of(imu), "/down")
    assert not at(events_of(late), "/down")


def test_a_second_part_changes_nothing_in_the_first(imu):
    second = [replace(x, part="second", gyro_dps=tuple(0.01 * each for each in x.gyro_dps)) for x in imu]
    both = events_of([item for pair in zip(imu, second, strict=True) for item in pair], ("violin", "second"))
    assert [event for event in both if event.address.startswith("/violin/")] == events_of(imu)


@pytest.mark.parametrize("noise_dps", [0.3, 300.0])
def test_stillness_and_junk_are_rest(noise_dps):
    rows = np.random.default_rng(0).normal(0, [noise_dps / 100] * 3 + [noise_dps] * 3, (500, 6)).tolist()
    samples = [ImuSample("violin", n / 50, n / 50, tuple(row[:3]), tuple(row[3:])) for n, row in enumerate(rows)]
    assert announced(events_of(samples)) == ["rest"]
