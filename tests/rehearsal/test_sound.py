import os
import subprocess
import time
from contextlib import closing

import av
import numpy as np
import pytest
from media_kit import SoundServer, write_wav
from rehearsal_kit import replaying, write_concert
from stage_kit import Background, Receiver

from downbow.rehearsal.tracks import find_track, stereo
from downbow.streams.samples import AudioBlock
from downbow.streams.session import open_session
from downbow.streams.session.codec import Header, PartInfo
from downbow.streams.session.writer import write_session

RATE_HZ = 16000


def glissando(rate_hz, seconds=30):
    """Its pitch says where it is: 500 Hz, and 200 more each second."""
    time_s = np.arange(seconds * rate_hz) / rate_hz
    return 0.4 * np.sin(2 * np.pi * (500 * time_s + 100 * time_s**2))


def place_s(pcm):
    return (np.abs(np.fft.rfft(pcm * np.hanning(len(pcm)), RATE_HZ)).argmax() - 500) / 200


def heard(track, start_s, speed=1.0, seconds=2.0):
    pieces, pcm = stereo(track, start_s, speed, RATE_HZ), np.empty(0)
    while len(pcm) < seconds * RATE_HZ:
        pcm = np.append(pcm, next(pieces)[:, 0])
    return pcm[: round(seconds * RATE_HZ)]


@pytest.mark.parametrize(("suffix", "codec"), [(".wav", None), (".flac", "flac"), (".m4a", "aac"), (".MP3", "mp3")])
def test_a_file_beside_the_session_plays_from_any_place_at_any_speed_and_its_own_pitch(tmp_path, suffix, codec):
    session, file = open_session(write_concert(tmp_path / "a.mcap")), tmp_path / f"a{suffix}"
    if codec:
        with av.open(str(file), "w") as media:
            stream = media.add_stream(codec, 44100, layout="mono")
            frame = av.AudioFrame.from_ndarray(glissando(44100, 16)[None].astype(np.float32), "fltp", "mono")
            frame.sample_rate, frame.pts = 44100, 0
            media.mux([*stream.encode(frame), *stream.encode()])
    else:
        write_wav(file, glissando(44100, 16), rate_hz=44100)
    track = find_track(session, None, 1.5)
    for start_s, speed in ((0, 1), (10.25, 1), (7, 0.25), (3, 4)):
        middle_s = 1.5 + start_s + 1.95 * speed
        assert place_s(heard(track, start_s, speed)[-1600:]) == pytest.approx(
            middle_s, abs=0.02 if speed == 1 else 0.15
        )
    early = heard(find_track(session, file, -1.0), 0)
    assert not early[:15900].any() and early[16100:].any() and not heard(track, 20).any()


def test_a_sessions_own_sound_stays_in_step_across_a_dropout(tmp_path):
    with write_session(tmp_path / "a.mcap", Header({"piano": PartInfo()})) as writer:
        for number, block in enumerate((glissando(RATE_HZ) * 32767).astype(np.int16).reshape(-1, 640), 1):
            if not 510 < number <= 530:
                writer.add(AudioBlock("piano", number * 0.04, number * 0.04 + 0.03, block))
    pcm = heard(find_track(open_session(tmp_path / "a.mcap"), None, 0), 20.01)
    assert place_s(pcm[-1600:]) == pytest.approx(21.96, abs=0.02) and not pcm[8000:16000].any()


class Listener(Background):
    """Notes when each place in the glissando comes out of the sound server."""

    def __init__(self, environment):
        self._environment, self.places = environment, []

    def run(self):
        command = f"parec -d hall.monitor --format=s16le --rate={RATE_HZ} --channels=1 --latency-msec=10"
        with subprocess.Popen(command.split(), stdout=subprocess.PIPE, env=self._environment) as recorder:
            while not self.stopping.is_set() and (data := recorder.stdout.read(1600)):
                if np.abs(pcm := np.frombuffer(data, np.int16)).mean() > 5000:
                    self.places.append((time.perf_counter() - 0.025, place_s(pcm)))
            recorder.kill()


def test_a_loop_is_heard_in_step_with_its_messages(tmp_path, program):
    program("pulseaudio"), program("parec")
    write_wav(tmp_path / "a.wav", glissando(48000))
    with closing(SoundServer(tmp_path)) as hall, Receiver() as rig:
        hall.start()
        environment = os.environ | hall.environment
        options = f"--as-sent --from 12 --to 14 --times 2 --speaker pulse --osc 127.0.0.1:{rig.port}".split()
        with (
            Listener(environment) as listener,
            replaying(write_concert(tmp_path / "a.mcap"), *options, env=environment) as replay,
        ):
            assert replay.wait(120) == 0
    arrivals = zip(rig.times_s, rig.messages, strict=True)
    beats = np.array([(at_s, args[0]) for at_s, (address, args) in arrivals if address == "/downbow/replay/time"])
    beats, (times_s, places_s) = beats[beats[:, 1] > 12.05], np.array(listener.places).T
    nearest = np.abs(times_s[:, None] - beats[:, 0]).argmin(axis=1)
    lag_s = np.median(beats[nearest, 1] + times_s - beats[nearest, 0] - places_s)
    print(f"lag {lag_s:.3f} s, from {places_s.min():.2f} to {places_s.max():.2f} s")
    assert abs(lag_s) < 0.2  # Room for a busy machine.
    assert 11.9 < np.percentile(places_s, 5) < 12.7 and 13.3 < np.percentile(places_s, 95) < 14.1
    assert (np.diff(places_s) < -1).any()
