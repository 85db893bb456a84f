"""Plays a session's sound through PortAudio. The sound follows the playhead, and never moves it."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing

import numpy as np

from ..drivers.microphone import import_sounddevice
from ..drivers.naming import matching
from ..streams.errors import DownbowError
from .playhead import Playhead
from .tracks import Stereo, Track, stereo

SLOWEST, FASTEST = 0.25, 4.0
_BLOCK_S = 0.02
# Long enough that the sound has no gaps while the core works, and short enough that a pause seems immediate.
_LATENCY_S = 0.12
# The sound jumps back into step when it has been this far out for this many blocks, or at once if the playhead jumps.
_OUT_OF_STEP_S, _OUT_OF_STEP_BLOCKS = 0.04, 10


class AudioPlayback:
    def __init__(self, track: Track, device: str, playhead: Callable[[], Playhead]) -> None:
        self.track, self.muted, self.failure = track, False, ""
        self._playhead, self._closed = playhead, False
        self._portaudio = portaudio = import_sounddevice()
        outputs = [each for each in portaudio.query_devices() if each["max_output_channels"]]
        names = [each["name"] for each in outputs]
        if device and not matching(device, names):
            known = ", ".join(map(repr, names)) or "none is attached"
            raise DownbowError(f"No sound output is named {device!r}. Give --speaker one of these: {known}.")
        try:
            chosen = outputs[matching(device, names)[0]] if device else portaudio.query_devices(kind="output")
            self._rate_hz, channels = round(chosen["default_samplerate"]), min(chosen["max_output_channels"], 2)
            next(stereo(track, 0.0, 1.0, self._rate_hz))  # A file that cannot be read is reported now.
            self._stream = portaudio.OutputStream(
                self._rate_hz, device=chosen["index"], channels=channels, dtype="float32", latency=_LATENCY_S
            )
        except portaudio.PortAudioError as error:
            raise DownbowError(f"No sound output can be opened ({error}). Plug one in, or give --mute.") from error
        self.lead_s: float = self._stream.latency + 2 * _BLOCK_S
        self._thread = threading.Thread(target=self._run, name="speaker", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed = True
        self._thread.join(1.0)

    def _run(self) -> None:
        try:
            with closing(self._stream) as stream:
                stream.start()
                for block in self._blocks():
                    mixed = block if stream.channels == 2 else block.mean(axis=1, keepdims=True)
                    stream.write(np.ascontiguousarray(mixed))
        except (DownbowError, self._portaudio.PortAudioError) as error:
            self.failure = f"The sound has stopped: {error}"

    def _blocks(self) -> Iterator[Stereo]:
        silence = np.zeros((round(_BLOCK_S * self._rate_hz), 2), np.float32)
        pieces, spare, at_s, misses, before = None, silence[:0], 0.0, 0, Playhead()
        while not self._closed:
            head, heard_s = self._playhead(), self._heard_s()
            place_s = head.place_s(heard_s)
            sounds = head.since_s is not None and heard_s >= head.since_s and place_s < head.stop_s
            if self.muted or not (sounds and SLOWEST <= head.speed <= FASTEST):
                pieces = None
                yield silence
                continue
            misses = misses + 1 if abs(place_s - at_s) > _OUT_OF_STEP_S * head.speed else 0
            if pieces is None or head.speed != before.speed or misses > (_OUT_OF_STEP_BLOCKS if head == before else 0):
                pieces, spare = stereo(self.track, place_s, head.speed, self._rate_hz), silence[:0]
                at_s, misses = place_s, 0
            while len(spare) < len(silence):
                spare = np.concatenate([spare, next(pieces)])
            block, spare = spare[: len(silence)], spare[len(silence) :]
            at_s, before = at_s + head.speed * len(block) / self._rate_hz, head
            yield block

    def _heard_s(self) -> float:
        """When the next block will be heard."""
        queued_s = self._stream.latency - self._stream.write_available / self._rate_hz
        return time.perf_counter() + max(queued_s, 0.0)
