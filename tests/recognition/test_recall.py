import numpy as np
import pytest

from downbow.recognition.features import TYPICAL
from downbow.recognition.fusion import Opinion
from downbow.recognition.head import fit_head
from downbow.recognition.recall import SNIPPET_ROWS, Recall

RNG = np.random.default_rng(0)
FIRST, SECOND, UNHEARD = RNG.normal(size=(3, 96))
HEAD = fit_head(np.zeros((96, 3)), np.zeros(3), RNG.normal(size=(300, 96)), np.arange(300) % 3)
SURE_OF_FIRST, SURE_OF_SECOND, UNSURE = (0.98, 0.01, 0.01), (0.01, 0.98, 0.01), (0.4, 0.4, 0.2)


def hear(recall, embedding, chances, decisions=1, reported=False):
    opinions = {"gyro": Opinion(np.zeros(3), False, True, embedding)}
    return [recall.sharpen(np.array(chances), opinions) for _ in range(decisions)][-1][reported]


@pytest.fixture
def recall():
    recall = Recall({"gyro": HEAD})
    hear(recall, FIRST, SURE_OF_FIRST, 75)
    hear(recall, SECOND, SURE_OF_SECOND, 75)
    return recall


def test_a_stroke_heard_before_is_named_while_the_networks_are_still_unsure(recall):
    assert hear(recall, FIRST, UNSURE)[0] > 0.75
    assert hear(recall, SECOND, UNSURE)[1] > 0.75


def test_a_familiar_movement_is_named_while_the_embedding_still_shows_the_stroke_before():
    recall, (first, second) = Recall({"gyro": HEAD}), RNG.normal(size=(2, SNIPPET_ROWS, 6)) * TYPICAL
    for rows, embedding, chances in ((first, FIRST, SURE_OF_FIRST), (second, SECOND, SURE_OF_SECOND)):
        recall.push(list(rows))
        hear(recall, embedding, chances, 75)
    recall.push(list(first + np.array([0, 0, 1, 3, 0, 0])))  # with gravity and a gyro's bias
    assert hear(recall, SECOND, UNSURE).argmax() == 0
    recall.push(list(first / 4))
    assert hear(recall, UNHEARD, UNSURE) == pytest.approx(UNSURE)


def test_a_movement_never_heard_is_left_to_the_networks(recall):
    assert hear(recall, UNHEARD, UNSURE) == pytest.approx(UNSURE)


def test_what_is_reported_leans_the_same_way_but_less(recall):
    assert UNSURE[0] < hear(recall, FIRST, UNSURE, reported=True)[0] < hear(recall, FIRST, UNSURE)[0] - 0.01


def test_rest_keeps_its_share_however_familiar_the_movement(recall):
    assert hear(recall, FIRST, (0.05, 0.05, 0.9))[-1] == pytest.approx(0.9)


def test_a_passing_guess_teaches_nothing(recall):
    hear(recall, UNHEARD, SURE_OF_FIRST, 15)
    hear(recall, SECOND, SURE_OF_SECOND, 50)
    assert hear(recall, UNHEARD, UNSURE) == pytest.approx(UNSURE)


def test_a_wrong_example_cannot_keep_itself_alive(recall):
    assert hear(recall, FIRST, (0.2, 0.79, 0.01)).argmax() == 0
    assert hear(recall, FIRST, (0.2, 0.79, 0.01), 48).argmax() == 1  # two seconds later
