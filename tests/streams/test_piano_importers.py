import logging
from dataclasses import replace

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from media_kit import NetworkCamera, pictures, pitch_hz, tone, write_video, write_wav
from stage_kit import downbow

from downbow.drivers.landmarks.video import VideoReader
from downbow.simulator import piano
from downbow.streams.errors import DownbowError
from downbow.streams.framing import Framing, Region, parse_region
from downbow.streams.liveness import Liveness
from downbow.streams.samples import AudioBlock, Landmarks
from downbow.streams.session import open_session, read_takes, write_take
from downbow.streams.sound import Resampler, level_db

HAND = np.random.default_rng(0).uniform(0.3, 0.6, (30, 21, 3))


def imported(folder, listing, *options):
    (folder / "takes.csv").write_text(listing)
    downbow("import", folder / "takes.csv", "-o", folder / "out", *options)
    return {path.stem: open_session(path) for path in (folder / "out").iterdir()}


def frames_of(session):
    return list(session.entries(["camera"]))


def pcm_of(session):
    return np.concatenate([block.pcm for block in session.entries(["audio"])])


def test_a_pianist_survives_a_session_file_and_an_export(tmp_path):
    take = piano.perform([piano.Passage("scale", 1.5)]).take()
    write_take(tmp_path / "a.mcap", take)
    (stored,) = read_takes(tmp_path / "a.mcap")
    assert open_session(tmp_path / "a.mcap").header.parts["piano"].instrument == stored.instrument == "piano"
    for before, after in zip(take.inputs(), stored.inputs(), strict=True):
        for name in before.__slots__:
            np.testing.assert_array_equal(getattr(after, name), getattr(before, name))
    downbow("sessions", "export", tmp_path / "a.mcap", "-o", tmp_path / "plain")
    again = imported(tmp_path / "plain", (tmp_path / "plain" / "takes.csv").read_text())["a"]
    first = open_session(tmp_path / "a.mcap")
    np.testing.assert_array_equal(pcm_of(again), pcm_of(first))
    for before, after in zip(frames_of(first), frames_of(again), strict=True):
        np.testing.assert_array_equal(np.append(after.pose, after.hand), np.append(before.pose, before.hand))
        assert (after.time_s, after.side, after.aspect) == (before.time_s, before.side, pytest.approx(before.aspect))


def test_an_empty_stage_and_a_silent_hall_are_alive_until_they_stop():
    nobody = Landmarks("piano", 0, 0, np.full((33, 4), np.nan, "f4"), np.full((21, 3), np.nan, "f4"))
    for sample in (nobody, AudioBlock("piano", 0, 0, np.zeros(640, np.int16))):
        liveness = Liveness()
        for time_s in np.arange(0, 3, 0.04):
            liveness.see(replace(sample, time_s=time_s, arrival_s=time_s))
        assert (liveness.alive(3.0), liveness.alive(3.6)) == (True, False)


def test_hands_play_as_the_piano_with_zeros_taken_for_unseen(tmp_path):
    hand = HAND.copy()
    hand[3], hand[4] = np.nan, 0
    np.savez(tmp_path / "flat.npz", t=100 + np.arange(30) / 30, landmarks=np.asfortranarray(hand))
    session = imported(tmp_path, "performer,label,hand\nada,flat,flat.npz\n")["flat"]
    frames = frames_of(session)
    assert (session.sensors("piano"), session.labels["piano"][0].name, frames[0].time_s) == ({"camera"}, "flat", 0)
    assert [n for n, frame in enumerate(frames) if np.isnan(frame.hand).all()] == [3, 4]
    np.testing.assert_allclose(frames[5].hand, HAND[5], atol=1e-6)


@pytest.mark.parametrize(
    ("landmarks", "message"),
    [
        (HAND * 640, "Divide pixels"),
        (HAND[:, :, :2], "needs .30, 21, 3."),
        (HAND * np.nan, "no hand is seen"),
        (HAND * np.inf, "frame 0: landmarks holds an infinite"),
        (HAND.astype(object), "not numbers"),
    ],
)
def test_hands_that_cannot_be_right_are_refused(tmp_path, landmarks, message):
    np.savez(tmp_path / "a.npz", t=np.arange(30) / 30, landmarks=landmarks)
    with pytest.raises(DownbowError, match=message):
        imported(tmp_path, "performer,hand\nada,a.npz\n")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("rate_hz", "channels"), [(8000, 1), (44100, 2), (96000, 2)])
def test_sound_keeps_its_pitch_level_and_length(tmp_path, rate_hz, channels):
    write_wav(tmp_path / "a.wav", *[tone(1.01, rate_hz=rate_hz)] * channels, rate_hz=rate_hz)
    session = imported(tmp_path, "performer,audio\nada,a.wav\n")["a"]
    pcm = pcm_of(session)
    assert (len(pcm), pitch_hz(pcm), level_db(pcm)) == pytest.approx((16160, 440, -15.05), abs=1)
    assert session.duration_s == pytest.approx(1.01, abs=1e-3)


def test_sound_is_imported_in_the_blocks_that_the_instrument_asks_for(tmp_path):
    write_wav(tmp_path / "a.wav", tone(1.0))
    usual = pcm_of(imported(tmp_path, "performer,audio\nada,a.wav\n")["a"])
    write_wav(tmp_path / "b.wav", tone(1.0))
    session = imported(tmp_path, "performer,instrument,audio\nada,violin,b.wav\n")["b"]
    assert [block.time_s for block in session.entries(["audio"])] == pytest.approx(np.arange(1, 101) / 100)
    np.testing.assert_array_equal(pcm_of(session), usual)


@given(st.lists(st.integers(1, 4799), max_size=8, unique=True))
def test_sound_is_the_same_however_it_is_cut_up(cuts):
    def resampled(pieces):
        resampler = Resampler(48000, 2)
        return np.concatenate([resampler.convert(piece) for piece in pieces])

    sound = np.column_stack([tone(0.1), tone(0.1, 880)]).astype(np.float32)
    np.testing.assert_array_equal(resampled(np.split(sound, sorted(cuts))), resampled([sound]))


@pytest.mark.parametrize("text", ["0.2,0,0.6,1", "0.2 0 0.6 1", "0,2; 0; 0,6; 1", "[0.2, 0, 0.6, 1]"])
def test_a_region_is_read_however_it_is_typed(text):
    assert parse_region(text, "here") == Region(left=0.2, right=0.6)


@pytest.mark.parametrize("text", ["256 0 742 720", "0.6 0 0.2 1", "0,2,0,0,6,1", "left", "nan 0 1 1"])
def test_a_region_that_cannot_be_right_is_refused(text):
    with pytest.raises(DownbowError, match=r"here: .* is not a region"):
        parse_region(text, "here")


def test_a_playlist_fetches_nothing_and_other_files_are_refused(tmp_path):
    with NetworkCamera([]) as server:
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{server.url}.ts\n#EXT-X-ENDLIST\n"
        for name, content in [("a.m3u8", playlist), ("a.mp4", "words"), ("a.wav", "")]:
            (tmp_path / name).write_text(content)
            with pytest.raises(DownbowError, match=f"{name} is truncated, damaged or not a media file"):
                imported(tmp_path, f"performer,audio\nada,{name}\n")
    assert server.requests == []


@pytest.fixture
def solo(shared_data):
    return pictures(shared_data / "piano-video" / "solo.mp4", 250, 10)


@pytest.fixture
def bundles(shared_data):
    return shared_data.parent / "mediapipe"


def test_phone_videos_are_set_upright_and_keep_their_own_times(tmp_path, solo, bundles, caplog):
    even_s, uneven_s = np.arange(10) / 30, [0, 0.03, 0.1, 0.108, 0.2, 0.25, 0.4, 0.43, 0.6, 0.7]
    write_video(tmp_path / "plain.mp4", solo, even_s, tone(0.3), sound_start_s=0.2)
    write_video(tmp_path / "phone.mp4", [np.rot90(picture) for picture in solo], uneven_s, rotation_deg=-90)
    write_video(tmp_path / "other side.mp4", [picture[:, ::-1] for picture in solo], even_s)
    write_video(tmp_path / "empty.mp4", [np.zeros((48, 64, 3), np.uint8)] * 10, even_s, tone(0.3))
    write_wav(tmp_path / "better.wav", tone(0.3, 1000))
    np.savez(tmp_path / "hand.npz", t=even_s[:5], landmarks=HAND[:5])
    listing = (
        "performer,video,audio,hand\na,plain.mp4\na,phone.mp4\na,other side.mp4\na,empty.mp4,better.wav,hand.npz\n"
    )
    with caplog.at_level(logging.WARNING):
        sessions = imported(tmp_path, listing, "--bundles", bundles, "--overlays", tmp_path / "drawn")
    plain, phone, other, empty = (frames_of(sessions[name]) for name in ("plain", "phone", "other side", "empty"))
    assert [frame.time_s for frame in phone] == pytest.approx([t for t in uneven_s if t != 0.108])
    assert (plain[-1].side, phone[-1].side, other[-1].side, phone[-1].aspect) == (
        "left",
        "left",
        "right",
        pytest.approx(4 / 3),
    )
    np.testing.assert_allclose(phone[-1].pose[[11, 13, 15], :2], plain[-1].pose[[11, 13, 15], :2], atol=0.03)
    np.testing.assert_allclose(1 - other[-1].pose[[12, 14, 16], 0], plain[-1].pose[[11, 13, 15], 0], atol=0.04)
    assert np.nanmedian([np.hypot(*(frame.hand[0, :2] - frame.pose[15, :2])) for frame in plain]) < 0.03
    sounding = [block.time_s for block in sessions["plain"].entries(["audio"]) if level_db(block.pcm) > -30]
    assert (sounding[0], pitch_hz(pcm_of(sessions["plain"]))) == (
        pytest.approx(0.23, abs=0.03),
        pytest.approx(440, abs=5),
    )
    assert sessions["phone"].sensors("piano") == {"camera"}
    assert pitch_hz(pcm_of(sessions["empty"])) == pytest.approx(1000, abs=5)
    assert np.isnan(empty[2].pose).all() and np.allclose(empty[2].hand, HAND[2]) and np.isnan(empty[9].hand).all()
    assert "empty.mp4: a person is found in only 0%" in caplog.text
    assert (tmp_path / "drawn" / "phone.png").read_bytes().startswith(b"\x89PNG")


def test_a_region_picks_the_pianist_out_of_a_trio(tmp_path, shared_data, bundles):
    trio = pictures(shared_data / "piano-video" / "trio-left-side.mp4", 0, 15)
    for name in ("all", "pianist"):
        write_video(tmp_path / f"{name}.mp4", trio, np.arange(15) / 30)
    sessions = imported(
        tmp_path, "performer,video,region\na,all.mp4,\na,pianist.mp4,0.2 0.2 0.58 1\n", "--bundles", bundles
    )
    assert frames_of(sessions["all"])[-1].pose[11, 0] > 0.6  # The percussionist.
    last = frames_of(sessions["pianist"])[-1]
    assert last.side == "left"
    np.testing.assert_allclose(last.pose[[11, 13, 15], :2], [(0.48, 0.45), (0.44, 0.7), (0.32, 0.68)], atol=0.05)


def test_a_close_up_gives_the_hand_without_a_body(tmp_path, shared_data, bundles):
    hands = [each[380:620, 230:470] for each in pictures(shared_data / "piano-video" / "trio-left-side.mp4", 30, 10)]
    write_video(tmp_path / "a.mp4", hands, np.arange(10) / 30)
    last = frames_of(imported(tmp_path, "performer,video\na,a.mp4\n", "--bundles", bundles, "--close-up")["a"])[-1]
    assert np.isnan(last.pose).all()
    assert last.hand[:, :2].mean(0) == pytest.approx((0.5, 0.5), abs=0.15)


def test_a_cut_off_video_or_a_crash_in_mediapipe_is_an_error(tmp_path, bundles):
    noise = np.random.default_rng(0).integers(0, 255, (12, 48, 64, 3), np.uint8)
    whole = write_video(tmp_path / "whole.mp4", noise, np.arange(12) / 2)
    (tmp_path / "cut.mp4").write_bytes(whole.read_bytes()[: whole.stat().st_size // 2])
    reader = VideoReader(bundles, None, lambda _: None)
    try:
        with pytest.raises(DownbowError, match=r"cut\.mp4 is truncated"):
            reader(tmp_path / "cut.mp4", Framing())
        next(x for x in psutil.Process().children() if VideoReader.__module__ in x.cmdline()).kill()
        with pytest.raises(DownbowError, match="crashed"):
            reader(whole, Framing())
    finally:
        reader.close()
