import errno
import io
import json
import zlib
from pathlib import Path

import numpy as np
import pytest
import zstandard
from mcap import records
from session_faults import FAULTS, KINDS, outcome, samples, sessions, spoiled, stop_recording, write
from typer.testing import CliRunner

from downbow.cli.main import app
from downbow.streams.errors import DownbowError
from downbow.streams.samples import ImuSample
from downbow.streams.session import open_session, read_takes
from downbow.streams.session.codec import encode
from downbow.streams.session.records import MAGIC, encoded, read_at

RELEASED = Path(__file__).parents[2] / "released/sessions"


@pytest.fixture
def rng():
    return np.random.default_rng(11)


@pytest.mark.parametrize("kind", KINDS)
def test_a_fault_in_any_sector_costs_seconds_and_never_the_labels(kind, rng, tmp_path):
    sound = open_session(write(tmp_path / "a.mcap", kind, 8, rng))
    data = sound.path.read_bytes()
    for sector in range(-(-len(data) // 4096)):
        result = outcome(sound, spoiled(data, FAULTS[(sector + KINDS.index(kind)) % 3], rng, sector), tmp_path)
        assert result.lost_s <= 3.1 and result.description_kept, sector
        assert not (result.wrong_samples or result.silent or result.shrunk), sector


@pytest.mark.parametrize("kind", KINDS)
def test_a_cut_keeps_all_that_is_before_it(kind, rng, tmp_path):
    sound = open_session(write(path := tmp_path / "a.mcap", kind, 8, rng))
    data, times_s = path.read_bytes(), list(samples(sound).values())
    for chunk in sound.index.chunks[2::2]:
        path.write_bytes(data[: chunk.offset + 200])
        found = open_session(path, salvage=True)
        assert list(samples(found).values()) == [time_s for time_s in times_s if time_s < chunk.start_s]
        assert found.labels == sound.labels


def test_bytes_that_are_missing_from_the_middle_or_a_long_stretch_from_the_start(rng, tmp_path):
    sound = open_session(write(tmp_path / "a.mcap", "closed", 30, rng))
    data = sound.path.read_bytes()
    # This recording takes 8 KB a second.
    for changed, most_s in ((data[:50_000] + data[51_000:], 1.6), (bytes(40_000) + data[40_000:], 5.6)):
        result = outcome(sound, changed, tmp_path)
        assert result.lost_s < most_s and result.description_kept and not result.silent


@pytest.mark.parametrize("text", [b"MCAP0", b"downbow ", b"downbow/Imu", b"/violin/imu"])
def test_inspect_finds_damage_to_the_header_schemas_and_channels(text, rng, tmp_path):
    data = write(path := tmp_path / "a.mcap", "crashed", 4, rng).read_bytes()
    expected = samples(open_session(path))
    path.write_bytes(data.replace(text, text[:-1] + b"x", 1))
    assert samples(open_session(path)) == expected
    with pytest.raises(DownbowError, match="is damaged"):
        sessions("inspect", path)


def test_a_hold_that_ends_in_a_lost_stretch_still_ends(rng, tmp_path):
    sound = open_session(write(path := tmp_path / "a.mcap", "crashed", 8, rng))
    controls, data = list(sound.entries(["controls"])), bytearray(path.read_bytes())
    chunk = next(chunk for chunk in sound.index.chunks if chunk.end_s > controls[1].time_s)
    data[chunk.offset - 1000 : chunk.offset + 1000] = bytes(2000)
    path.write_bytes(data)
    assert list(open_session(path).entries(["controls"])) == open_session(path).controls == controls


def test_every_command_says_what_it_leaves_out(rng, tmp_path, caplog):
    data = bytearray(write(path := tmp_path / "a.mcap", "closed", 8, rng).read_bytes())
    data[open_session(path).index.chunks[6].offset + 100] ^= 1
    path.write_bytes(data)

    def inspect():
        with pytest.raises(DownbowError, match=r"damaged.*repair"):
            sessions("inspect", path)

    for read in (
        lambda: list(read_takes(path)[0].inputs()),
        lambda: list(open_session(path).events()),
        lambda: sessions("export", path, "-o", tmp_path / "plain"),
        lambda: sessions("trim", path, "--start", "1", "-o", tmp_path / "cut.mcap"),
        lambda: sessions("repair", path, "-o", tmp_path / "mended.mcap"),
        inspect,
    ):
        caplog.clear()
        read()
        assert caplog.messages == [f"{path} is damaged. What cannot be read from 3.0 to 3.5 s is left out."]
    assert len((tmp_path / "plain/a.csv").read_text().splitlines()) == 1 + 375


def test_a_replay_and_a_report_say_what_they_leave_out(rng, tmp_path, caplog):
    data = bytearray(write(path := tmp_path / "a.mcap", "imported", 6, rng).read_bytes())
    data[open_session(path).index.chunks[2].offset + 100] ^= 1
    path.write_bytes(data)
    for command in (["replay", "--speed", "max", "--events", str(tmp_path)], ["report"]):
        caplog.clear()
        assert CliRunner().invoke(app, [*command, str(path)], catch_exceptions=False).exit_code == 0
        assert "from 2.0 to 3.0 s is left out" in caplog.text
    assert "from 2.0 to 3.0 s is left out" in (tmp_path / "a.html").read_text(encoding="utf-8")
    assert json.loads((tmp_path / "a.jsonl").read_text().splitlines()[-1])["t"] > 5.5


def test_a_sector_that_the_disk_cannot_read_is_zeros():
    class Failing(io.BytesIO):
        def read(self, size):
            if self.tell() < 8192 and self.tell() + size > 4096:
                raise OSError(errno.EIO, "Input/output error")
            return super().read(size)

    assert read_at(Failing(b"x" * 20_000), 100, 30_000) == b"x" * 3996 + bytes(4096) + b"x" * 11_808


@pytest.mark.parametrize("name", ["closed", "crashed"])
def test_recordings_from_the_first_release_lose_seconds_too(name, rng, tmp_path):
    sound = open_session(RELEASED / f"{name}.mcap")
    data = sound.path.read_bytes()
    count = -(-len(data) // 4096)
    for number, sector in enumerate([0, 0, *rng.integers(1, count - 1, 2), count - 1]):
        result = outcome(sound, spoiled(data, FAULTS[number % 2], rng, sector), tmp_path)
        assert result.lost_s <= 2 and not (result.wrong_samples or result.silent or result.shrunk), sector


def test_a_flipped_length_in_an_old_crashed_recording_loses_nothing_and_stops_an_edit(tmp_path):
    sound = open_session(RELEASED / "crashed.mcap")
    for byte in (1, 3, 8):
        data = bytearray(sound.path.read_bytes())
        data[sound.index.chunks[2].offset + byte] ^= 0x10
        (path := tmp_path / "a.mcap").write_bytes(data)
        stop_recording(path)
        with pytest.raises(DownbowError, match="left as it is"):
            sessions("label", path, "--performer", "bo")
        assert path.read_bytes() == data
        assert samples(open_session(path)) == samples(sound)


def test_an_old_import_in_one_chunk_keeps_what_is_before_the_damage(rng, tmp_path):
    played = [ImuSample("violin", n / 50, n / 50, tuple(rng.normal(size=3)), (0.0, 1.0, 2.0)) for n in range(9000)]
    stamps_ns = [round(sample.time_s * 1e9) for sample in played]
    plain = encoded(*(records.Message(1, ns, encode(x)[1], ns, 0) for ns, x in zip(stamps_ns, played, strict=True)))
    data = MAGIC + encoded(
        records.Header("", "downbow"),
        records.Metadata("downbow.session", {"json": json.dumps({"format": 1, "parts": {"violin": {}}})}),
        records.Channel(1, "/violin/imu", "downbow.imu", {}, 0),
        records.Chunk("zstd", zstandard.compress(plain, 1), stamps_ns[-1], 0, zlib.crc32(plain), len(plain)),
    )
    for changed in (*(spoiled(data, fault, rng, sector=60) for fault in ("zeros", "garbage")), data[: 60 * 4096]):
        (path := tmp_path / "a.mcap").write_bytes(changed)
        found = list(open_session(path, salvage=True).inputs())
        assert len(found) > 4000 and found == played[: len(found)]
