from collections import Counter
from itertools import islice, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from downbow.simulator import (
    ARTICULATIONS,
    NON_PLAYING,
    Passage,
    Player,
    Room,
    demo_performances,
    perform,
    random_programme,
)
from downbow.streams.errors import DownbowError
from downbow.streams.samples import DepthFrame, ImuSample
from downbow.streams.takes import Label

SCRIPT = [Passage("bow_set", 0.5), Passage("detache", 1.0), Passage("wave", 0.5)]
SMALL = (53, 64)


def contents(take):
    return [(i.arrival_s, i.depth_mm.tobytes() if isinstance(i, DepthFrame) else i.gyro_dps) for i in take.inputs()]


def test_a_take_is_labelled_marked_as_simulated_and_in_order_of_arrival():
    take = perform(SCRIPT, Player.random(1), Room.random(1)).take(depth_shape=SMALL, part="first")
    items = list(take.inputs())
    assert take.simulated
    assert take.labels == (Label(0.0, 0.5, "rest"), Label(0.5, 1.5, "detache"), Label(1.5, 2.0, "rest"))
    assert Counter(type(item) for item in items) == {ImuSample: 100, DepthFrame: 60}
    assert all(a.arrival_s <= b.arrival_s for a, b in pairwise(items))
    assert all(item.time_s < item.arrival_s and item.part == "first" for item in items)


def test_the_same_seeds_give_the_same_take_however_often_it_is_read():
    first, again, other = (
        perform(SCRIPT, Player.random(1), Room.random(1), s).take(depth_shape=SMALL) for s in (7, 7, -8)
    )
    assert contents(first) == contents(first) == contents(again) != contents(other)


def test_leaving_out_a_sensor_does_not_change_the_other():
    performance = perform(SCRIPT)
    both, imu, depth = (contents(performance.take(s, SMALL)) for s in (["imu", "depth"], ["imu"], ["depth"]))
    assert (len(imu), len(depth)) == (100, 60)
    assert set(both) == set(imu + depth)


passages = st.builds(
    Passage,
    st.sampled_from(ARTICULATIONS + NON_PLAYING),
    st.floats(0.5, 4.0),
    st.none() | st.floats(0.1, 20.0),
    st.none() | st.floats(0.0, 1.0),
)


@settings(max_examples=150)
@given(st.lists(passages, min_size=1, max_size=4), st.integers(0, 10_000))
def test_any_script_gives_finite_readings_and_bow_changes_only_while_playing(script, seed):
    performance = perform(script, Player.random(seed, any_mounting=True), seed=seed)
    assert np.isfinite(performance.motion).all()
    assert np.isfinite(performance.imu.accel_g).all() and np.isfinite(performance.imu.gyro_dps).all()
    assert len(performance.imu.time_s) == pytest.approx(50 * sum(p.seconds for p in script), abs=1)
    playing = [label for label in performance.labels if label.name != "rest"]
    for change in performance.bow_changes:
        assert any(label.start_s - 0.011 <= change.time_s < label.end_s for label in playing)


@pytest.mark.parametrize("seed", range(8))
def test_the_arm_never_jumps_between_passages(seed):
    calm = ("still", "ready", "bow_set", "raise_violin", "lower_violin", "page_turn", "take_bow")
    imu = perform(random_programme(seed, 90, 0.5, non_playing=calm), Player.random(seed), seed=seed).imu
    # A jump of one centimetre would read 10 g.
    assert np.abs(imu.accel_g).max() < 6


def test_the_demo_plays_everything_and_runs_on_without_a_seam():
    first, second = islice(demo_performances(), 2)
    assert {label.name for label in first.labels} == {*ARTICULATIONS, "pizzicato", "rest"}
    assert second.imu.time_s[0] - first.imu.time_s[-1] == pytest.approx(0.02)
    assert second.labels[0].start_s == first.end_s < second.bow_changes[0].time_s
    assert np.abs(second.imu.accel_g[:3] - first.imu.accel_g[-1]).max() < 0.3
    assert not np.allclose(first.imu.gyro_dps, second.imu.gyro_dps)


def test_a_random_programme_has_the_length_and_the_mix_asked_for():
    seconds = Counter()
    for passage in random_programme(3, 3600, rest_share=0.4):
        seconds[passage.activity] += passage.seconds
    assert seconds.total() == pytest.approx(3600)
    assert set(seconds) == {*ARTICULATIONS, *NON_PLAYING}
    assert sum(seconds[name] for name in NON_PLAYING) / 3600 == pytest.approx(0.4, abs=0.08)
    assert {p.activity for p in random_programme(3, 60, 0.0, ["legato"])} == {"legato"}


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Passage("ricochet", 2), "no activity 'ricochet'.*detache"),
        (lambda: Passage("legato", float("nan")), "seconds = nan"),
        (lambda: Passage("legato", 2, strokes_per_s=120), "strokes_per_s = 120"),
        (lambda: Passage("legato", 2, violin=False), "needs the violin"),
        (lambda: perform([]), "at least one passage"),
        (lambda: perform([Passage("still", 3000)] * 2), "3600 s"),
        (lambda: random_programme(0, float("inf")), "cannot last inf"),
        (lambda: perform(SCRIPT).take(["emg"]), "any of imu, depth, camera, audio"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises(DownbowError, match=message):
        mistake()
