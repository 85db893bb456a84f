import numpy as np
import pytest

from downbow.recognition.calibration import Region
from downbow.recognition.player import PlayerFinder
from downbow.streams.samples import FOCAL_PER_WIDTH, DepthFrame


def scene(*people, shape=(424, 512)):
    """A far wall, and for each (x, z) in mm a rounded body with a head."""
    v, u = np.indices(shape)
    picture = np.full(shape, 4400.0)
    for x_mm, z_mm in people:
        scale = z_mm / (FOCAL_PER_WIDTH * shape[1])
        x, y = (u - shape[1] / 2) * scale - x_mm, (v - shape[0] / 2) * scale
        body = ((np.abs(x) < 220) & (y > -350) & (y < 900)) | (np.hypot(x, y + 480) < 130)
        picture[body] = (z_mm + x**2 / 500 + 40 * np.sin(y / 150))[body]
    return picture.astype(np.uint16)


def view_of(picture, region=None):
    return PlayerFinder(region or Region()).see(DepthFrame("violin", 0.0, 0.0, picture))


@pytest.mark.parametrize(("place", "shape"), [((600, 3300), (424, 512)), ((-300, 2200), (120, 160))])
def test_the_picture_is_the_same_at_any_place_and_resolution(place, shape):
    usual, other = view_of(scene((0, 2500))).picture(), view_of(scene(place, shape=shape)).picture()
    assert 0.1 < (usual > 0).mean() < 0.3
    assert np.abs(usual - other).mean() < 0.02


def test_a_region_picks_the_player_out_of_two():
    picture = scene((-200, 2200), (1100, 2900))
    assert view_of(picture).distance_mm == pytest.approx(2200, abs=100)
    assert view_of(picture, Region(left=0.6)).distance_mm == pytest.approx(2900, abs=100)


@pytest.mark.parametrize("picture", [scene(), np.zeros((424, 512), np.uint16), np.ones((1, 1), np.uint16)])
def test_an_empty_stage_has_no_player(picture):
    assert view_of(picture) is None


def test_the_picture_does_not_follow_a_sway_but_does_follow_a_walk():
    finder = PlayerFinder(Region())
    frames = (
        DepthFrame("violin", n / 2, n / 2, scene((x, 2500))) for n, x in enumerate([0, 60, -60, 300, 300, 300, 300])
    )
    places = [finder.see(frame).position_mm[0] for frame in frames]
    assert places[0] == places[1] == places[2]
    assert places[-1] == pytest.approx(300, abs=40)
