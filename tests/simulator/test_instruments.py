import numpy as np
import pytest

from downbow.simulator import PLACES, Band, Passage, Player, perform, random_programme
from downbow.streams.errors import DownbowError

LONG_BOWS = [Passage("legato", 8.0, 0.5, 0.8)]


def test_the_forearm_rises_to_a_violin_and_falls_to_a_cello_and_further_to_a_bass():
    violin, cello, bass = (
        perform(LONG_BOWS, Player(instrument=name)).imu.accel_g[:, 0].mean() for name in ("violin", "cello", "bass")
    )
    assert violin < 0 < cello < bass < 0.9


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("instrument", ["violin", "viola", "cello", "bass"])
def test_every_instrument_and_place_gives_a_take_with_plausible_readings(instrument, place):
    for seed in range(5):
        player = Player.varied(seed, instrument, place)
        performance = perform(random_programme(seed, 12, rest_share=0.0), player, seed=seed)
        assert performance.take().instrument == instrument
        assert len(performance.imu.time_s) == 12 * (50 if place == "forearm" else 100)
        assert 0.05 < performance.imu.accel_g.std(axis=0).max() < 2


def test_the_hand_moves_more_in_a_tremolo_than_the_forearm_does():
    forearm, hand = (
        perform([Passage("tremolo", 4.0)], Player(band=band)).imu.accel_g.std(axis=0).max()
        for band in (Band(), Band(along=1.0, on_hand=0.6))
    )
    assert hand > 1.5 * forearm


def test_heavy_spiccato_takes_more_bow():
    light, heavy = (
        perform([Passage("spiccato", 4.0, 3.0, 0.5)], Player(heavy_spiccato=each)).bow_speed_mps(np.arange(0, 4, 0.01))
        for each in (False, True)
    )
    assert np.abs(heavy).mean() > 1.3 * np.abs(light).mean()


def test_an_unknown_instrument_or_place_is_named():
    with pytest.raises(DownbowError, match=r"no instrument 'harp'.*cello"):
        Player(instrument="harp")
    with pytest.raises(DownbowError, match=r"on the ankle.*wrist"):
        Player.varied(0, place="ankle")
