from dataclasses import replace

import pytest
from bow_scoring import bow_changes, tally

from downbow.calibration.measure import measure
from downbow.models.evaluation import verdicts_on
from downbow.models.settings import Settings
from downbow.models.tracks import read_tracks
from downbow.recognition.calibration import Calibration
from downbow.recognition.core import Core, Part
from downbow.recognition.instruments import VIOLIN
from downbow.recognition.model import load_model
from downbow.rehearsal.model_choice import ModelChoice
from downbow.simulator import Band, Passage, Player, perform

PHRASE = [Passage("bow_set", 3.0), Passage("detache", 4.0, 2.5, 0.7)]


def played(performance, instrument):
    core = Core({"part": Part(load_model(None, instrument))})
    events = [event for sample in performance.imu_samples("part") for event in core.push(sample)]
    said = [event.label for event in events if event.address == "/part/articulation"]
    return tally(performance.bow_changes, bow_changes(events), performance.end_s), said[-1]


@pytest.mark.parametrize("instrument", ["viola", "cello", "bass"])
def test_each_instrument_gives_its_bow_changes_and_articulation(instrument):
    found, articulation = played(perform(PHRASE, Player(instrument=instrument)), instrument)
    assert (found.right, found.extra, articulation) == (found.strokes, 0, "detache")


def test_a_bassists_steep_bow_arm_is_not_taken_for_a_hanging_one():
    player = Player(instrument="bass", band=Band(tilt_deg=(-28.0, 0.0)))
    phrases = [perform(PHRASE, player, seed=seed) for seed in range(6)]
    as_bass, as_violin = (sum(played(each, name)[0].firsts_on_time for each in phrases) for name in ("bass", "violin"))
    assert as_bass == len(phrases) > as_violin


def test_a_cellos_low_notes_are_pitches_for_a_cello_and_not_for_a_violin():
    performance = perform([Passage("detache", 8.0, 2.0)], Player(instrument="cello"))
    lowest = {}
    for instrument in ("cello", "violin"):
        core = Core({"part": Part(load_model(None, instrument))})
        events = (event for block in performance.audio_blocks("part") for event in core.push(block))
        lowest[instrument] = min((event.value for event in events if event.address == "/part/pitch"), default=127)
    assert lowest["cello"] < 50 < lowest["violin"]


def test_a_bassists_small_turns_are_read_alike_in_training_and_on_stage():
    take = perform(PHRASE, Player(instrument="bass")).take(["imu"])
    bass, violin = (
        read_tracks(replace(take, instrument=name), 0, ["detache", "rest"], Settings(window_s=1.5))[0].rows
        for name in ("bass", "violin")
    )
    assert bass == pytest.approx(violin * [1, 1, 1, 1, 1.9, 1.9], abs=1e-3)
    heard = [verdicts_on(take, load_model(None, name))[-1].opinions["gyro"].logits for name in ("bass", "violin")]
    as_violin = verdicts_on(replace(take, instrument="violin"), load_model(None))[-1].opinions["gyro"].logits
    assert heard[0].tolist() == heard[1].tolist() != as_violin.tolist()


def test_a_model_given_for_a_replay_plays_every_string_part_as_its_own_instrument():
    model, folder = ModelChoice([VIOLIN.starter], None).for_part("low", "cello")
    assert (model.instrument.name, folder) == ("cello", VIOLIN.starter)


@pytest.mark.parametrize("on_hand", [0.0, 0.7])
@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("instrument", ["cello", "bass"])
def test_calibration_finds_which_way_round_a_cellist_or_bassist_wears_the_sensor(instrument, backwards, on_hand):
    band = Band(roll_deg=70.0, reversed=backwards, along=1.0 if on_hand else 0.3, on_hand=on_hand)
    for seed in range(4):
        player = replace(Player.random(seed), instrument=instrument, band=band)
        exercise = perform([Passage("bow_set", 3.0), Passage("legato", 10.0, 0.8, 0.7)], player, seed=seed)
        calibration = measure(exercise.take(["imu"]), Calibration())
        assert calibration.reversed is backwards
        turn_dps = exercise.imu.gyro_dps @ calibration.down_axis
        assert turn_dps @ exercise.bow_speed_mps(exercise.imu.time_s) > 0
