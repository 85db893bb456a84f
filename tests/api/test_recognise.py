import json
from itertools import pairwise

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from import_kit import G, listed, write_log
from stage_kit import downbow

from downbow import api
from downbow.api.audio_blocks import AudioBlocks
from downbow.recognition.instruments import INSTRUMENTS

PHONE = "Time (s)," + ",".join(
    f"{name} {axis} ({unit})" for name, unit in (("Acceleration", "m/s^2"), ("Gyroscope", "rad/s")) for axis in "xyz"
)


def said(events):
    """The classes that were announced."""
    return [event.args[0] for event in events if isinstance(event.args[0], str)]


def bows(events):
    return [event.time_s for event in events if event.address in ("/violin/down", "/violin/up")]


def replayed(session, folder):
    downbow("replay", session, "--events", folder)
    lines = map(json.loads, (folder / f"{session.stem}.jsonl").read_text().splitlines())
    return [api.Event(x["t"], x["address"], tuple(x["args"])) for x in lines]


@pytest.mark.parametrize("phone", [False, True])
def test_arrays_a_stream_and_a_replay_give_the_same_events(imu, tmp_path, phone):
    rows = np.delete(imu, slice(300, 400), axis=0)  # The sensor is lost for 2 s.
    readings = rows[:, [3, 1, 2, 6, 4, 5]] * np.repeat([G, np.radians(1)], 3) if phone else rows[:, 1:]
    write_log(tmp_path / "a.csv", PHONE if phone else "t,ax,ay,az,gx,gy,gz", rows[:, 0], readings)
    downbow("import", listed(tmp_path, "performer,imu\nA,a.csv\n"), "-o", tmp_path)
    loaded = api.load(tmp_path / "a.mcap").imu()
    assert np.allclose(loaded[:, 1:], rows[:, 1:])
    events, recogniser = api.recognise(imu=loaded), api.Recogniser()
    assert said(events)[:3] == ["rest", "detache", "rest"] and said(events)[-1] == "tremolo"
    assert events == replayed(tmp_path / "a.mcap", tmp_path)
    assert events == [event for row in loaded.tolist() for event in recogniser.push(imu=row)]


def test_a_session_gives_the_events_of_its_replay(folder, tmp_path):
    events = api.recognise(api.load(folder / "duo.mcap"))
    assert {event.address.split("/")[1] for event in events} == {"violin", "piano"}
    assert events == replayed(folder / "duo.mcap", tmp_path)


def test_times_may_start_anywhere_and_readings_have_any_type_or_stated_unit(imu):
    imu = imu[:300]
    imu[:, 0] = np.arange(300) / 50
    events = api.recognise(imu=imu)
    assert len(bows(events)) > 10
    assert api.recognise(imu=imu[:, 1:], rate=50) == events
    for start_s, others in [
        (1.8e9, api.recognise(imu=imu + np.eye(7)[0] * 1.8e9)),
        (-7, api.recognise(imu=imu[:, 1:], rate=50, start_s=-7)),
        (0, api.recognise(imu=imu.astype(np.float32))),
        (
            0,
            api.recognise(
                imu=(imu[:, 1:] * np.repeat([1000, 1], 3)).round().astype(np.int16), rate=50, accel_unit="mg"
            ),
        ),
    ]:
        assert said(others) == said(events)
        assert np.allclose(np.subtract(bows(others), start_s), bows(events), atol=0.021)


def test_a_lost_sensor_ends_in_rest_and_may_return(imu):
    recogniser = api.Recogniser(rate=50)
    assert recogniser.advance(1) == []
    assert said(recogniser.push(imu=imu[:200, 1:]))[-1] == "detache"
    (rest,) = [event for event in recogniser.advance(60) if event.address == "/violin/articulation"]
    assert rest.args[0] == "rest" and rest.time_s < 4.8
    again = recogniser.push(imu=imu[200:390, 1:])
    assert said(again)[-1] == "detache" and min(bows(again)) >= 60


def with_nan(imu):
    imu[17, 3] = np.nan
    return imu


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (with_nan, "there is NaN. Drop"),
        (lambda x: x * [1, 1, 1, 1, 0, 0, 0], "gyro is dead"),
        (lambda x: x * [1, G, G, G, 1, 1, 1], 'accel_unit="m/s2"'),
        (lambda x: x * [1, 1000, 1000, 1000, 1, 1, 1], "more than a sensor can read"),
        (lambda x: x * [1, 1, 1, 1, *[np.radians(1)] * 3], 'gyro_unit="rad/s"'),
        (lambda x: x * [1000, 1, 1, 1, 1, 1, 1], "divide milliseconds"),
        (lambda x: np.vstack([x[:99], x]), "runs backwards"),
        (lambda x: (x + np.eye(7)[0] * 1.8e9).astype(np.float32), "float64"),
        (lambda x: x[:, 1:], "needs a rate"),
        (lambda x: x.astype(str), "not numbers"),
    ],
)
def test_bad_readings_are_refused_with_the_remedy(imu, spoil, words, streamed):
    recogniser = api.Recogniser()
    with pytest.raises(api.DownbowError, match=words):
        [recogniser.push(imu=row) for row in spoil(imu)] if streamed else api.recognise(imu=spoil(imu))


def test_a_refused_block_can_be_mended_and_a_gyro_that_dies_later_stops_nothing(imu, caplog):
    recogniser = api.Recogniser()
    with pytest.raises(api.DownbowError):
        recogniser.push(imu=imu[:400] * [1000, 1, 1, 1, 1, 1, 1])
    assert recogniser.push(imu=imu[:400]) == api.recognise(imu=imu[:400])
    assert recogniser.push(imu=imu[400:] * [1, 1, 1, 1, 0, 0, 0])
    assert "gyro is dead" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "nothing to recognise"),
        ({"session": np.ones((9, 7))}, "imu=readings"),
        ({"imu": np.ones((7, 500))}, "pass imu.T"),
        ({"imu": np.ones((9, 7)), "instrument": "violn"}, "Did you mean 'violin'"),
        ({"imu": np.ones((9, 7)), "instrument": "Piano"}, "and not imu"),
        ({"audio": np.zeros(999)}, "needs its rate"),
        ({"audio": np.zeros(999), "rate": 44.1}, "needs its rate"),
        ({"audio": np.zeros((2, 999)), "rate": 8000}, "pass audio.T"),
        ({"audio": [0, np.nan], "rate": 8000}, "row 1: there is NaN"),
        ({"audio": [0.0, 9000.0], "rate": 8000}, "full scale"),
        ({"audio": np.array([0, 9000], np.int32), "rate": 8000}, "Make it int16"),
        ({"depth": np.ones((3, 99, 99))}, "needs its times"),
        ({"depth": (0, np.full((99, 99), 2.5))}, "millimetres"),
        ({"camera": (0, np.ones((33, 3)), np.ones((21, 3)))}, "pose has the shape"),
    ],
)
def test_bad_arguments_are_refused_with_the_remedy(arguments, words):
    with pytest.raises(api.DownbowError, match=words):
        api.recognise(**arguments)


def test_sound_of_any_type_rate_and_wiring_is_heard_alike(pianist):
    pcm = pianist.pcm
    events = api.recognise(audio=pcm, rate=16000)
    assert pianist.script[0].activity in said(events)
    for same in (pcm / 32768, pcm.astype(np.int32) << 16, pcm.tolist(), np.column_stack([0 * pcm, pcm])):
        assert api.recognise(audio=same, rate=16000) == events
    for rate in (22050, 48000):
        sound = soxr.resample(pcm / 32768, 16000, rate)
        assert said(api.recognise(audio=np.column_stack([sound, -sound]), rate=rate))[-1] == said(events)[-1]


@given(
    st.sampled_from([4000, 11025, 16000, 44100, 44101.5, 48000, 192000, 384000]),
    st.integers(1, 3),
    st.sets(st.integers(1, 8999), max_size=12),
)
def test_sound_goes_on_at_once_and_is_the_same_however_it_is_cut(rate, channels, cuts):
    sound = np.random.default_rng(0).normal(0, 0.1, (9000, channels)).astype(np.float32)
    blocks, pieces = AudioBlocks(rate, channels), []
    for first, last in pairwise([0, *sorted(cuts), 9000]):
        pieces += list(blocks.push(sound[first:last]))
        assert len(pieces) == last * 100 // rate
    assert np.array_equal(pieces, AudioBlocks(rate, channels).push(sound))


@pytest.mark.parametrize("rate", [44100, 48000, 96000])
def test_resampling_keeps_what_the_core_hears_and_folds_nothing_into_it(rate):
    def gain_db(hz):
        tone = 0.5 * np.sin(2 * np.pi * hz * np.arange(rate, dtype=float) / rate)[:, None]
        pcm = AudioBlocks(rate, 1).push(tone.astype(np.float32))[50:]
        return 20 * np.log10(pcm.std() / 32768 / tone.std() + 1e-9)

    assert max(abs(gain_db(hz)) for hz in (100, 3000, 7000)) < 0.3
    assert max(gain_db(hz) for hz in (8600, 12000, 20000)) < -60


def test_pictures_are_recognised_whole_or_frame_by_frame(folder):
    duo = api.load(folder / "duo.mcap")
    depth, camera = duo.depth(), duo.camera()
    events, recogniser = api.recognise(depth=depth), api.Recogniser()
    assert len(said(events)) > 1
    assert events == [x for t, frame in zip(*depth, strict=True) for x in recogniser.push(depth=(t, frame * 1.0))]
    both = api.recognise(camera=camera, audio=duo.audio(), rate=duo.audio_rate)
    assert any(event.address.startswith("/piano/angle/") for event in both) and len(set(said(both))) > 2


def test_an_armband_beside_sound_is_a_violin(imu, pianist):
    events = api.recognise(imu=imu[:150], audio=pianist.pcm, rate=16000)
    assert bows(events) and all(event.address.startswith("/violin/") for event in events)


@pytest.mark.parametrize("instrument", INSTRUMENTS)
def test_every_instrument_sends_under_its_own_name(instrument, imu, pianist):
    streams = {"imu": imu[:50], "audio": pianist.pcm[:16000]}
    own = {name: values for name, values in streams.items() if name in INSTRUMENTS[instrument].sensors}
    events = api.recognise(**own, rate=16000, instrument=instrument)
    assert {event.address.split("/")[1] for event in events} == {instrument}


def test_a_stream_of_pictures_on_a_wrong_or_lagging_clock_is_reported(imu, caplog):
    frame, recogniser = np.full((106, 128), 2000), api.Recogniser()
    with pytest.raises(api.DownbowError, match="divide milliseconds"):
        [recogniser.push(depth=(33 * n, frame)) for n in range(10)]
    recogniser = api.Recogniser()
    recogniser.push(imu=imu[:100])
    recogniser.push(depth=(imu[0, 0], frame))
    assert "depth is 2.0 s behind another sensor" in caplog.text
