"""The violinists and the people whose recordings the fast path was set up on."""

import numpy as np
import pytest
from bow_kit import changes, samples_of
from bow_scoring import against_gyro


def read(path):
    return np.loadtxt(path, delimiter=",", skiprows=1)


@pytest.mark.parametrize("gravity_g", [(0, 0, 0), (0, 0, 1), (0, -1, 0)])
@pytest.mark.parametrize("performer", ["p1", "p2"])
@pytest.mark.parametrize(("stroke", "count"), [("detache", 60), ("martele", 30)])
def test_each_recorded_stroke_is_sent_once_and_on_time(shared_data, stroke, count, performer, gravity_g):
    rows = read(shared_data / "bowing" / f"{performer}-{stroke}.csv")
    rows[:, 1:4] += gravity_g
    sent = changes(samples_of(rows))
    against, errors_s = against_gyro(rows[:, 0], rows[:, 4:], sent)
    assert abs(len(sent) - count) <= 1
    assert against == 0
    if stroke == "detache":
        assert np.all(np.percentile(abs(errors_s), (50, 95)) <= (0.02, 0.06))


def test_everyday_actions_seldom_send_a_bow_change(shared_data):
    fired = [bool(changes(samples_of(read(path)))) for path in (shared_data / "actions").glob("a*_s[1357]_t*.csv")]
    assert len(fired) > 400
    assert np.mean(fired) <= 0.05
