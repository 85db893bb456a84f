"""What a live piano costs the violin, and what the camera does when the computer is overloaded.

The violin is that of latency.py: an OSC armband, 512×424 depth, and recording. The piano is solo.mp4 from a loopback
MJPEG server through OpenCV and MediaPipe, and its sound from a private PulseAudio through sounddevice.
Usage: python benchmarks/duo_latency.py [SECONDS FOR EACH RUN]
"""

import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, closing

import numpy as np
from latency import WARM_UP, round_trip_ms
from live_show import Receiver, detache, full_show, ngimu_packet
from media_kit import NetworkCamera, SoundServer, jpeg, pictures, write_wav
from piano_video import SHARED, VIDEOS
from stage_kit import Daemon

from downbow.streams.importers.audio import read_audio
from downbow.streams.session import open_session

DEPTH = 'depth = { driver = "session", path = "depth.mcap", loop = true }'
PIANO = """[parts.piano]
camera = {{ driver = "opencv", url = "{url}", bundles = '{bundles}' }}
audio = {{ driver = "sounddevice", name = "pulse" }}
"""
TRIALS, TRIAL_S = 5, 2.0


def violin_ms(folder, packets, piano, environment):
    with socket.socket(type=socket.SOCK_DGRAM) as rig:
        rig.bind(("127.0.0.1", 0))
        rig.settimeout(60)
        with Daemon(folder, rig.getsockname()[1], DEPTH, f"[record]\n{piano}", **environment) as daemon:
            while not rig.recv(999).startswith(b"/piano/angle" if piano else b"/violin/speed"):
                pass
            start_s = time.perf_counter()
            times_ms = [
                round_trip_ms(rig, data, daemon.imu_port, b"/violin/energy", start_s + count / 50)
                for count, data in enumerate(packets)
            ]
            daemon.stop()
    return times_ms[WARM_UP:], open_session(daemon.recordings()[-1])


def describe(session, sensor):
    times_s = np.array([(each.time_s, each.arrival_s) for each in session.entries([sensor])])
    times_s = times_s[len(times_s) // 20 :]  # The models are still loading.
    p50, p99 = 1000 * np.percentile(np.diff(times_s), [50, 99])
    rate_hz, gap_ms = len(times_s) / np.ptp(times_s[:, 0]), 1000 * np.diff(times_s[:, 0]).max()
    return f"{rate_hz:.1f} a second, longest gap {gap_ms:.0f} ms, age median {p50:.0f} ms, p99 {p99:.0f}"


def lag_ms(rig, source, playing, empty):
    """From the pianist vanishing at the server to the last angle at the rig. No clock of the daemon's is trusted."""
    source.frames = playing
    rig.next("/piano/angle/neck")
    time.sleep(TRIAL_S)
    source.frames, gone_s = empty, time.perf_counter()
    time.sleep(1.0)
    heard = zip(rig.times_s, rig.messages, strict=False)
    return 1000 * (max(at_s for at_s, (address, _) in heard if address == "/piano/angle/neck") - gone_s)


def overloaded(folder, source, piano, environment):
    playing = source.frames
    empty = [jpeg(np.full((480, 640, 3), grey, np.uint8)) for grey in (100, 110)]
    with Receiver() as rig, Daemon(folder, rig.port, DEPTH, f"[record]\n{piano}", **environment) as daemon:
        rig.wait_for("/piano/angle/neck")
        with ExitStack() as hogs:
            for _ in range(2 * os.cpu_count()):
                hog = hogs.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
                hogs.callback(hog.kill)
            lags_ms = [lag_ms(rig, source, playing, empty) for _ in range(TRIALS)]
        daemon.stop()
    print(f"overloaded camera: {describe(open_session(daemon.recordings()[-1]), 'camera')}")
    print(f"  picture to OSC, in {TRIALS} trials in a row: {', '.join(f'{lag:.0f}' for lag in lags_ms)} ms")


def main(seconds):
    sys.setswitchinterval(0.0005)
    packets = [ngimu_packet(sample) for sample in detache(seconds + WARM_UP / 50).imu_samples()]
    frames = [jpeg(picture) for picture in pictures(VIDEOS / "solo.mp4", 150, 300)]
    with full_show() as folder, NetworkCamera(frames) as source, closing(SoundServer(folder)) as hall:
        sound = np.resize(read_audio(VIDEOS / "solo.mp4").pcm / 32768, round(16000 * (seconds + 60)))
        piano = PIANO.format(url=source.url, bundles=SHARED / "mediapipe")
        alone_ms, _ = violin_ms(folder, packets, "", {})
        hall.start()
        hall.play(write_wav(folder / "solo.wav", sound, rate_hz=16000))
        duo_ms, session = violin_ms(folder, packets, piano, hall.environment)
        for name, times_ms in (("violin alone", alone_ms), ("with the piano", duo_ms)):
            p50, p95, p99, most = np.percentile(times_ms, [50, 95, 99, 100])
            print(f"{name:15} median {p50:.2f} ms, p95 {p95:.2f}, p99 {p99:.2f}, most {most:.2f}")
        growth_ms = np.percentile(duo_ms, 99) - np.percentile(alone_ms, 99)
        print(f"p99 grows by {growth_ms:.2f} ms over {len(duo_ms)} packets (target: at most 3)")
        print(f"camera: {describe(session, 'camera')}\naudio: {describe(session, 'audio')}")
        overloaded(folder, source, piano, hall.environment)


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 35.0)
