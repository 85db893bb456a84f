from dataclasses import replace

import numpy as np
import pytest
from lesson_kit import EXERCISE_PHASES, Dropout, announced, calibrated, exercise, material, taught, violinist
from stage_kit import downbow

from downbow.calibration.measure import measure
from downbow.calibration.teaching import reviewer_for, teach
from downbow.recognition.calibration import Calibration
from downbow.recognition.model import load_model, save_model
from downbow.simulator import Passage, Player
from downbow.streams.errors import DownbowError
from downbow.streams.session import write_take
from downbow.streams.takes import Label

IMU = ("imu",)
LEGATO = Passage("legato", 8, 0.6, 0.4)


def with_gyro(take, change):
    return replace(take, inputs=lambda: (replace(x, gyro_dps=change(x)) for x in take.inputs()))


@pytest.mark.parametrize("start_s", EXERCISE_PHASES.values(), ids=EXERCISE_PHASES)
def test_a_dropout_in_a_calibration_is_named_or_the_exercise_is_repeated(start_s):
    for seconds, frozen in ((0.5, True), (3.5, False), (5.0, True)):
        dropout = Dropout("imu", start_s, seconds, frozen)
        assert calibrated(IMU, dropout, live=False) in ("right", "refused")
        assert calibrated(IMU, dropout, live=True) == "right"


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("start_s", [4.2, 4.4, 8.0])
def test_a_camera_alone_is_calibrated_through_a_short_freeze(start_s, live):
    assert calibrated(("depth",), Dropout("depth", start_s, 1.0, frozen=True), live) == "right"


def test_a_camera_alone_need_not_see_the_first_stroke():
    take = exercise(("depth",), 0)[1]
    prompted = tuple(Label(4 + 2.5 * count, 5.25 + 2.5 * count, "down") for count in range(4))
    found = measure(Dropout("depth", 0.0, 5.6).within(replace(take, labels=prompted)), Calibration())
    assert found.region.left < 0.5 < found.region.right < found.region.left + 0.8


@pytest.mark.parametrize(
    ("kind", "dropout", "live", "outcome"),
    [
        (IMU, Dropout("imu", 6.5, 3.5), False, "right"),
        (IMU, Dropout("imu", 2.0, 5.0, frozen=True), False, "refused"),
        (IMU, Dropout("imu", 3.0, 5.0), True, "right"),
        (IMU, Dropout("imu", 3.0, 99.0), True, "refused"),
        (("imu", "depth"), Dropout("depth", 1.0, 99.0, frozen=True), False, "refused"),
        (("depth",), Dropout("depth", 0.3, 2.0, frozen=True), True, "right"),
        (("audio",), Dropout("audio", 3.0, 2.0), False, "right"),
        (("audio",), Dropout("audio", 3.0, 5.0, frozen=True), True, "right"),
        ("hand", Dropout("camera", 3.0, 3.5, frozen=True), True, "right"),
    ],
)
def test_a_dropout_in_a_lesson_is_left_out_or_named(kind, dropout, live, outcome, tmp_path):
    assert taught(kind, dropout, live, tmp_path) == outcome


@pytest.mark.parametrize("activity", ["ready", "fidget", "page_turn"])
def test_a_player_who_missed_the_prompt_is_not_taught_as_legato(activity):
    for seed in range(3):
        with pytest.raises(DownbowError, match="kept still or only swayed"):
            teach([violinist([Passage(activity, 8)], "legato", player=Player.random(seed))], load_model(None))


@pytest.mark.parametrize(("activity", "seed"), [("talk", 0), ("talk", 5), ("step", 3), ("step", 12), ("fidget", 2)])
def test_some_seconds_of_steady_movement_among_idling_are_not_taught_as_legato(activity, seed):
    take = violinist([Passage(activity, 8)], "legato", seed=seed, player=Player.random(seed))
    with pytest.raises(DownbowError, match="Too little of it is left"):
        teach([take], load_model(None))


@pytest.mark.parametrize("name", ["legato", "a new gesture"])
def test_swaying_is_not_taught(name):
    still = violinist([Passage("bow_set", 8)], name)
    sway = with_gyro(still, lambda x: tuple(np.add(x.gyro_dps, np.multiply((4, 6, 12), np.sin(2 * x.time_s)))))
    with pytest.raises(DownbowError, match="only swayed"):
        teach([sway], load_model(None))


def test_a_late_start_and_an_early_stop_are_cut_off():
    take = violinist([Passage("bow_set", 4), LEGATO, Passage("bow_set", 4)], "legato")
    reviewer = reviewer_for(take, load_model(None), hand=False)
    for item in take.inputs():
        reviewer.push(item)
    (kept,) = reviewer.review(take.labels[0]).kept
    assert (kept.start_s, kept.end_s) == pytest.approx((4, 12), abs=0.7)


@pytest.mark.parametrize("seed", [1, 4])
def test_quiet_slow_legato_is_taught_and_waiting_stays_rest(seed):
    player = Player.random(seed)
    take = violinist([Passage("legato", 8, 0.25, 0.05)], "legato", player=player)
    lesson = teach([take], load_model(None))
    assert not lesson.refusal
    assert announced(take, lesson.model, "legato") > 0.9
    assert announced(violinist([Passage("ready", 8)], "rest", player=player), lesson.model, "rest") == 1


def test_a_dead_gyro_is_refused_by_name():
    with pytest.raises(DownbowError, match=r"armband cannot be used.*gyro"):
        teach([with_gyro(violinist([LEGATO], "legato"), lambda x: (0.0, 0.0, 0.0))], load_model(None))
    with pytest.raises(DownbowError, match=r"armband cannot be used.*gyro"):
        measure(with_gyro(exercise(IMU, 0)[1], lambda x: (0.0, 0.0, 0.0)), Calibration())


def test_a_model_that_is_worse_than_the_one_at_the_output_does_not_replace_it(tmp_path):
    detache = Passage("detache", 8, 2.6, 0.6)
    good = teach([violinist([detache], "detache")], load_model(None)).model
    save_model(good, tmp_path / "ada")
    for name in ("detache", "tremolo"):  # The player went on with the same stroke.
        write_take(tmp_path / f"{name}.mcap", violinist([detache], name))
    write_take(tmp_path / "more.mcap", violinist([detache], "spiccato"))
    with pytest.raises(DownbowError, match=r"worse on the lesson itself.*detache.*Nothing was changed"):
        downbow("teach", *tmp_path.glob("*.mcap"), "-o", tmp_path / "ada")
    assert load_model(tmp_path / "ada").digest == good.digest
    assert not list(tmp_path.glob("ada.*"))


def test_a_model_that_forgets_what_to_ignore_is_worse_on_rest():
    wary = teach([violinist([Passage("tremolo", 8, 13)], "rest")], load_model(None)).model
    assert "worse on rest" in teach([violinist([LEGATO], "legato")], load_model(None), replaces=wary).refusal


@pytest.mark.parametrize("seed", [0, 2])
def test_a_taught_wave_is_announced_and_other_movement_stays_rest(seed):
    takes = material(IMU, seed)
    lesson = teach(list(takes.values()), load_model(None))
    assert not lesson.refusal
    assert announced(takes["hello"], lesson.model, "hello") > 0.9
    idle = violinist([Passage(name, 5) for name in ("fidget", "talk", "step", "clap")], "rest", seed=seed)
    assert announced(idle, lesson.model, "rest") == 1


@pytest.mark.parametrize(("span_s", "outcome"), [((3, 1), "right"), ((3, 2), "refused"), ((6.5, 1), "refused")])
def test_a_new_gesture_is_not_taught_from_what_a_long_dropout_leaves(span_s, outcome, tmp_path):
    assert taught(IMU, Dropout("imu", *span_s), False, tmp_path, spoilt=1) == outcome


def test_a_class_that_is_unclear_after_a_dropout_is_refused_with_the_dropout_named():
    detache, martele = Passage("detache", 8, 2.6, 0.6), Passage("martele", 5, 1.3, 0.6)
    takes = [violinist([detache], "detache"), violinist([martele], "martele")]
    takes += [Dropout("imu", 6.0, 2.0).within(violinist([detache], "martele"))]
    lesson = teach(takes, load_model(None))
    assert "martele" in lesson.unclear
    assert "The armband dropped out for 2.0 s during martele" in lesson.refusal
    assert "What is left of martele is recognised only" in lesson.refusal
