import numpy as np
import pytest

from downbow.recognition.head import fit_head
from downbow.recognition.network import Opinion
from downbow.recognition.strings.adaptation import SNIPPET_ROWS, Adaptation
from downbow.recognition.strings.imu import TYPICAL

RNG = np.random.default_rng(0)
FIRST, SECOND, UNHEARD = RNG.normal(size=(3, 96))
HEAD = fit_head(np.zeros((96, 3)), np.zeros(3), RNG.normal(size=(300, 96)), np.arange(300) % 3)
SURE_OF_FIRST, SURE_OF_SECOND, UNSURE = (0.98, 0.01, 0.01), (0.01, 0.98, 0.01), (0.4, 0.4, 0.2)


def hear(adaptation, embedding, chances, decisions=1, reported=False):
    opinions = {"gyro": Opinion(np.zeros(3), False, True, embedding)}
    return [adaptation.sharpen(np.array(chances), opinions) for _ in range(decisions)][-1][0 if reported else 1]


@pytest.fixture
def adaptation():
    adaptation = Adaptation({"gyro": HEAD})
    hear(adaptation, FIRST, SURE_OF_FIRST, 75)
    hear(adaptation, SECOND, SURE_OF_SECOND, 75)
    return adaptation


def test_a_stroke_heard_before_is_named_while_the_networks_are_still_unsure(adaptation):
    assert hear(adaptation, FIRST, UNSURE)[0] > 0.75
    assert hear(adaptation, SECOND, UNSURE)[1] > 0.75


def test_a_familiar_movement_is_named_while_the_embedding_still_shows_the_stroke_before():
    adaptation, (first, second) = Adaptation({"gyro": HEAD}), RNG.normal(size=(2, SNIPPET_ROWS, 6)) * TYPICAL
    for rows, embedding, chances in ((first, FIRST, SURE_OF_FIRST), (second, SECOND, SURE_OF_SECOND)):
        adaptation.push(list(rows))
        hear(adaptation, embedding, chances, 75)
    adaptation.push(list(first + np.array([0, 0, 1, 3, 0, 0])))  # with gravity and a gyro's bias
    assert hear(adaptation, SECOND, UNSURE).argmax() == 0
    adaptation.push(list(first / 4))
    assert hear(adaptation, UNHEARD, UNSURE) == pytest.approx(UNSURE)


def test_a_movement_never_heard_is_left_to_the_networks(adaptation):
    assert hear(adaptation, UNHEARD, UNSURE) == pytest.approx(UNSURE)


def test_what_is_reported_leans_the_same_way_but_less(adaptation):
    assert UNSURE[0] < hear(adaptation, FIRST, UNSURE, reported=True)[0] < hear(adaptation, FIRST, UNSURE)[0] - 0.01


def test_rest_keeps_its_share_however_familiar_the_movement(adaptation):
    assert hear(adaptation, FIRST, (0.05, 0.05, 0.9))[-1] == pytest.approx(0.9)


def test_a_passing_guess_teaches_nothing(adaptation):
    hear(adaptation, UNHEARD, SURE_OF_FIRST, 15)
    hear(adaptation, SECOND, SURE_OF_SECOND, 50)
    assert hear(adaptation, UNHEARD, UNSURE) == pytest.approx(UNSURE)


def test_a_wrong_example_cannot_keep_itself_alive(adaptation):
    assert hear(adaptation, FIRST, (0.2, 0.79, 0.01)).argmax() == 0
    assert hear(adaptation, FIRST, (0.2, 0.79, 0.01), 48).argmax() == 1  # two seconds later
