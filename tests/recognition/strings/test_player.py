from unittest import mock

import numpy as np
import pytest

from downbow.recognition.calibration import DepthRegion
from downbow.recognition.strings.depth import PICTURE, depth_row
from downbow.recognition.strings.player import PlayerFinder
from downbow.recognition.strings.search import Search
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
    return PlayerFinder(region or DepthRegion()).see(DepthFrame("violin", 0.0, 0.0, picture))


@pytest.mark.parametrize(("place", "shape"), [((600, 3300), (424, 512)), ((-300, 2200), (120, 160))])
def test_the_picture_is_the_same_at_any_place_and_resolution(place, shape):
    usual, other = (depth_row(view_of(each), None)[PICTURE] for each in (scene((0, 2500)), scene(place, shape=shape)))
    assert 0.1 < (usual > 0).mean() < 0.3
    assert np.abs(usual - other).mean() < 0.02


def test_a_region_picks_the_player_out_of_two():
    picture = scene((-200, 2200), (1100, 2900))
    assert view_of(picture).distance_mm == pytest.approx(2200, abs=100)
    assert view_of(picture, DepthRegion(left=0.6)).distance_mm == pytest.approx(2900, abs=100)


@pytest.mark.parametrize("picture", [scene(), np.zeros((424, 512), np.uint16), np.ones((1, 1), np.uint16)])
def test_an_empty_stage_has_no_player(picture):
    assert view_of(picture) is None


def test_the_picture_does_not_follow_a_sway_but_does_follow_a_walk():
    finder = PlayerFinder(DepthRegion())
    frames = (
        DepthFrame("violin", n / 2, n / 2, scene((x, 2500))) for n, x in enumerate([0, 60, -60, 300, 300, 300, 300])
    )
    places = [finder.see(frame).position_mm[0] for frame in frames]
    assert places[0] == places[1] == places[2]
    assert places[-1] == pytest.approx(300, abs=40)


def watched(scenes):
    """The view of each scene, half a second apart, and whether the whole frame was searched for it."""
    finder = PlayerFinder(DepthRegion())
    with mock.patch.object(Search, "candidates", autospec=True, side_effect=Search.candidates) as search:
        for number, picture in enumerate(scenes):
            search.reset_mock()
            yield finder.see(DepthFrame("violin", number / 2, number / 2, picture)), search.called


def test_a_settled_player_is_seldom_searched_for():
    assert sum(searched for _, searched in watched([scene((0, 2500))] * 21)) == 6


@pytest.mark.parametrize("wait", range(5, 11))
def test_a_settled_player_who_moves_or_leaves_is_noticed_at_the_next_look(wait):
    settled = [scene((0, 2500))] * wait
    *_, (view, _) = watched([*settled, scene((700, 2500))])
    assert view.position_mm[0] == pytest.approx(700, abs=60)
    assert list(watched([*settled, scene()]))[-1][0] is None


def test_nothing_outside_the_region_or_the_frame_is_in_the_picture():
    whole, cut = (
        view_of(scene((1300, 2200)), region).nearness_mm for region in (DepthRegion(), DepthRegion(bottom=0.6))
    )
    assert whole[70:80].any() and not cut[70:80].any()
    assert not whole[:, :30].any() and not whole[:, -20:].any()
