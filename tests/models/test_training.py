import json
from dataclasses import replace

import numpy as np
import pytest
from stage_kit import downbow

from downbow.models.evaluation import evaluate, leave_one_out, verdicts_on
from downbow.models.settings import Settings
from downbow.models.summary import summary
from downbow.models.tracks import read_tracks
from downbow.models.training import train
from downbow.recognition.calibration import Calibration
from downbow.recognition.front_end import PartState
from downbow.recognition.graphs import Graph
from downbow.recognition.model import load_model
from downbow.recognition.strings.imu import ImuFeed, ImuFrontEnd, imu_features
from downbow.simulator import HALF_DEPTH_SHAPE, Passage, Player, Room, perform
from downbow.streams.errors import DownbowError
from downbow.streams.session import write_take
from downbow.streams.takes import Label

NAMES = {"detache": "grand détaché", "tremolo": "[shiver] $1"}


def take_of(player, activity, seconds=7.0, sensors=("imu",)):
    performance = perform([Passage(activity, seconds)], Player.random(player), Room(), player)
    take = performance.take(sensors=sensors, depth_shape=HALF_DEPTH_SHAPE)
    labels = (Label(0.0, seconds, NAMES.get(activity, activity)),)
    return replace(take, name=f"{activity}-{player}", performer=f"player {player}", labels=labels)


def takes_of(players, **options):
    return [take_of(player, activity, **options) for player in players for activity in NAMES]


def test_sessions_train_a_model_that_knows_a_new_player_and_keeps_quiet_at_rest(tmp_path):
    for folder, players in (("training", range(4)), ("new", [9])):
        for take in takes_of(players):
            write_take(tmp_path / folder / f"{take.name}.mcap", take)
    downbow("train", tmp_path / "training", "-o", tmp_path / "model", "--effort", "0.4", "--seed", "3")
    model = load_model(tmp_path / "model")
    assert (model.card.classes, model.card.branches) == ([*sorted(NAMES.values()), "rest"], ["accel", "gyro"])
    assert (model.card.seed, len(model.card.material[0].performers)) == (3, 4)

    arguments = ("evaluate", tmp_path / "new", "--model", tmp_path / "model")
    figures = json.loads(downbow(*arguments, "--json", "--picture", tmp_path / "confusion.png"))
    assert [(x["session"], x["predicted"]) for x in figures["takes"]] == [(f"{a}-9", b) for a, b in NAMES.items()]
    assert list(figures["performers"]["player 9"]) == ["accel", "gyro", "accel+gyro", "fused"]
    assert figures["after_change"][-1]["accuracy"] == 1
    assert (tmp_path / "confusion.png").read_bytes().startswith(b"\x89PNG")
    assert "(simulated)" in downbow(*arguments)
    assert {verdict.announced for verdict in verdicts_on(take_of(9, "fidget", 20), model)} == {"rest"}
    with pytest.raises(DownbowError, match="the model needs an IMU, but this has depth"):
        verdicts_on(take_of(9, "legato", sensors=("depth",)), model)


@pytest.mark.parametrize(("recipe", "effort"), [("live", 0.05), ("paper", 0.01)])
def test_both_recipes_train_every_branch_on_takes_shorter_than_the_window(recipe, effort):
    takes = takes_of(range(2), seconds=1.2, sensors=("imu", "depth"))
    model = train(takes, Settings(recipe, effort=effort))
    accuracy = summary(evaluate(takes[:1], model))["accuracy"]
    assert list(accuracy)[:-1] == list(model.card.fusion)
    assert len(accuracy) == 8
    assert (model.card.fusion["depth+accel+gyro"] == [1 / 3] * 3) == (recipe == "paper")
    assert {verdict.announced for verdict in verdicts_on(take_of(0, "still", 3), model)} == {"rest"}


def test_the_same_seed_gives_the_same_weights_and_training_can_go_on_from_them():
    takes, settings = takes_of(range(2), seconds=3), Settings(effort=0.02)
    first, second = train(takes, settings), train(takes, settings)
    assert (first.networks["gyro"].head.weights == second.networks["gyro"].head.weights).all()
    further = train(takes, replace(settings, seed=1, start_from=first))
    pair = (model.networks["gyro"].head.weights.ravel() for model in (first, further))
    assert np.corrcoef(*pair)[0, 1] > 0.9
    assert len(further.card.material) == 2


def test_leaving_one_out_scores_each_performer_with_a_model_that_never_saw_them():
    evaluation = leave_one_out(takes_of(range(2), seconds=3), Settings("paper", effort=0.02))
    assert [span.performer for span in evaluation.spans] == ["player 0"] * 2 + ["player 1"] * 2
    assert evaluation.seen_performers == []
    with pytest.raises(DownbowError, match="at least two performers"):
        leave_one_out(takes_of([0]), Settings())


def test_training_sees_the_windows_that_live_recognition_sees():
    take, model = take_of(0, "legato", 3), load_model(None)
    (track,) = read_tracks(take, 0, ["legato", "rest"], Settings.like(model))
    live = ImuFrontEnd(PartState(model.card, model.networks, Calibration(), {}))
    feed, graph, count = ImuFeed(), Graph(model.networks["gyro"].graph), 0
    for sample in take.inputs():
        live.push(sample)
        count += len(feed.read(sample)[0])
        window = imu_features(track.windows(np.array([count - 1]), 75)[0], "live", False)["gyro"]
        assert np.allclose(graph.run(window)[0], live.opinions(sample.arrival_s)["gyro"].embedding, atol=1e-4)


@pytest.mark.parametrize(
    ("labels", "message"),
    [((), "has no labels"), ((Label(0, 7, "Rest"),), "Every label is rest"), ((Label(50, 60, "late"),), "learn late")],
)
def test_labels_that_cannot_be_learnt_are_refused(labels, message):
    with pytest.raises(DownbowError, match=message):
        train([replace(take_of(0, "legato"), labels=labels)], Settings())
