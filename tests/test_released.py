"""What version 0.1.0 stored opens whole, and gives the events and cues that it gave then. See released/README.md."""

import shutil

import pytest
import released_kit as kit
from released_kit import RELEASED, stored
from stage_kit import downbow

ROUNDING = 1e-5
# Networks round differently on another processor.
ARITHMETIC = 0.02


def assert_kept(then, now, tolerance, where="top"):
    """`now` may have more keys than `then`. Everything else is the same, and in the same order."""
    if isinstance(then, dict):
        assert then.keys() <= now.keys(), where
        for key, value in then.items():
            assert_kept(value, now[key], tolerance, f"{where}.{key}")
    elif isinstance(then, list):
        for index, (old, new) in enumerate(zip(then, now, strict=False)):
            assert_kept(old, new, tolerance, f"{where}[{index}]")
        assert len(now) == len(then), where
    elif isinstance(then, float):
        assert abs(now - then) <= tolerance, f"{where} was {then}, and is {now}"
    else:
        assert now == then, where


def assert_same_events(then, now, tolerance):
    """Addresses that 0.1.0 did not send are left out."""
    addresses = {address for _, address, *_ in then}
    now = [event for event in now if event[1] in addresses]
    for old, new in zip(then, now, strict=False):
        assert_kept(old[:2], new[:2], ROUNDING, f"{old} is now {new}: ")
        assert_kept(old[2:], new[2:], tolerance, f"the arguments of {old[1]} at {old[0]} s")
    assert len(now) == len(then)


@pytest.mark.parametrize("name", kit.SESSIONS)
def test_a_session_opens_whole(name):
    assert_kept(stored(f"contents-{name}"), kit.contents_of(name), ROUNDING)


@pytest.mark.parametrize("name", kit.CUED)
def test_a_recording_plays_as_it_was_sent(name, tmp_path):
    assert_same_events(stored(f"sent-{name}"), kit.events_of(name, tmp_path, "--as-sent"), ROUNDING)


@pytest.mark.parametrize("name", kit.REPLAYS)
def test_a_session_and_its_models_give_the_same_events(name, tmp_path):
    session, *models = kit.REPLAYS[name]
    events = kit.events_of(session, tmp_path, *kit.model_options(models))
    assert_same_events(stored(f"events-{name}"), events, ARITHMETIC)


@pytest.mark.parametrize("name", kit.CUED)
def test_a_show_fires_the_same_cues(name, tmp_path):
    then, now = stored(f"cues-{name}"), kit.cues_of(name, tmp_path)
    assert (now["fired"].keys(), now["sent"].keys()) == (then["fired"].keys(), then["sent"].keys())
    assert_kept(then["fired"], now["fired"], 0.011, "fired")  # The log gives hundredths of a second.
    assert_kept(then["sent"], now["sent"], ARITHMETIC, "sent")


@pytest.mark.parametrize("name", kit.SHOWS)
def test_a_show_file_means_the_same(name):
    assert_kept(stored(f"settings-{name}"), kit.settings_of(name), ROUNDING)


def test_the_calibration_file_gives_what_its_copy_in_the_recording_gives(tmp_path):
    """`--against` takes the calibration from the show's file."""
    shutil.copy(RELEASED / "calibration.json", tmp_path)
    model, show = RELEASED / "models" / "violin-taught", tmp_path / "show.toml"
    part = f"model = '{model}'\ncalibration = 'calibration.json'\nimu = {{ driver = 'osc', preset = 'ngimu' }}"
    show.write_text(f"[parts.violin]\n{part}", encoding="utf-8")
    said = downbow("replay", kit.session_path("crashed"), "--model", model, "--against", show, "--quiet")
    assert "differs for 0.0 s" in said and said.count(" 0 only from") == 2


def test_a_trained_model_can_be_taught_new_classes(tmp_path):
    start, session = RELEASED / "models" / "violin-trained", kit.session_path("imported-violin")
    downbow("teach", session, "--from", start, "-o", tmp_path / "new")
    events = kit.events_of("imported-violin", tmp_path, "--model", tmp_path / "new")
    assert {"/violin/probability/tremolo", "/violin/probability/martele"} <= {event[1] for event in events}
