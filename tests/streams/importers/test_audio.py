import sys

import av
import numpy as np
import pytest
import soundfile
from import_kit import case, imported, listed
from media_kit import pitch_hz, tone

from downbow.streams.errors import DownbowError
from downbow.streams.importers.audio import read_audio
from downbow.streams.sound import level_db

A, E = tone(1, level=0.5), tone(1, 660, level=0.5)
NONE = np.zeros_like(A)


def write(path, *streams):
    """Each stream is a list of tracks, and only a film can have several."""
    if path.suffix == ".wav":
        soundfile.write(path, np.column_stack(streams[0]), 48000, "FLOAT")
        return path
    with av.open(str(path), "w") as media:
        outputs = [media.add_stream("pcm_f32le", 48000, layout=f"{len(tracks)} channels") for tracks in streams]
        for output, tracks in zip(outputs, streams, strict=True):
            samples = np.column_stack(tracks).astype(np.float32).reshape(1, -1)
            frame = av.AudioFrame.from_ndarray(samples, "flt", output.layout.name)
            frame.sample_rate, frame.pts = 48000, 0
            media.mux([*output.encode(frame), *output.encode()])
    return path


def pcm_of(session):
    return np.concatenate([block.pcm for block in session.entries(["audio"])])


@pytest.mark.parametrize("suffix", [".wav", ".mkv"])
@pytest.mark.parametrize(
    ("tracks", "expected_db"),
    [
        ([A, A], -9),
        ([NONE, NONE, A], -9),
        ([NONE, NONE, NONE, A, NONE, NONE], -9),
        ([*[NONE] * 8, A], -9),
        ([A, -A], -9),
        ([A, -0.8 * A], -10),
        ([A, A, -A, -A], -9),
        ([np.r_[A, A], np.r_[A, -A]], -9),
        ([4 * A, 4 * A], -3.9),
        ([1e-5 * A], -33.5),
    ],
    ids=["stereo", "third", "subwoofer", "ninth", "inverted", "uneven", "four", "inverted later", "over", "faint"],
)
def test_the_sound_of_any_track_arrives_whole(tmp_path, suffix, tracks, expected_db):
    pcm = read_audio(write(tmp_path / f"a{suffix}", tracks)).pcm
    assert len(pcm) == len(tracks[0]) / 3 and np.abs(pcm.astype(int)).max() < 32767
    assert (pitch_hz(pcm), level_db(pcm[-8000:])) == pytest.approx((440, expected_db), abs=0.2)


@pytest.mark.parametrize(
    ("name", "expected_db"),
    [("poly-wav-3ch-track3", -9), ("poly-wav-9ch", -9), ("stereo-out-of-phase", -9), ("float-wav-over-full-scale", -4)],
)
def test_the_shared_files(tmp_path, name, expected_db):
    pcm = pcm_of(imported(case(name) / "takes.csv", tmp_path)[name])
    assert level_db(pcm) == pytest.approx(expected_db, abs=0.2) and np.abs(pcm.astype(int)).max() < 32767


def test_each_player_gets_their_own_track_without_ffmpeg(tmp_path, monkeypatch):
    soundfile.write(tmp_path / "duo.flac", np.column_stack([A, NONE, E]), 48000)
    monkeypatch.setitem(sys.modules, "av", None)
    for _ in range(2):
        sessions = imported(listed(tmp_path, "performer,audio,track\nada,duo.flac,1\nbo,duo.flac,3\n"), tmp_path / "o")
        assert {name: pitch_hz(pcm_of(each)) for name, each in sessions.items()} == {"duo": 440, "duo-track3": 660}


@pytest.mark.parametrize(
    ("track", "message"), [("2", "track 2 is silent.*1, 3"), ("4", "last is track 3"), ("0", "counted from 1")]
)
def test_a_track_without_sound_is_refused(tmp_path, track, message):
    write(tmp_path / "a.wav", [A, NONE, E])
    with pytest.raises(DownbowError, match=message):
        imported(listed(tmp_path, f"performer,audio,track\nada,a.wav,{track}\n"), tmp_path / "out")


def test_tracks_count_on_through_the_streams_of_a_film(tmp_path, caplog):
    film = write(tmp_path / "a.mkv", [NONE, NONE], [A], [E])
    assert (pitch_hz(read_audio(film).pcm), pitch_hz(read_audio(film, 4).pcm)) == (440, 660)
    assert "has sound on tracks 3, 4. Using 3;" in caplog.text


def test_silence_is_said_and_samples_that_are_no_numbers_are_refused(tmp_path, caplog):
    assert not read_audio(write(tmp_path / "a.wav", [NONE, NONE])).pcm.any()
    assert "silent from start to end" in caplog.text
    with pytest.raises(DownbowError, match="not numbers, near 1 s"):
        read_audio(write(tmp_path / "a.wav", [np.r_[A, np.nan]]))


def test_a_wav_that_was_cut_short_is_reported(tmp_path, caplog):
    path = write(tmp_path / "a.wav", [A])
    assert read_audio(path) and not caplog.text
    path.write_bytes(path.read_bytes()[: -4 * 24000])
    assert len(read_audio(path).pcm) == 8000 and "truncated. Importing the 0.5 s" in caplog.text
