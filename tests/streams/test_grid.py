import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from downbow.streams.grid import Grid
from downbow.streams.ring import Ring


def resampled(times_s, signal, rate_hz=50.0):
    grid, found = Grid(rate_hz), []
    for time_s in times_s:
        rows, _ = grid.push(time_s, np.array([signal(time_s)]))
        found += [(grid.time_s - age / rate_hz, row[0]) for age, row in enumerate(rows[::-1])][::-1]
    return np.array(found).T


@given(st.integers(1, 20), st.lists(st.integers(-99, 99), max_size=80))
def test_a_ring_holds_its_newest_rows_in_order(length, values):
    ring = Ring(length, (2,))
    ring.fill([7, 7])
    for value in values:
        ring.push([value, value])
    assert ring.window()[:, 1].tolist() == ([7] * length + values)[-length:]


@given(st.lists(st.floats(0.0005, 0.5), min_size=1, max_size=200))
def test_any_spacing_gives_even_rows_that_follow_the_signal_and_never_run_ahead(gaps_s):
    times_s = np.cumsum([3.0, *gaps_s])
    at_s, values = resampled(times_s, lambda t: t)
    assert np.allclose(np.diff(at_s), 0.02)
    assert np.abs(values - at_s).max() <= 0.02
    assert times_s[-1] - 0.02 <= at_s[-1] <= times_s[-1] + 0.0041


def test_readings_on_the_grid_pass_through_untouched():
    times_s = np.arange(5000) / 50
    assert resampled(times_s, np.sin)[1].tolist() == [np.sin(t) for t in times_s]


@pytest.mark.parametrize("rate_hz", [25, 60, 100, 200, 1000])
def test_other_sensor_rates_give_the_same_bowing(rate_hz):
    at_s, values = resampled(np.arange(0, 4, 1 / rate_hz), lambda t: np.sin(2 * np.pi * 1.3 * t))
    assert len(at_s) == pytest.approx(200, abs=2)
    assert np.abs(values - np.sin(2 * np.pi * 1.3 * at_s)).max() < 0.125  # averaging lags by up to 15 ms


def test_a_fast_sensor_does_not_alias_vibration_into_bowing():
    _, values = resampled(np.arange(0, 4, 1 / 1000), lambda t: np.sin(2 * np.pi * 48 * t))
    assert np.abs(values[1:]).max() < 0.25


def test_depth_and_imu_stay_aligned_for_ten_minutes_of_drift_jitter_and_gaps():
    rng, streams = np.random.default_rng(0), []
    for rate_hz, drift in ((50, 1.002), (30, 0.998)):
        times_s = np.arange(0, 600, drift / rate_hz)
        times_s = (times_s + rng.uniform(0, 0.005, len(times_s)))[rng.random(len(times_s)) > 0.05]
        streams.append(resampled(times_s, np.sin, rate_hz))
    (imu_s, imu), (depth_s, depth) = streams
    assert np.abs(np.interp(depth_s, imu_s, imu) - depth)[2:-5].max() < 0.015  # the slope is at most 1, so 15 ms


def test_a_radio_freeze_is_bridged_and_a_long_gap_begins_again():
    grid = Grid(50)
    assert grid.push(0.0, np.array([1.0]))[1]
    assert [grid.push(t, np.array([1.0])) for t in (0.02, 0.04, 0.06)] == [([], False)] * 3
    assert np.ravel(grid.push(0.08, np.array([5.0]))[0]) == pytest.approx([2, 3, 4, 5])
    assert grid.push(0.07, np.array([6.0])) == ([], False)
    rows, begins = grid.push(1e6, np.array([9.0]))
    assert (len(rows), begins) == (1, True)
