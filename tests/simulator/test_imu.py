import numpy as np
import pytest

from downbow.simulator import Band, Passage, Player, perform

DETACHE = [Passage("detache", 20, 2.67, 0.5)]


def imu(script=DETACHE, **band):
    return perform(script, Player(band=Band(**band))).imu


def test_a_hanging_arm_reads_gravity_towards_the_elbow_and_the_gyros_bias():
    still = imu([Passage("still", 10)], gyro_bias_dps=(2.0, -3.0, 1.0))
    assert np.linalg.norm(still.accel_g.mean(0)) == pytest.approx(1.0, abs=0.01)
    assert still.accel_g[:, 0].mean() > 0.85
    assert still.gyro_dps.mean(0) == pytest.approx((2.0, -3.0, 1.0), abs=0.3)
    assert imu([Passage("still", 2)], reversed=True).accel_g[:, 0].mean() < -0.85


@pytest.mark.parametrize("band", [{}, {"roll_deg": 130.0, "reversed": True}])
def test_gravity_turns_as_a_right_handed_gyro_says(band):
    script = [Passage("legato", 20, 0.5, 1.0)]
    read = imu(script, **band)
    up = read.accel_g - imu(script, gravity=False, **band).accel_g
    turned = np.cumsum(np.cross(up, np.radians(read.gyro_dps)), axis=0) / 50
    assert np.ptp(up[:, 0]) > 0.8
    assert np.abs(up - up[0] - turned).max() < 0.12


def test_as_usually_worn_a_down_bow_is_negative_about_y_and_z():
    for seed in range(20):
        performance = perform(DETACHE, Player.random(seed), seed=seed)
        speed = performance.bow_speed_mps(performance.imu.time_s)
        assert np.corrcoef(speed, performance.imu.gyro_dps[:, 1:].sum(1))[0, 1] < -0.7


def test_rolling_the_band_turns_the_readings_about_x():
    usual, turned = imu().gyro_dps, imu(roll_deg=90.0).gyro_dps
    assert np.abs(turned[:, 1:] - usual[:, [2, 1]] * (1, -1)).mean() < 3


def test_readings_come_in_a_myos_steps_over_an_uneven_radio():
    read = imu()
    assert not np.any(read.gyro_dps * 16 % 1) and not np.any(read.accel_g * 2048 % 1)
    assert np.diff(read.time_s) == pytest.approx(0.02)
    assert np.diff(read.arrival_s).min() >= 0 and np.diff(read.arrival_s).std() > 0.002


def test_a_poor_link_repeats_readings_and_freezes_for_up_to_half_a_second():
    def repeats(**band):
        return ~np.diff(imu([Passage("detache", 120)], **band).gyro_dps, axis=0).any(1)

    assert not repeats().any()
    assert repeats(repeat_share=0.2).mean() == pytest.approx(0.2, abs=0.03)
    assert 10 < np.diff(np.flatnonzero(~repeats(freezes_per_min=10.0))).max() <= 26


@pytest.mark.parametrize(("name", "tempo"), [("detache", 2.67), ("legato", None), ("martele", 1.33), ("tremolo", 12.5)])
def test_real_violinists_lie_within_the_simulated_range(shared_data, name, tempo):
    def sizes(accel_g, gyro_dps):
        return np.sqrt([accel_g.var(0).sum(), gyro_dps[:, 0].var(), gyro_dps[:, 1:].var(0).sum()])

    reads = [perform([Passage(name, 20, tempo)], Player.random(seed)).imu for seed in range(40)]
    simulated = np.array([sizes(read.accel_g, read.gyro_dps) for read in reads])
    for performer in ("p1", "p2"):
        rows = np.loadtxt(shared_data / "bowing" / f"{performer}-{name}.csv", delimiter=",", skiprows=1)
        real = sizes(rows[:, 1:4], rows[:, 4:])
        assert np.all((simulated.min(0) < real) & (real < simulated.max(0)))
