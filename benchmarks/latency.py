"""From an IMU packet going in to its OSC message coming out, beside a bare UDP echo in the same run.

The daemon also takes simulated 512×424 depth at 30 FPS, and records. Usage: python benchmarks/latency.py [SECONDS]
"""

import socket
import subprocess
import sys
import time

import numpy as np
from live_show import detache, full_show, ngimu_packet, start

from downbow.streams.session import open_session

ECHO = """
import socket
echo = socket.socket(type=socket.SOCK_DGRAM)
echo.bind(("127.0.0.1", 0))
print(echo.getsockname()[1], flush=True)
while True:
    echo.sendto(*echo.recvfrom(999))
"""
WARM_UP = 100


def round_trip_ms(link, data, port, reply, at_s):
    time.sleep(max(0.0, at_s - time.perf_counter()))
    link.setblocking(False)
    try:
        while link.recv(999):
            pass
    except BlockingIOError:
        link.settimeout(10)
    sent_s = time.perf_counter()
    link.sendto(data, ("127.0.0.1", port))
    while not link.recv(999).startswith(reply):
        pass
    return 1000 * (time.perf_counter() - sent_s)


def main(seconds):
    packets = [ngimu_packet(sample) for sample in detache(seconds + WARM_UP / 50).imu_samples()]
    with (
        full_show() as folder,
        socket.socket(type=socket.SOCK_DGRAM) as rig,
        socket.socket(type=socket.SOCK_DGRAM) as probe,
        subprocess.Popen([sys.executable, "-c", ECHO], stdout=subprocess.PIPE) as echo,
    ):
        rig.bind(("127.0.0.1", 0))
        rig.settimeout(30)
        echo_port, times_ms = int(echo.stdout.readline()), []
        try:
            with start(folder, rig.getsockname()[1]) as daemon:
                while not rig.recv(999).startswith(b"/violin/speed"):  # Depth is flowing.
                    pass
                start_s = time.perf_counter()
                for count, data in enumerate(packets):
                    at_s = start_s + count / 50
                    through = round_trip_ms(rig, data, daemon.imu_port, b"/violin/energy", at_s)
                    times_ms.append((through, round_trip_ms(probe, data, echo_port, b"/sensors", at_s + 0.01)))
                daemon.stop()
        finally:
            echo.kill()
        session = open_session(daemon.recordings()[0])
        frames_s = [frame.time_s for frame in session.entries(["depth"])]
        recorded = session.count("/violin/imu")
    measured_ms = np.array(times_ms[WARM_UP:])
    for name, column in (("daemon", 0), ("bare echo", 1)):
        p50, p95, p99, most = np.percentile(measured_ms[:, column], [50, 95, 99, 100])
        print(f"{name:10} median {p50:.2f} ms, p95 {p95:.2f}, p99 {p99:.2f}, most {most:.2f}")
    above_ms = -np.diff(np.percentile(measured_ms, 99, axis=0))[0]
    print(f"p99 above the echo: {above_ms:.2f} ms over {len(measured_ms)} packets (target: at most 3)")
    print(f"IMU samples dropped: {len(packets) - recorded} of {len(packets)}")
    print(f"depth frames dropped: {int((np.round(np.diff(frames_s) * 30) - 1).clip(0).sum())} of {len(frames_s)}")


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 60.0)
