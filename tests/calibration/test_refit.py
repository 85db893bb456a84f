import numpy as np

from downbow.models.refit import with_gestures
from downbow.recognition.head import fit_head

CLASSES = ["stroke", "gesture", "rest"]
STROKE, WAVE, FIDGET = 4 * np.eye(3)


def near(centre, count):
    return (centre + np.random.default_rng(count).normal(0, 0.3, (count, 3))).astype(np.float32)


def taught_a_wave(waves):
    """From a head whose 400 examples of rest hold this many waves."""
    examples = np.vstack([near(STROKE, 80), near(WAVE, waves), near(FIDGET, 400 - waves)])
    head = fit_head(np.array([[1.0, 0], [0, 1], [0, 1]]), np.zeros(2), examples, np.repeat([0, 1], [80, 400]))
    return with_gestures(head.among(["stroke", "rest"], CLASSES), CLASSES, near(WAVE, 200), np.ones(200, int))


def test_stored_rest_gives_up_the_gesture_that_is_taught_and_nothing_else():
    head = taught_a_wave(30)
    rest = head.examples[head.example_labels == 2]
    assert len(rest) == 370
    assert (rest.argmax(axis=1) == 2).all()
    assert head.logits(np.array([STROKE, WAVE, FIDGET])).argmax(axis=1).tolist() == [0, 1, 2]


def test_a_lesson_takes_at_most_a_tenth_of_the_stored_rest():
    assert (taught_a_wave(70).example_labels == 2).sum() == 360
