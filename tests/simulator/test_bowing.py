from itertools import pairwise

import numpy as np
import pytest

from downbow.simulator import ARTICULATIONS, Passage, Player, perform
from downbow.simulator.arm import FOREARM_M, UPPER_ARM_M, directions, reach
from downbow.simulator.bounce import bounce
from downbow.simulator.strokes import HAIR_M


@pytest.mark.parametrize("name", ARTICULATIONS)
def test_bow_changes_are_where_the_bow_turns(name):
    for seed in range(5):
        performance = perform([Passage("bow_set", 1), Passage(name, 10)], Player.random(seed), seed=seed)
        changes = performance.bow_changes
        assert [c.down for c in changes] == [index % 2 == 0 for index in range(len(changes))]
        assert [c.time_s for c in changes if c.first] == [pytest.approx(1.0)]
        assert np.abs(performance.bow_speed_mps(np.linspace(0, 0.98))).max() < 0.002
        for change, following in pairwise(changes):
            speed = performance.bow_speed_mps(np.linspace(change.time_s + 0.02, following.time_s - 0.02))
            speed *= 1 if change.down else -1
            assert speed.min() > -0.002 and speed.mean() > 0.02


def test_tempo_and_dynamics_are_played_as_written():
    soft, loud = (perform([Passage("detache", 20, 3.0, dynamics)]) for dynamics in (0.0, 1.0))
    assert len(soft.bow_changes) == len(loud.bow_changes) == 60
    assert loud.imu.gyro_dps[:, 1:].std() > 1.8 * soft.imu.gyro_dps[:, 1:].std()


def test_martele_stops_between_strokes_and_detache_does_not():
    def stopped(name):
        return np.mean(np.abs(perform([Passage(name, 20, 1.33, 0.7)]).bow_speed_mps(np.arange(0, 20, 0.01))) < 0.02)

    assert stopped("martele") > 0.15 > 0.05 > stopped("detache")


def test_the_bow_never_runs_out_of_hair():
    performance = perform([Passage(name, 20, dynamics=1.0) for name in ARTICULATIONS * 3])
    place_m = np.cumsum(performance.bow_speed_mps(np.arange(0, 360, 0.01))) * 0.01
    assert 0.5 < np.ptp(place_m) < HAIR_M


def test_a_bouncing_bow_is_in_free_flight_at_the_change_and_lands_without_a_jerk():
    height_m, push = bounce(np.linspace(0, 1, 2001), np.full(2001, 0.2), 0.06, 5.0)
    speed = np.diff(height_m) / 1e-4
    assert height_m[0] == height_m.max() > 0 > height_m[1000]
    assert np.diff(speed)[:600] / 1e-4 == pytest.approx(-5.0, abs=1e-3)
    assert np.abs(np.diff(speed)).max() < 0.003
    assert np.mean(push > 0) == pytest.approx(0.3, abs=0.01)


def test_the_jointed_arm_puts_the_wrist_where_it_is_sent():
    wrist_m = np.random.default_rng(0).uniform((-0.2, 0.15, -0.25), (0.25, 0.35, 0.1), (200, 3))
    upper, fore, _ = directions(reach(wrist_m, np.tile([1.0, -0.3, -0.6], (200, 1)), 1.0))
    assert UPPER_ARM_M * upper + FOREARM_M * fore == pytest.approx(wrist_m, abs=1e-3)
