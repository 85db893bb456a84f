import numpy as np
import pytest

from downbow.recognition.decision import Decider, StartThreshold
from downbow.recognition.fusion import fuse as fuse_ranked
from downbow.recognition.head import fit_head
from downbow.recognition.instruments import VIOLIN
from downbow.recognition.model import load_model
from downbow.recognition.network import Opinion

CARD = load_model(None).card
DETACHE, LEGATO, REST = (CARD.classes.index(name) for name in ("detache", "legato", "rest"))


def fuse(card, opinions):
    return fuse_ranked(card, opinions, [front_end.branches for front_end in VIOLIN.front_ends])


def says(index, strength=4.0, still=False, familiar=True):
    return Opinion(strength * np.eye(len(CARD.classes))[index], still, familiar)


def test_fusion_is_the_weighted_product_of_the_branches():
    opinions = {"accel": says(DETACHE, 1.0), "gyro": says(LEGATO, 2.0)}
    chances = [np.exp(each.logits) / np.exp(each.logits).sum() for each in opinions.values()]
    expected = np.prod([each**weight for each, weight in zip(chances, CARD.fusion["accel+gyro"], strict=True)], axis=0)
    assert fuse(CARD, opinions) == pytest.approx(expected / expected.sum())


@pytest.mark.parametrize("depth", [says(REST, 20), says(LEGATO, 20, familiar=False), says(LEGATO, 20, still=True)])
def test_a_camera_that_sees_no_playing_does_not_overrule_the_armband(depth):
    band = {"accel": says(DETACHE), "gyro": says(DETACHE)}
    assert fuse(CARD, {"depth": depth, **band}) == pytest.approx(fuse(CARD, band))


def test_depth_helps_to_name_the_stroke_but_cannot_break_the_armbands_rest():
    unsure = {"accel": says(DETACHE, 0.2), "gyro": says(DETACHE, 0.2)}
    assert fuse(CARD, {"depth": says(LEGATO, 9), **unsure}).argmax() == LEGATO
    assert fuse(CARD, {"depth": says(LEGATO, 30), "accel": says(REST), "gyro": says(REST)}).argmax() == REST


def test_confident_junk_is_rejected_by_its_distance_and_not_its_probability():
    rng, labels = np.random.default_rng(0), np.arange(400) % 2
    head = fit_head(np.eye(4, 2), np.zeros(2), rng.normal(size=(400, 4)) + 6 * np.eye(4)[labels], labels)
    junk = np.array([60.0, 0, 0, 0])
    assert np.ptp(head.logits(junk)) > 50
    assert head.novelty(junk) > 1 > head.novelty(np.array([6.5, 1, -1, 0]))
    assert fuse(CARD, {"gyro": says(DETACHE, 50, familiar=False)})[REST] == 1


def decided(stream):
    decider = Decider(3)
    return [decider.update(np.array(chances)) or decider.current for chances in stream]


def test_two_close_rivals_do_not_flicker():
    wobble = np.random.default_rng(0).normal(0, 0.08, 2000)
    found = decided([(0.9, 0.1, 0.0)] * 25 + [(0.5 + each, 0.5 - each, 0.0) for each in wobble])
    assert set(found[25:]) == {0}


def test_a_clear_change_is_announced_within_a_fifth_of_a_second():
    assert decided([(0.9, 0.1, 0.0)] * 25 + [(0.05, 0.95, 0.0)] * 5)[-1] == 1


def test_a_moments_doubt_does_not_break_a_silence():
    assert set(decided(([(0.0, 0.0, 1.0)] * 10 + [(1.0, 0.0, 0.0)] * 4) * 20)) == {2}


def test_a_restless_arm_must_play_for_longer_but_a_phrase_resumes_at_once():
    def steps_to_start(before):
        decider = Decider(2, StartThreshold())
        for playing in before:
            decider.update(np.array([playing, 1.0 - playing]))
        return next(step for step in range(99) if decider.update(np.array([1.0, 0.0])) or decider.playing)

    after_phrase, after_silence = steps_to_start([1] * 100 + [0] * 40), steps_to_start([0] * 100)
    assert after_phrase < after_silence < steps_to_start(([1] * 12 + [0] * 60) * 3) < 40
