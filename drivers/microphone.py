"""A microphone, through either binding of PortAudio.

PortAudio's timestamps have no fixed epoch and are zero on some systems, so they are not used. Samples are counted, and
the count is fitted to this computer's clock.
"""

import json
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field

from ..streams.errors import DownbowError, import_extra
from .driver import POLL_S, Degraded, Driver, Found, Notice, Patience, Readings, Rejected, Sound
from .inbox import Inbox
from .naming import choose, matching

if TYPE_CHECKING:
    from ..streams.samples import Sensor

CALLBACK_S = 0.01
# A stream whose card or sound server has gone raises nothing; its callbacks just stop. PulseAudio may start 2 s late.
FIRST_SOUND_S, STALL_S = 4.0, 1.0
# Five seconds' worth.
MAX_WAITING = 500
# ALSA's sound servers offer 32 or more channels, whatever is behind them.
SOUND_SERVERS = ("default", "sysdefault", "pulse", "pipewire")
MAX_CHANNELS = 32

Deliver = Callable[[bytes, bool], None]
"""Takes interleaved float32, and whether some was lost before it."""


@dataclass(frozen=True)
class AudioInput:
    index: int
    name: str
    channels: int
    rate_hz: int
    usual_api: bool
    default: bool


class MicrophoneDriver(Driver):
    sensors = ("audio",)
    # A callback in the daemon's own process would make the violin wait for the interpreter, and ALSA can hang.
    # `SharedMicrophone` runs the child process.
    isolated = True
    patience = Patience(grace_s=15.0, stall_s=5.0, settling_stall_s=5.0)
    slow_remedy = "Close other programs, or try another USB port."

    name: str = ""
    """The system's default input if left out."""
    channel: int | None = Field(default=None, ge=1, le=256)
    """Counted from 1. If it is left out, `InputMixer` chooses."""
    _block: int | None = None

    def _portaudio(self) -> AbstractContextManager[Any]:
        """PortAudio started afresh, since it lists the devices only as it starts."""
        raise NotImplementedError

    def _inputs(self, portaudio: Any) -> list[AudioInput]:
        raise NotImplementedError

    def _stream(self, portaudio: Any, device: AudioInput, channels: int, deliver: Deliver) -> Any:
        """Something to close."""
        raise NotImplementedError

    def silence_remedy(self) -> str:
        return "Check the microphone's cable, and that no other program has it to itself."

    def with_block(self, samples: int) -> Self:
        driver = self.model_copy()
        driver._block = samples
        return driver

    @property
    def block(self) -> int | None:
        """The length of the blocks that its part's instrument asks for."""
        return self._block

    def readings(self, sensor: "Sensor") -> Readings:
        """Sound for every part that shares the device, as (samples, columns). `SharedMicrophone` picks one column.

        Column 0 is the mix of the inputs, and column n is input n. If `channel` is set, there is just its column.
        """
        import numpy as np

        from ..streams.clock import DeviceClock
        from ..streams.samples import AUDIO_RATE_HZ, SHORT_AUDIO_BLOCK
        from ..streams.sound import Resampler
        from .mixer import InputMixer

        clock, waiting, lost = DeviceClock(), Inbox(), threading.Event()

        def deliver(data: bytes, overflowed: bool) -> None:
            if not waiting.put((data, time.perf_counter()), limit=MAX_WAITING) or overflowed:
                lost.set()

        with self._portaudio() as portaudio:
            device = self._choose(self._inputs(portaudio))
            channels = self.channel or min(device.channels, 2 if device.name in SOUND_SERVERS else MAX_CHANNELS)
            if device.name in SOUND_SERVERS:  # It maps inputs to speakers' places in pairs, and an odd one gets none.
                channels = min(channels + channels % 2, device.channels)
            columns = 1 if self.channel else 1 + channels
            mixer, resampler = InputMixer(channels), Resampler(device.rate_hz, columns)
            with closing(self._stream(portaudio, device, channels, deliver)):
                yield Notice(f"{device.name}, {device.rate_hz} Hz")
                pcm, heard_s, sent = np.empty((0, columns), np.int16), 0.0, 0
                deadline_s = time.perf_counter() + FIRST_SOUND_S
                while (item := waiting.get(POLL_S)) or time.perf_counter() < deadline_s:
                    if lost.is_set():
                        lost.clear()
                        yield Rejected("overflow", "some sound was lost; close other programs")
                    if item is None:
                        yield None
                        continue
                    deadline_s = time.perf_counter() + STALL_S
                    frames = np.frombuffer(item[0], np.float32).reshape(-1, channels)
                    heard_s += len(frames) / device.rate_hz
                    first_sample_s = clock.stamp(heard_s, item[1]) - heard_s
                    if self.channel:
                        frames = frames[:, [self.channel - 1]]
                    else:
                        frames = np.column_stack([mixer.mono(frames, device.rate_hz), frames])
                    pcm = np.vstack([pcm, resampler.convert(frames)])
                    while len(pcm) >= SHORT_AUDIO_BLOCK:
                        block, pcm = np.split(pcm, [SHORT_AUDIO_BLOCK])
                        sent += SHORT_AUDIO_BLOCK
                        if sent % AUDIO_RATE_HZ == 0 and not self.channel and (trouble := mixer.trouble()):
                            yield Degraded("channel", trouble)
                        yield Sound(block, first_sample_s + sent / AUDIO_RATE_HZ)
        raise DownbowError(f"{device.name} has stopped sending. {self.silence_remedy()}")

    def _choose(self, inputs: list[AudioInput]) -> AudioInput:
        # Windows lists each device under several interfaces, and the usual one shortens its name.
        usual = [each for each in inputs if each.usual_api]
        if not self.name:
            inputs = [each for each in inputs if each.default] or inputs
        elif matching(self.name, [each.name for each in usual]):
            inputs = usual
        inputs = list({(each.name, each.usual_api and each.index): each for each in inputs}.values())
        device = inputs[choose(self.name, [each.name for each in inputs], "microphone")]
        if self.channel and self.channel > device.channels:
            raise DownbowError(
                f"{device.name} has no channel {self.channel}. Set `channel` to {device.channels} or less."
            )
        return device


def _refused(device: AudioInput, error: Exception) -> DownbowError:
    return DownbowError(
        f"{device.name} cannot be opened ({error}). Close other programs that use it, "
        "and give it the same `name` in every part that shares it."
    )


def import_sounddevice() -> Any:
    try:
        return import_extra("sounddevice", "audio")
    except OSError as error:
        raise DownbowError(f"{error}. Install it; on Debian and Ubuntu: sudo apt install libportaudio2") from error


class SoundDevice(MicrophoneDriver):
    driver: Literal["sounddevice"] = "sounddevice"

    @contextmanager
    def _portaudio(self) -> Iterator[Any]:
        sounddevice = import_sounddevice()
        # It has no public way to do this.
        if sounddevice._initialized:
            sounddevice._terminate()
        sounddevice._initialize()
        yield sounddevice

    def _inputs(self, portaudio: Any) -> list[AudioInput]:
        return [
            AudioInput(
                each["index"],
                each["name"],
                each["max_input_channels"],
                round(each["default_samplerate"]),
                each["hostapi"] == portaudio.default.hostapi,
                each["index"] == portaudio.default.device[0],
            )
            for each in portaudio.query_devices()
            if each["max_input_channels"]
        ]

    def _stream(self, portaudio: Any, device: AudioInput, channels: int, deliver: Deliver) -> Any:
        try:
            stream = portaudio.RawInputStream(
                samplerate=device.rate_hz,
                blocksize=round(CALLBACK_S * device.rate_hz),
                device=device.index,
                channels=channels,
                dtype="float32",
                callback=lambda data, _count, _times, status: deliver(bytes(data), status.input_overflow),
            )
            stream.start()
        except portaudio.PortAudioError as error:
            raise _refused(device, error) from error
        return stream

    @classmethod
    def find(cls, search: bool) -> list[Found] | None:
        driver = cls()
        with driver._portaudio() as portaudio:
            inputs = [each for each in driver._inputs(portaudio) if each.usual_api]
        found = []
        for each in inputs:
            # ALSA ends a name with the card's number, which is just what changes.
            lasting = re.sub(r" \(hw:\d+,\d+\)$", "", each.name)
            name = lasting if len(matching(lasting, [other.name for other in inputs])) == 1 else each.name
            table = f'audio = {{ driver = "sounddevice", name = {json.dumps(name, ensure_ascii=False)} }}'
            default = ", the default" if each.default else ""
            found.append(Found(f"{each.name}, {each.channels} channels{default}", table))
        return found


class PyAudio(MicrophoneDriver):
    driver: Literal["pyaudio"] = "pyaudio"

    @contextmanager
    def _portaudio(self) -> Iterator[Any]:
        portaudio = import_extra("pyaudio", "pyaudio").PyAudio()
        try:
            yield portaudio
        finally:
            portaudio.terminate()

    def _inputs(self, portaudio: Any) -> list[AudioInput]:
        api = portaudio.get_default_host_api_info()
        return [
            AudioInput(
                each["index"],
                each["name"],
                each["maxInputChannels"],
                round(each["defaultSampleRate"]),
                each["hostApi"] == api["index"],
                each["index"] == api["defaultInputDevice"],
            )
            for each in map(portaudio.get_device_info_by_index, range(portaudio.get_device_count()))
            if each["maxInputChannels"]
        ]

    def _stream(self, portaudio: Any, device: AudioInput, channels: int, deliver: Deliver) -> Any:
        pyaudio = import_extra("pyaudio", "pyaudio")

        def callback(data: bytes, _count: int, _times: Any, status: int) -> tuple[None, int]:
            deliver(data, bool(status & pyaudio.paInputOverflow))
            return None, pyaudio.paContinue

        try:
            return portaudio.open(
                rate=device.rate_hz,
                channels=channels,
                format=pyaudio.paFloat32,
                input=True,
                input_device_index=device.index,
                frames_per_buffer=round(CALLBACK_S * device.rate_hz),
                stream_callback=callback,
            )
        except OSError as error:
            raise _refused(device, error) from error
