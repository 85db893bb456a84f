import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from downbow.streams.clock import DeviceClock, even_times, period_under_loss

seeds = st.integers(0, 1000)
waits = st.lists(st.floats(-0.01, 3) | st.sampled_from([0, 1e-6, 0.02]), min_size=1, max_size=300)


def arrivals(true_s, seed, burst=1, jitter_s=0.004):
    """Each burst leaves when its last sample is taken, and is delayed by a random amount."""
    last = np.minimum((np.arange(len(true_s)) // burst + 1) * burst, len(true_s)) - 1
    delays_s = np.random.default_rng(seed).exponential(jitter_s, len(true_s))
    return np.maximum.accumulate((true_s + delays_s)[last])


def mapped(clock, device_s, arrivals_s):
    return np.array([clock.stamp(*pair) for pair in zip(device_s, arrivals_s, strict=True)])


@given(waits, st.sampled_from([None, 50.0]), st.data())
def test_no_input_makes_time_run_backwards_or_ahead_of_arrival(waits_s, rate_hz, data):
    arrivals_s = np.cumsum(waits_s)
    junk = data.draw(st.lists(st.floats() | st.floats(0, 9), min_size=len(waits_s), max_size=len(waits_s)))
    for times_s in even_times(arrivals_s.tolist(), rate_hz), mapped(DeviceClock(8.0), junk, arrivals_s.tolist()):
        assert np.isfinite(times_s).all()
        assert (np.diff(times_s) >= 0).all()
        assert (times_s <= np.maximum.accumulate(arrivals_s)).all()


@given(seeds, st.sampled_from([25, 50, 100, 400]), st.integers(1, 8))
def test_an_even_rate_is_recovered_from_bursts_without_being_told(seed, rate_hz, burst):
    true_s = np.arange(10 * rate_hz) / rate_hz
    errors_s = (even_times(arrivals(true_s, seed, burst).tolist()) - true_s)[true_s > 5]
    assert np.abs(errors_s).max() < 0.025
    assert np.percentile(np.abs(np.diff(errors_s)), 90) < 0.1 / rate_hz


@pytest.mark.parametrize("lost", [False, True])
def test_a_radio_freeze_is_absorbed_whether_its_samples_come_late_or_never(lost):
    true_s = np.arange(500) / 50
    frozen = (true_s > 4) & (true_s < 4.4)
    kept = ~frozen if lost else np.full(500, True)
    errors_s = even_times(arrivals(np.where(frozen, 4.4, true_s), 0)[kept], 50) - true_s[kept]
    assert np.abs(errors_s[true_s[kept] > (7 if lost else 1)]).max() < 0.01


def test_time_starts_afresh_after_an_outage():
    assert even_times([0, 0.02, 0.04, 5, 5.02], 50) == pytest.approx([0, 0.02, 0.04, 5, 5.02])


def test_a_steady_sensor_is_followed_again_soon_after_a_flood():
    steady_s = 5 + np.arange(300) / 50
    times_s = even_times([*np.arange(10_000) / 2000, *steady_s])[10_000:]
    assert np.abs(times_s - steady_s)[130:].max() < 0.03


@pytest.mark.parametrize("name", ["dab1_gyro-1493500380.csv", "dab2_gyro-1493500659.csv"])
def test_real_myo_arrivals_become_an_even_50_hz(shared_data, name):
    arrivals_s = np.loadtxt(shared_data / "myo-logs" / name, delimiter=",", skiprows=1, usecols=0) / 1e6
    steps_s = np.diff(even_times(arrivals_s, 50))
    assert np.diff(arrivals_s).std() > 0.007
    assert steps_s.std() < 0.001
    assert steps_s.mean() == pytest.approx(0.02, rel=0.01)


@given(seeds, st.floats(-500, 500), st.floats(0, 100))
def test_device_time_is_mapped_under_drift_wrap_jitter_and_lost_frames(seed, drift_ppm, origin_s):
    true_s = np.arange(1800) / 30
    true_s = true_s[(np.random.default_rng(seed).random(1800) > 0.1) & ((true_s < 20) | (true_s > 23))]
    device_s = (origin_s + true_s * (1 + drift_ppm / 1e6)) % 50
    clock = DeviceClock(wrap_s=50)
    errors_s = mapped(clock, device_s, arrivals(true_s, seed)) - true_s
    assert np.abs(errors_s[true_s > 1]).max() < 0.015
    assert clock.speed == 1


def test_frames_that_were_held_up_keep_their_true_times():
    true_s = np.arange(300) / 30
    held_s = np.where((true_s > 4) & (true_s < 7), 7, true_s)
    assert np.abs(mapped(DeviceClock(), true_s, held_s) - true_s).max() < 0.001


@pytest.mark.parametrize("speed", [0.8, 1.25])
def test_ticks_of_the_wrong_length_are_noticed_and_corrected(speed):
    true_s, clock = np.arange(300) / 30, DeviceClock()
    errors_s = mapped(clock, true_s * speed, arrivals(true_s, 0)) - true_s
    assert clock.speed == pytest.approx(speed, rel=0.02)
    assert np.abs(errors_s[true_s > 6]).max() < 0.02


def test_a_device_clock_that_starts_again_is_followed():
    true_s = np.arange(120) / 30
    assert mapped(DeviceClock(), np.where(true_s < 2, true_s + 900, true_s - 2), true_s) == pytest.approx(true_s)


@given(seeds, st.sampled_from([50, 60, 100]))
def test_samples_round_lost_ones_keep_their_own_times(seed, rate_hz):
    true_s = np.arange(12 * rate_hz) / rate_hz
    true_s = true_s[np.random.default_rng(seed).random(len(true_s)) > 0.3]
    errors_s = (even_times(arrivals(true_s, seed, jitter_s=0.001).tolist()) - true_s)[true_s > 3]
    assert np.percentile(np.abs(errors_s), 90) < 0.005


def test_after_an_outage_samples_are_on_time_again_from_the_third():
    true_s = np.delete(np.arange(400) / 50, np.s_[200:215])
    errors_s = even_times(arrivals(true_s, 0, jitter_s=0.001).tolist()) - true_s
    assert np.abs(errors_s[202:]).max() < 0.005


@pytest.mark.parametrize("tick_s", [0.0075, 0.0156, 0.03])
@pytest.mark.parametrize("rate_hz", [40, 50, 100])
def test_a_coarse_timer_is_not_taken_for_loss(tick_s, rate_hz):
    assert period_under_loss(np.ceil(np.arange(5 * rate_hz) / rate_hz / tick_s) * tick_s) is None
