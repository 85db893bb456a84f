import numpy as np
import pytest
from import_kit import imported, listed, motion, write_log, write_plain
from media_kit import pitch_hz, tone, write_wav
from stage_kit import downbow

from downbow.recognition.model import load_model, save_model
from downbow.streams.errors import DownbowError


def parts_of(sessions):
    return {
        stem: (part, info.instrument, sorted(session.sensors(part)))
        for stem, session in sessions.items()
        for part, info in session.header.parts.items()
    }


def test_a_row_plays_as_its_instrument_or_else_as_its_sensors_say_and_export_keeps_that(tmp_path):
    for name in "abcd":
        write_wav(tmp_path / f"{name}.wav", tone(2))
        write_plain(tmp_path / f"{name}.csv", 2)
    rows = "ada, Cello ,,a.wav\nada,,,b.wav\nada,,c.csv,c.wav\nada,bass,d.csv,d.wav\n"
    sessions = imported(listed(tmp_path, f"performer,Instrument,imu,audio\n{rows}"), tmp_path / "out")
    assert parts_of(sessions) == {
        "a": ("cello", "cello", ["audio"]),
        "b": ("piano", "piano", ["audio"]),
        "c": ("violin", "violin", ["audio", "imu"]),
        "d": ("bass", "bass", ["audio", "imu"]),
    }
    downbow("sessions", "export", tmp_path / "out", "-o", tmp_path / "files")
    assert parts_of(imported(tmp_path / "files/takes.csv", tmp_path / "again")) == parts_of(sessions)


def test_a_quartet_comes_from_the_tracks_of_one_file(tmp_path):
    write_wav(tmp_path / "q.wav", *(tone(1, hz) for hz in (660, 440, 220, 110)))
    rows = "".join(f"p{n},{name},q.wav,{n}\n" for n, name in enumerate(["violin", "violin", "viola", "cello"], 1))
    sessions = imported(listed(tmp_path, f"performer,instrument,audio,track\n{rows}"), tmp_path / "out").values()
    heard = {
        (*x.header.parts, round(pitch_hz(np.concatenate([b.pcm for b in x.entries(["audio"])])))) for x in sessions
    }
    assert heard == {("violin", 660), ("violin", 440), ("viola", 220), ("cello", 110)}


@pytest.mark.parametrize(("logged_from_s", "imu_from_s"), [(1.0, 1.0), (1.7e9, 0.0)])
def test_sound_shares_the_clock_of_a_log_and_starts_with_one_that_has_the_time_of_day(
    tmp_path, caplog, logged_from_s, imu_from_s
):
    time_s = np.arange(200) / 50
    write_log(tmp_path / "a.csv", "t,ax,ay,az,gx,gy,gz", logged_from_s + time_s, motion(time_s))
    write_wav(tmp_path / "a.wav", tone(4))
    session = imported(listed(tmp_path, "performer,imu,audio\nada,a.csv,a.wav\n"), tmp_path / "out")["a"]
    firsts_s = [next(iter(session.entries([sensor]))).time_s for sensor in ("imu", "audio")]
    assert firsts_s == pytest.approx([imu_from_s, 0.01], abs=1e-4)
    assert ("taken as the start of the sound" in caplog.text) == (imu_from_s == 0)


@pytest.mark.parametrize(
    ("instrument", "message"), [("chello", r"line 2: .*Did you mean 'cello'"), ("piano", "a piano takes no 'imu'")]
)
def test_an_unknown_instrument_or_a_file_that_it_cannot_take_is_refused(tmp_path, instrument, message):
    write_plain(tmp_path / "a.csv")
    with pytest.raises(DownbowError, match=message):
        imported(listed(tmp_path, f"performer,instrument,imu\nada,{instrument},a.csv\n"), tmp_path / "out")


def test_a_violins_model_plays_a_cellos_session_and_not_a_pianos(tmp_path):
    write_plain(tmp_path / "a.csv"), write_wav(tmp_path / "b.wav", tone(1))
    imported(listed(tmp_path, "performer,instrument,imu,audio\nada,cello,a.csv,\nada,,,b.wav\n"), tmp_path / "out")
    save_model(load_model(None).narrowed(["gyro"]), model := tmp_path / "mine")
    downbow("report", tmp_path / "out/a.mcap", "--model", model)
    assert "recognised afterwards with mine" in (tmp_path / "out/a.html").read_text()
    assert " cello  " in downbow("replay", tmp_path / "out/a.mcap", "--model", model)
    with pytest.raises(DownbowError, match="is for the violin"):
        downbow("replay", tmp_path / "out/b.mcap", "--model", model)
