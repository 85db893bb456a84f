import math

import numpy as np
import pytest
from bow_kit import changes, messages, phrase, rows_of, samples_of
from bow_scoring import Tally, tally
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d

from downbow.calibration.measure import measure
from downbow.recognition.calibration import Calibration
from downbow.recognition.strings.bow.follower import BowFollower
from downbow.recognition.strings.signals import ENERGY, RATE, SPEED
from downbow.simulator import Band, Passage, Player, perform
from downbow.streams.samples import ImuSample


def score(performance, sent):
    return tally(performance.bow_changes, sent, performance.end_s)


def assert_every_stroke_once(performance, sent):
    result = score(performance, sent)
    assert (result.right, result.extra) == (result.strokes, 0)


def values(sent, wanted, from_s=0.0):
    return np.array([value for time_s, name, value in sent if name == wanted and time_s >= from_s])


@pytest.mark.parametrize(
    ("name", "strokes_per_s"),
    [("detache", 2.5), ("legato", 0.6), ("martele", 1.3), ("spiccato", 4.5), ("sautille", 8.0), ("tremolo", 12.0)],
)
def test_one_gesture_fires_one_event(name, strokes_per_s):
    takes = [phrase(name, strokes_per_s, seed=seed) for seed in range(10)]
    result = sum((score(each, changes(each.imu_samples(), playing_from_s=2.1)) for each in takes), Tally())
    assert result.right >= 0.9 * result.strokes
    # A string crossing can pass for a stroke where the bow itself is slow or stopped.
    assert result.extra <= (0.25 if name in ("legato", "martele") else 0.02) * result.strokes


@pytest.mark.parametrize("roll_deg", [0, 70, 135, 180, 260])
def test_down_is_down_however_the_band_is_rolled(roll_deg):
    performance = phrase(roll_deg=roll_deg)
    assert_every_stroke_once(performance, changes(performance.imu_samples()))


def test_without_gravity_the_usual_mounting_says_which_way_is_down():
    performance = phrase(gravity=False)
    assert_every_stroke_once(performance, changes(performance.imu_samples()))


def test_calibration_says_which_way_is_down_on_a_reversed_band_without_gravity():
    band = {"reversed": True, "roll_deg": 100, "gravity": False}
    calibration = measure(phrase("legato", 0.8, seconds=10, **band).take(["imu"]), Calibration())
    performance = phrase(**band)
    assert_every_stroke_once(performance, changes(performance.imu_samples(), calibration))
    opposite = Calibration(down_axis=tuple(-each for each in calibration.down_axis))
    assert score(performance, changes(performance.imu_samples(), opposite)).right == 0


def test_a_hanging_arm_shows_that_the_band_is_reversed():
    script = [Passage("still", 6), Passage("raise_violin", 3), Passage("bow_set", 3), Passage("detache", 6, 2.5, 0.7)]
    for seed in range(4):
        performance = perform(script, Player(band=Band(reversed=True)), seed=seed)
        assert_every_stroke_once(performance, changes(performance.imu_samples()))


@pytest.mark.parametrize(("name", "strokes_per_s"), [("detache", 2.5), ("legato", 0.5), ("martele", 1.3)])
def test_a_first_stroke_from_a_set_bow_is_sent_within_100_ms(name, strokes_per_s):
    takes = [phrase(name, strokes_per_s, dynamics=0.5, seed=seed) for seed in range(10)]
    assert sum(score(each, changes(each.imu_samples())).firsts_on_time for each in takes) >= 8


def test_soft_slow_legato_is_still_playing():
    performance = phrase("legato", 0.3, dynamics=0.0, seconds=13)
    result = score(performance, changes(performance.imu_samples(), playing_from_s=2.1))
    assert result.right >= result.strokes - 1


def test_a_stroke_that_was_under_way_at_the_start_is_never_sent_late():
    performance = phrase("legato", 0.5)
    sent = changes([sample for sample in performance.imu_samples() if sample.time_s > 2.2], playing_from_s=2.6)
    assert sent[0].time_s == pytest.approx(performance.bow_changes[1].time_s, abs=0.1)


def test_suddenly_soft_strokes_are_followed():
    script = [Passage("bow_set", 1.5), Passage("detache", 4, 2.5, 1.0), Passage("spiccato", 4, 4.0, 0.0)]
    performance = perform(script)
    result = score(performance, changes(performance.imu_samples(), playing_from_s=2.1))
    assert result.right >= result.strokes - 2


@pytest.mark.parametrize("rate_hz", [30, 100, 200, 500])
def test_any_sample_rate_gives_the_same_strokes(rate_hz):
    performance = phrase()
    rows = rows_of(performance)
    time_s = np.arange(0, rows[-1, 0], 1 / rate_hz)
    resampled = np.column_stack([np.interp(time_s, rows[:, 0], column) for column in rows.T])
    assert_every_stroke_once(performance, changes(samples_of(resampled)))


def test_a_radio_freeze_brings_no_burst_and_loses_only_its_own_strokes():
    performance = phrase()
    rows = rows_of(performance)
    rows[200:225, 1:] = rows[200, 1:]
    sent = changes(samples_of(rows))
    assert np.diff([each.time_s for each in sent]).min() > 0.1
    assert score(performance, sent).right >= len(performance.bow_changes) - 2


@pytest.mark.parametrize("activity", ["still", "fidget", "bow_set", "wave", "clap", "walk"])
def test_a_standing_player_who_does_not_play_sends_nothing(activity):
    sent = messages(perform([Passage(activity, 60)]).imu_samples())
    assert {(name, value) for _, name, value in sent} == {("energy", 0), ("speed", 0), ("rate", 0)}


@pytest.mark.parametrize("size_dps", [3, 12])
def test_ten_minutes_of_a_level_wandering_arm_send_no_bow_change(size_dps):
    rng, count = np.random.default_rng(size_dps), 30_000
    gyro_dps = gaussian_filter1d(rng.normal(size=(count, 3)), 6, axis=0)
    accel_g = rng.normal((0, 0, 1), 0.01, (count, 3))
    rows = np.column_stack([np.arange(count) / 50, accel_g, gyro_dps * size_dps / gyro_dps.std()])
    assert changes(samples_of(rows)) == []


def test_energy_comes_with_every_sample_and_like_strength_follows_the_dynamics():
    soft, loud = (messages(phrase(dynamics=each).imu_samples(), playing_from_s=2.1) for each in (0.1, 1.0))
    assert len(values(loud, "energy")) == len(phrase().imu.time_s)
    for name in ("energy", "down", "up"):
        assert 1.5 * values(soft, name, 3).mean() < values(loud, name, 3).mean() <= 1


def test_speed_is_positive_in_a_down_bow_and_rate_counts_strokes():
    performance = phrase(strokes_per_s=3.0)
    sent = messages(performance.imu_samples())
    assert np.corrcoef(values(sent, "speed"), performance.bow_speed_mps(performance.imu.time_s))[0, 1] > 0.9
    assert np.median(values(sent, "rate", 3)) == pytest.approx(3.0, rel=0.1)


def test_everything_falls_to_zero_after_the_last_stroke():
    performance = perform([Passage("bow_set", 1.5), Passage("detache", 3, 2.5, 0.7), Passage("bow_set", 5)])
    assert {value for time_s, _, value in messages(performance.imu_samples()) if time_s > 8} == {0}


def test_losing_the_last_sensor_zeroes_the_values_and_strokes_resume_afterwards():
    performance, follower = phrase(seconds=8), BowFollower(Calibration())
    samples = list(performance.imu_samples())
    messages(samples[:200], follower=follower)
    assert dict(follower.lost("imu")) == {ENERGY: 0, SPEED: 0, RATE: 0}
    assert {value for *_, value in messages([samples[199]] * 5, follower=follower, playing_from_s=0)} == {0}
    sent = changes(samples[260:], follower=follower, playing_from_s=0)
    result = tally([c for c in performance.bow_changes if c.time_s > 5.25], sent, performance.end_s)
    assert result.right >= result.strokes - 1
    assert result.extra == 0


def test_two_players_share_nothing():
    first, second = phrase(), phrase("martele", 1.3, roll_deg=120)
    one, other, together = BowFollower(Calibration()), BowFollower(Calibration()), []
    for mine, theirs in zip(first.imu_samples(), second.imu_samples(), strict=True):
        other.imu(theirs, False)
        together += messages([mine], follower=one)
    assert together == messages(first.imu_samples())


def vectors(limit):
    return st.tuples(*[st.sampled_from([0.0, limit]) | st.floats(-limit, limit)] * 3)


@given(st.lists(st.tuples(st.sampled_from([0, 1e-9, 0.001, 0.02, 0.3, 5]), vectors(16), vectors(2000), st.booleans())))
def test_any_readings_give_values_in_range(steps):
    follower, time_s = BowFollower(Calibration()), 0.0
    for elapsed_s, accel_g, gyro_dps, playing in steps:
        time_s += elapsed_s
        sent = dict(follower.imu(ImuSample("violin", time_s, time_s, accel_g, gyro_dps), playing))
        assert all(map(math.isfinite, sent.values()))
        assert 0 <= sent.pop(RATE, 0) <= 50
        assert -1 <= sent.pop(SPEED, 0) <= 1
        assert ENERGY in sent
        assert all(0 <= value <= 1 for value in sent.values())
