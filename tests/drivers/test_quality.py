"""Degraded sensors, through the real supervisor and intake on a scripted clock."""

import numpy as np
import pytest
from scripted_sensor import Stage, arm

from downbow.drivers.driver import Degraded, Imu, Rejected
from downbow.drivers.microphone import SoundDevice
from downbow.drivers.quality import Quality
from downbow.streams.samples import AudioBlock


def in_bursts(steps):
    return [(0.3 - 14e-4 if count % 15 == 0 else 1e-4, imu) for count, (_, imu) in enumerate(steps)]


def without(steps, lost):
    kept = np.flatnonzero(~lost)
    return [(0.02 * gap, steps[index][1]) for index, gap in zip(kept, np.diff(kept, prepend=-1), strict=True)]


def beside(steps, reading, every):
    return [each for count, step in enumerate(steps) for each in [step, (0.0, reading)][: 1 + (count % every == 0)]]


def dead(turn, angles):
    return 0 * turn


TROUBLES = {
    "dead-gyro": arm(21, dead),
    "not-a-gyro": arm(21, lambda turn, angles: angles),
    "bursts": in_bursts(arm(21)),
    "loss": without(arm(21), np.random.default_rng(0).random(1050) < 0.3),
    "loss in a pattern": without(arm(21), np.arange(1050) % 10 < 3),
    "slow": arm(21, rate_hz=10),
    "second-sender": beside(arm(21), Rejected("second", "a second sensor sends here"), 1),
    "channel": beside(arm(21), Degraded("channel", "Set `channel`."), 50),
}


@pytest.mark.parametrize("name", TROUBLES)
def test_trouble_is_shown_with_its_cause_without_flapping_and_clears_when_it_ends(name, caplog):
    caplog.set_level("INFO")
    stage = Stage(TROUBLES[name] + arm(15))
    (_, (_, began_s), (_, ended_s)) = stage.states
    assert [state for state, _ in stage.states] == ["alive", "degraded", "alive"]
    assert began_s < 4 and 21 < ended_s < 32
    assert caplog.messages[1].startswith(f"violin imu: degraded ({name.split()[0]}). ")
    assert caplog.messages[-1] == "violin imu: no longer degraded"
    assert len(stage.samples) == sum(isinstance(reading, Imu) for _, reading in TROUBLES[name]) + 750


def test_a_dead_gyro_stays_reported_through_a_rest():
    stage = Stage(arm(6, dead) + arm(30, dead, vigour=0))
    assert [state for state, _ in stage.states] == ["alive", "degraded"]
    assert stage.supervisor.condition[:2] == ("degraded", "dead-gyro") and stage.supervisor.status().delivering


def test_a_still_sensor_and_a_stray_packet_are_no_trouble():
    stage = Stage(arm(9, vigour=0) + beside(arm(9), Rejected("second", "a second sensor"), 200))
    assert [state for state, _ in stage.states] == ["alive"]


def test_samples_in_bursts_are_given_their_own_times():
    times_s = np.array([sample.time_s for sample in Stage(in_bursts(arm(9))).samples])
    assert np.diff(times_s[75:]) == pytest.approx(0.02, abs=0.002)


def test_real_violinists_and_real_radio_timing_are_not_degraded(shared_data):
    log = np.loadtxt(shared_data / "myo-logs/dab1_gyro-1493500380.csv", delimiter=",", skiprows=1, usecols=0)
    for path in shared_data.glob("bowing/p*.csv"):
        rows = np.loadtxt(path, delimiter=",", skiprows=1).tolist()
        waits_s = np.resize(np.diff(log) / 1e6, len(rows)).tolist()
        steps = [(wait_s, Imu(tuple(x[1:4]), tuple(x[4:]))) for wait_s, x in zip(waits_s, rows, strict=True)]
        assert "degraded" not in dict(Stage(steps).states), path.name


@pytest.mark.parametrize(
    ("block", "rate_hz", "slow"), [(640, 25, False), (640, 15, True), (160, 100, False), (160, 60, True)]
)
def test_sound_is_slow_when_too_little_of_it_comes_whatever_the_length_of_its_blocks(block, rate_hz, slow):
    quality = Quality("audio", SoundDevice())
    for time_s in np.arange(0, 4, 1 / rate_hz):
        quality.see(AudioBlock("violin", time_s, time_s, np.zeros(block, np.int16)))
    assert (quality.trouble(4.0) or [""])[0] == ("slow" if slow else "")
