import sys
import tempfile
import threading
import time
from contextlib import closing
from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from media_kit import SoundServer, pitch_hz, tone, write_wav
from sensor_bench import Running, eventually

from downbow.daemon.config.show import PartConfig
from downbow.drivers.driver import Degraded, Notice, Sound
from downbow.drivers.microphone import PyAudio, SoundDevice
from downbow.drivers.shared_microphone import one_column
from downbow.streams.errors import DownbowError
from downbow.streams.sound import level_db


@pytest.fixture
def hall(program, monkeypatch):
    program("pulseaudio"), program("paplay")
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
        server = SoundServer(Path(folder))
        for key, value in server.environment.items():
            monkeypatch.setenv(key, value)
        yield server
        server.close()


@pytest.mark.parametrize("kind", [SoundDevice, PyAudio])
def test_a_tone_in_the_hall_arrives_at_its_pitch_level_and_pace(kind, hall, tmp_path):
    hall.start()
    hall.play(write_wav(tmp_path / "a.wav", tone(60, 880), tone(60, 440)))
    with Running(kind(name="Pulse", channel=2), part="piano") as microphone:
        eventually(lambda: level_db(microphone.take(1)[0].pcm) > -16)
        blocks = microphone.take(25)
    pcm = np.concatenate([block.pcm for block in blocks])
    assert (len(pcm), pitch_hz(pcm)) == (16000, pytest.approx(440, abs=2))
    assert level_db(pcm) == pytest.approx(-15.05, abs=1)
    assert np.median(np.diff([block.time_s for block in blocks])) == pytest.approx(0.04, abs=0.004)
    assert all(block.time_s <= block.arrival_s for block in blocks)


def test_a_sound_server_that_starts_late_or_dies_is_found_and_its_silence_is_alive(hall):
    with Running(SoundDevice(name="pulse"), part="piano") as microphone:
        microphone.becomes("failed")
        for _ in range(2):
            hall.start()
            microphone.becomes("alive")
            assert not any(block.pcm.any() for block in microphone.take(20))
            microphone.becomes("alive")
            hall.close()
            microphone.becomes("failed")


def microphone_processes():
    return [child.pid for child in psutil.Process().children() if child.cmdline()[-1:] == ["audio"]]


def test_two_parts_share_one_interface_and_one_can_be_restarted_without_a_gap_for_the_other(hall, tmp_path):
    hall.start()
    hall.play(write_wav(tmp_path / "a.wav", tone(60, 880), tone(60, 440)))
    with Running(SoundDevice(name="pulse", channel=1).with_block(160)) as violin:
        eventually(lambda: level_db(violin.take(1)[0].pcm) > -16)
        (process,) = microphone_processes()
        for _ in range(2):
            with Running(SoundDevice(name="Pulse", channel=2), part="piano") as piano:
                blocks = piano.take(25)
                assert microphone_processes() == [process]
            assert {len(block.pcm) for block in blocks} == {640}
            assert pitch_hz(np.concatenate([block.pcm for block in blocks])) == pytest.approx(440, abs=2)
        blocks, status = violin.take(50), violin.status()
    assert {len(block.pcm) for block in blocks} == {160}
    assert pitch_hz(np.concatenate([block.pcm for block in blocks])) == pytest.approx(880, abs=4)
    assert (status.state, status.restarts, status.rate_hz) == ("alive", 0, pytest.approx(100, rel=0.1))
    assert microphone_processes() == []


def test_a_sound_server_gives_a_channel_above_its_first_two_and_refuses_one_that_it_lacks(hall, tmp_path):
    hall.start(places := "front-left,front-right,rear-left,rear-right")
    hall.play(write_wav(tmp_path / "a.wav", *(tone(60, hz) for hz in (220, 330, 440, 550))), f"--channel-map={places}")
    with (
        Running(SoundDevice(name="pulse", channel=3)) as third,
        Running(SoundDevice(name="pulse", channel=250)) as none,
    ):
        eventually(lambda: level_db(third.take(1)[0].pcm) > -16)
        assert pitch_hz(np.concatenate([block.pcm for block in third.take(25)])) == pytest.approx(440, abs=2)
        none.becomes("failed", "no channel 250")


def test_a_microphone_gives_the_blocks_that_its_instrument_asks_for():
    part = PartConfig(audio={"driver": "sounddevice"})
    assert part.sensors["audio"].block == 640
    assert part.model_copy(update={"instrument": "violin"}).sensors["audio"].block == 160


class StandInSoundDevice:
    """Lists the cards only as it starts, gives no timestamps, and delivers in bursts of 100 ms."""

    PortAudioError = OSError
    channels, levels = 2, (0, 0)
    default = SimpleNamespace(hostapi=0, device=(0, 0))

    def __init__(self, *cards):
        self.cards, self._initialized = list(cards), 0
        self._initialize()

    def _initialize(self):
        self._listed, self._initialized = list(self.cards), self._initialized + 1

    def _terminate(self):
        self._initialized -= 1

    def query_devices(self):
        same = {"max_input_channels": self.channels, "default_samplerate": 44100.0}
        listed = (card if isinstance(card, tuple) else (card, 0) for card in self._listed)
        return [{"index": index, "name": name, "hostapi": api, **same} for index, (name, api) in enumerate(listed)]

    def RawInputStream(self, device, channels, blocksize, callback, **_):
        self.opened, closed = self._listed[device], threading.Event()

        def run():
            start_s, bursts = time.perf_counter(), 1
            while not closed.wait(max(0, start_s + bursts / 10 - time.perf_counter())):
                bursts += 1
                for _ in range(10):
                    times, status = SimpleNamespace(inputBufferAdcTime=0.0), SimpleNamespace(input_overflow=False)
                    wave = np.sin(2 * np.pi * 4 * np.arange(blocksize) / blocksize)
                    callback(
                        np.outer(wave, self.levels[:channels]).astype(np.float32).tobytes(), blocksize, times, status
                    )

        return SimpleNamespace(start=threading.Thread(target=run, daemon=True).start, close=closed.set)


@pytest.fixture
def cards(monkeypatch):
    library = StandInSoundDevice("Built-in Microphone")
    monkeypatch.setitem(sys.modules, "sounddevice", library)
    return library


def open_once(name, **keys):
    with closing(SoundDevice(name=name, **keys).readings("audio")) as readings:
        assert isinstance(next(readings), Notice)


def test_a_card_that_is_plugged_in_later_is_found(cards):
    with pytest.raises(DownbowError, match=r"No microphone is named 'scarlett'.*'Built-in Microphone'"):
        open_once("scarlett")
    cards.cards.append("Scarlett 2i2 USB: Audio (hw:1,0)")
    open_once("scarlett")
    assert cards.opened == cards.cards[1]


def test_a_replugged_card_is_found_by_its_name_and_never_by_its_old_number(cards):
    cards.cards.append("Scarlett 2i2 (hw:1,0)")
    assert SoundDevice.find(False)[1].table == 'audio = { driver = "sounddevice", name = "Scarlett 2i2" }'
    cards.cards[1] = "Webcam (hw:1,0)"
    with pytest.raises(DownbowError, match="No microphone is named"):
        open_once("Scarlett 2i2")
    cards.cards.append("Scarlett 2i2 (hw:2,0)")
    open_once("Scarlett 2i2")
    assert cards.opened == "Scarlett 2i2 (hw:2,0)"


def test_one_card_under_several_windows_interfaces_is_one_card(cards):
    cards.cards += [
        ("Microphone (Scarlett 2i2 USB Au", 0),
        *(("Microphone (Scarlett 2i2 USB Audio)", n) for n in (1, 2)),
    ]
    for name in ("Scarlett", "Microphone (Scarlett 2i2 USB Audio)"):
        open_once(name)
        assert "Scarlett" in cards.opened[0]


def test_an_unclear_name_or_a_missing_channel_is_refused(cards):
    cards.cards.append("USB Microphone")
    with pytest.raises(DownbowError, match="more than one"):
        open_once("microphone")
    with pytest.raises(DownbowError, match="no channel 3"):
        open_once("USB", channel=3)


def test_bursts_without_timestamps_are_spaced_by_counting_samples(cards):
    with closing(SoundDevice().readings("audio")) as readings:
        sounds = list(islice((reading for reading in one_column(readings, 0, 640) if isinstance(reading, Sound)), 30))
    assert np.median(np.diff([sound.captured_s for sound in sounds[5:]])) == pytest.approx(0.04, abs=0.004)
    assert 0 <= time.perf_counter() - sounds[-1].captured_s < 5


@pytest.mark.parametrize(
    ("levels", "keys", "heard", "trouble"),
    [
        ((0.2, 0.2), {}, 0.2, ""),
        ((0.2, -0.2), {}, 0.2, ""),
        ((0.2, -0.1, 0.1, 0), {}, 0.15, ""),
        ((0, 0, 0.2, 0), {}, 0.2, "input 3 is used"),
        ((0.02, 0.02, 0, 0.4), {}, 0.02, "Input 4 is louder"),
        ((1.0, 0), {}, 0.5, "Input 1 is clipped"),
        ((0.4, 0.4, 0.2, 0.4), {"channel": 3}, 0.2, ""),
    ],
)
def test_several_inputs_neither_cancel_nor_go_unheard_in_silence(cards, levels, keys, heard, trouble):
    cards.channels, cards.levels = len(levels), levels
    with closing(SoundDevice().readings("audio")) as readings:
        found = list(islice(filter(None, one_column(readings, keys.get("channel", 0), 640)), 28))
    sounds = [each for each in found if isinstance(each, Sound)]
    assert level_db(sounds[1].pcm) == pytest.approx(20 * np.log10(heard / 2**0.5), abs=0.2)
    assert [trouble in each.detail for each in found if isinstance(each, Degraded)] == ([True] if trouble else [])
