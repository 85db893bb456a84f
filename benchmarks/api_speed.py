"""How long `downbow.api` takes on simulated input of several lengths: api_speed.py [SECONDS ...]. Processor time."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soxr

from downbow import api
from downbow.simulator import perform, piano, random_programme
from downbow.streams.session import write_take

ROUND_S, RATE_HZ = 30, 48_000


def timed(what, seconds, work, *arguments, **named):
    start_s = time.process_time()
    result = work(*arguments, **named)
    used_s = time.process_time() - start_s
    print(f"{what:42} {seconds:5} s: {used_s:7.3f} s, {seconds / used_s:6.0f}× real time", flush=True)
    return result


def streamed(sensor, pieces):
    recogniser = api.Recogniser(rate=RATE_HZ)
    return sum(len(recogniser.push(**{sensor: piece})) for piece in pieces)


for code in ("api", "api.load", "api.Recogniser(instrument='violin')"):
    script = f"import time; t = time.process_time(); from downbow import api; {code}; print(time.process_time() - t)"
    print(f"first use of {code}: {float(subprocess.check_output([sys.executable, '-c', script])):.3f} s")

band = perform(random_programme(0, ROUND_S)).imu
readings = np.column_stack([band.accel_g, band.gyro_dps])
sound = soxr.resample(piano.perform(piano.random_programme(0, ROUND_S)).pcm, 16_000, RATE_HZ)
api.recognise(imu=readings, rate=50)
api.recognise(audio=sound[:RATE_HZ], rate=RATE_HZ)
for seconds in list(map(int, sys.argv[1:])) or [10, 3600]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "take.mcap")
        write_take(path, api.take(imu=np.resize(readings, (50 * seconds, 6)), rate=50, labels="mixed"))
        imu = timed("load, IMU", seconds, lambda path: api.load(path).imu(), path)
    timed("recognise, IMU", seconds, api.recognise, imu=imu)
    timed("Recogniser, IMU by the sample", seconds, streamed, "imu", imu)
    stereo = np.resize(sound, RATE_HZ * seconds).repeat(2).reshape(-1, 2)
    timed("recognise, piano at 48 kHz in stereo", seconds, api.recognise, audio=stereo, rate=RATE_HZ)
    timed("Recogniser, the same in blocks of 10 ms", seconds, streamed, "audio", stereo.reshape(-1, RATE_HZ // 100, 2))
