import pytest

from downbow.models.labels import hold_out
from downbow.streams.takes import Label, Take


def take(performer, name, *sensors):
    return Take(name, performer, "violin", frozenset({"imu", *sensors}), (Label(0.0, 8.0, name),), lambda: iter(()))


def held_whole(takes, seed):
    return [each for each, spans in zip(takes, hold_out(takes, seed)[0], strict=True) if spans == [*each.labels]]


def test_validation_never_takes_the_only_performer_of_a_class():
    takes = [take("ada", "legato"), take("bo", "legato"), take("bo", "tremolo"), take("cy", "legato")]
    assert {each.performer for seed in range(10) for each in held_whole(takes, seed)} == {"ada", "cy"}


@pytest.mark.parametrize("performers", [["ada", "ada", "bo", "cy"], ["ada"] * 4])
def test_validation_never_takes_all_that_a_sensor_has_of_a_class(performers):
    takes = [*(take(performer, "legato") for performer in performers[:-1]), take(performers[-1], "legato", "depth")]
    assert not any(takes[-1] in held_whole(takes, seed) for seed in range(10))
