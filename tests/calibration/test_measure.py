import io
from dataclasses import replace
from itertools import cycle

import numpy as np
import pytest
from rich.console import Console

from downbow.calibration import strokes
from downbow.calibration.measure import measure, perform_exercise
from downbow.calibration.prompts import Prompt, follow
from downbow.cli.prompt_terminal import PromptTerminal
from downbow.models.fast_path.readings import true_axis
from downbow.recognition.calibration import Calibration, DepthRegion
from downbow.recognition.strings.player import PlayerFinder
from downbow.simulator import HALF_DEPTH_SHAPE, Band, Passage, Player, Room, perform
from downbow.streams.errors import DownbowError
from downbow.streams.samples import DepthFrame, ImuSample, Tick

DOWN_BOWS = Passage("legato", 10.0, 0.8, 0.7)
BIAS_DPS = (3.0, -6.0, 4.0)


def exercise(*script, room=None, **band):
    """The player answers each prompt after 0.3 s."""
    return perform(script or [Passage("bow_set", 4.3), DOWN_BOWS], Player(band=Band(**band)), room)


def prompted(take):
    done = perform_exercise(
        strokes.exercise(0), take.inputs(), take.sensors, PromptTerminal(Console(file=io.StringIO()))
    )
    return replace(done, performer="Ada")


def with_frames(take, change):
    def inputs():
        return (replace(x, depth_mm=change(x.depth_mm)) if isinstance(x, DepthFrame) else x for x in take.inputs())

    return replace(take, inputs=inputs)


@pytest.mark.parametrize("reversed_", [False, True])
@pytest.mark.parametrize("roll_deg", [0, 110, 200])
def test_prompted_down_bows_give_the_orientation_and_the_bias(roll_deg, reversed_):
    performance = exercise(roll_deg=roll_deg, reversed=reversed_, gyro_bias_dps=BIAS_DPS)
    found = measure(prompted(performance.take(["imu"])), Calibration())
    assert abs(np.angle(complex(*found.down_axis[1:]) / true_axis(performance), deg=True)) < 10
    assert (found.reversed, found.performer) == (reversed_, "Ada")
    assert found.gyro_bias_dps == pytest.approx(BIAS_DPS, abs=1.5)


def test_in_a_recording_raising_the_violin_is_not_taken_for_the_first_stroke():
    performance = exercise(Passage("still", 3), Passage("raise_violin", 2.5), Passage("bow_set", 2), DOWN_BOWS)
    found = measure(performance.take(["imu"]), Calibration())
    assert abs(np.angle(complex(*found.down_axis[1:]) / true_axis(performance), deg=True)) < 10


@pytest.mark.parametrize("lag_s", [-0.06, 0.12])
def test_the_offset_between_the_sensors_and_the_region_are_found(lag_s):
    performance = exercise(room=Room(lag_s=lag_s, camera_distance_m=3.0, aim_m=(0.5, 1.1)))
    found = measure(performance.take(depth_shape=HALF_DEPTH_SHAPE), Calibration())
    assert found.depth_lag_s == pytest.approx(lag_s, abs=0.03)
    assert found.region.right - found.region.left < 0.6
    assert 1500 < found.region.near_mm < 2600 < 3200 < found.region.far_mm < 4000
    frame = next(performance.depth_frames())
    assert np.array_equal(*(PlayerFinder(each).see(frame).patch_mm[:70] for each in (found.region, DepthRegion())))


def test_the_region_is_that_of_the_player_and_not_of_a_nearer_colleague():
    colleague = perform([Passage("bow_set", 1)], room=Room(camera_distance_m=1.8, aim_m=(0.3, 1.1), background=False))
    still = next(colleague.depth_frames(HALF_DEPTH_SHAPE)).depth_mm
    take = exercise(room=Room(camera_distance_m=2.8, aim_m=(-0.9, 1.1))).take(depth_shape=HALF_DEPTH_SHAPE)
    take = with_frames(take, lambda depth_mm: np.where(still > 0, still, depth_mm))
    frame = next(item for item in take.inputs() if isinstance(item, DepthFrame))
    assert PlayerFinder(DepthRegion()).see(frame).distance_mm < 2200
    assert PlayerFinder(measure(take, Calibration()).region).see(frame).distance_mm > 2500


def test_what_belongs_to_a_missing_sensor_is_kept():
    earlier = Calibration(down_axis=(0, 1, 0), region=DepthRegion(left=0.4), depth_lag_s=0.1)
    from_band = measure(exercise().take(["imu"]), earlier)
    assert (from_band.region, from_band.depth_lag_s) == (earlier.region, 0.1)
    from_camera = measure(exercise().take(["depth"], HALF_DEPTH_SHAPE), earlier)
    assert from_camera.down_axis == earlier.down_axis
    assert from_camera.region.left < 0.3


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ([Passage("bow_set", 15)], "showed 0 of"),
        ([Passage("bow_set", 4.3), Passage("legato", 2.5, 0.8, 0.7), Passage("bow_set", 8)], "showed 1 of"),
        ([Passage("detache", 15, 2.5)], "never kept still"),
        ([Passage("bow_set", 4.3), Passage("detache", 10, 2.5, 0.8)], "keep time"),
        ([Passage("bow_set", 5.55), DOWN_BOWS], "keep time"),
        ([Passage("bow_set", 4.3)], "stopped before the last prompt"),
    ],
)
def test_a_player_who_did_something_else_is_told_what(script, cause):
    with pytest.raises(DownbowError, match=cause):
        measure(prompted(exercise(*script).take(["imu"])), Calibration())


def test_up_bows_are_not_taken_for_down_bows():
    take = exercise().take(["imu"])
    backwards = [replace(each, gyro_dps=tuple(-np.array(each.gyro_dps))) for each in take.inputs()]
    with pytest.raises(DownbowError, match="up bows"):
        measure(replace(take, inputs=lambda: iter(backwards)), Calibration())


def test_a_camera_that_sees_nobody_or_nobody_who_plays_is_reported():
    take = exercise().take(depth_shape=HALF_DEPTH_SHAPE)
    with pytest.raises(DownbowError, match="saw no player"):
        measure(with_frames(take, np.zeros_like), Calibration())
    still = next(item for item in take.inputs() if not isinstance(item, ImuSample)).depth_mm
    with pytest.raises(DownbowError, match="depth camera dropped out"):
        measure(with_frames(take, lambda _: still), Calibration())
    noise_mm = cycle(np.arange(3, dtype=np.uint16))
    with pytest.raises(DownbowError, match="moves with the armband"):
        measure(with_frames(take, lambda _: still + (still > 0) * next(noise_mm)), Calibration())


@pytest.mark.parametrize("terminal", [False, True])
def test_prompts_follow_one_another_on_the_inputs_clock(terminal):
    screen, ticks = io.StringIO(), (Tick(10 + step / 10) for step in range(99))
    prompts = [Prompt("Get [ready]", 2), Prompt("Play", 1, "legato")]
    with PromptTerminal(Console(file=screen, force_terminal=terminal)) as prompter:
        spans = [span for _, span in follow(prompts, ticks, prompter)]
    assert [(span.name, round(span.end_s - span.start_s)) for span in dict.fromkeys(spans)] == [("", 2), ("legato", 1)]
    assert next(ticks).time_s == pytest.approx(13.2, abs=0.11)
    assert "Get [ready]" in screen.getvalue()
