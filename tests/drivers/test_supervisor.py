"""Supervision, with scripted drivers on a clock that they move themselves."""

import logging
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted_sensor import Stage

from downbow.drivers.driver import Depth, Imu, Patience
from downbow.drivers.inbox import Inbox
from downbow.drivers.throttle import ThrottledLog
from downbow.streams.errors import DownbowError


def playing(seconds, step_s=0.02, start=0):
    return [(step_s, Imu((0, 0, 1), (start + count, 0, 0))) for count in range(round(seconds / 0.02))]


def quiet(seconds):
    return [(0.02, None)] * round(seconds / 0.02)


@pytest.mark.parametrize(("trouble", "state"), [(quiet(1), "silent"), (playing(0.02) * 50, "frozen")])
def test_a_silent_or_frozen_sensor_is_reported_within_600_ms_and_rejoins_at_once(trouble, state, caplog):
    stage = Stage(playing(1) + trouble + playing(1, start=100))
    assert [name for name, _ in stage.states] == ["alive", state, "alive"]
    assert 1.5 < stage.states[1][1] <= 1.6
    assert stage.states[2][1] == pytest.approx(2.02)
    assert [record.levelname for record in caplog.records if record.levelname != "INFO"] == ["WARNING"]


def test_a_radio_freeze_of_half_a_second_is_not_a_loss():
    stage = Stage(playing(1) + quiet(0.48) + playing(1))
    assert [name for name, _ in stage.states] == ["alive"]


def test_a_slow_starter_gets_its_grace_period_but_a_running_sensor_does_not():
    patience = Patience(grace_s=15, stall_s=1, settling_stall_s=3.5, settle_s=5)
    stage = Stage(quiet(99), quiet(3) + playing(0.2) + quiet(2) + playing(4) + quiet(99), patience=patience)
    first_s, second_s = np.diff(stage.opened_s)
    assert first_s == pytest.approx(15.25, abs=0.05)
    assert second_s == pytest.approx(9.2 + 1 + 0.25, abs=0.05)


def test_restarts_back_off_and_a_good_run_resets_the_wait():
    crash = [*playing(0.04), RuntimeError("boom")]
    stage = Stage(*[crash] * 7, [*playing(6), RuntimeError("boom")])
    waits_s = np.diff(stage.opened_s) - ([0.04] * 7 + [6])
    assert waits_s == pytest.approx([0.25, 0.5, 1, 2, 4, 4, 4, 0.25])
    assert "RuntimeError: boom" in stage.supervisor.status().detail


def test_an_absent_device_is_looked_for_every_second_without_filling_the_log(caplog):
    stage = Stage(*[[DownbowError("No device. Plug it in.")]] * 100)
    assert max(np.diff(stage.opened_s)) == 1
    assert stage.supervisor.status().detail == "No device. Plug it in."
    assert 1 <= len(caplog.records) <= 2


def test_a_loose_cable_does_not_fill_the_log_and_the_last_line_is_true(caplog):
    caplog.set_level("INFO")
    Stage((playing(0.1) + quiet(0.6)) * 100 + playing(1))
    assert 20 < len(caplog.records) < 40
    assert caplog.messages[-1] == "violin imu: receiving"


def test_an_armbands_backlog_after_an_outage_is_dropped():
    stage = Stage(playing(1) + quiet(0.8) + playing(0.8, step_s=1e-4, start=100) + playing(1, start=200), rate_hz=50.0)
    assert [sample.gyro_dps[0] for sample in stage.samples] == [*range(50), *range(200, 250)]


def test_frames_that_are_too_old_are_dropped_and_so_is_the_oldest_when_the_engine_is_behind():
    frames = [
        (0.03, Depth(np.full((2, 2), count, np.uint16), age_s=0.9 if count == 11 else 0.01)) for count in range(12)
    ]
    stage = Stage(frames, sensor="depth")
    assert [frame.depth_mm[0, 0] for frame in stage.samples] == list(range(3, 11))
    assert (stage.supervisor.status().rejected, stage.supervisor.status().dropped) == (1, 3)


def test_the_rate_and_jitter_are_measured():
    stage = Stage([(0.02 + 0.005 * (-1) ** count, imu) for count, (_, imu) in enumerate(playing(2))])
    stage.now_s = stage.samples[-1].arrival_s
    status = stage.supervisor.status()
    assert (status.rate_hz, status.jitter_ms) == pytest.approx((50, 5), abs=0.2)


@given(st.lists(st.sampled_from(["a", "b", "get"])))
def test_the_inbox_keeps_each_lane_in_order_and_counts_every_loss(actions):
    inbox, got = Inbox(), []
    for count, action in enumerate(actions):
        got.append(inbox.get(0)) if action == "get" else inbox.put((action, count), action, limit=3)
    got = [*filter(None, got), *iter(lambda: inbox.get(0), None)]
    for lane in "ab":
        counts = [count for name, count in got if name == lane]
        assert all(earlier < later for earlier, later in pairwise(counts))
        assert len(counts) + inbox.dropped[lane] == actions.count(lane)


def test_a_repeated_message_is_logged_with_a_count(caplog):
    times_s = iter([0, 1, 2, 11])
    log = ThrottledLog(logging.getLogger("test"), clock=lambda: next(times_s))
    for _ in range(4):
        log.warning("kind", "from %s", "100%s")
    assert caplog.messages == ["from 100%s", "from 100%s (2 more since the last report)"]
