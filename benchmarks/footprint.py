"""Time to the first heartbeat, memory and processor use, for one violinist with an IMU and simulated depth.

Depth comes from a session file, so decoding it is counted here, and a Kinect's own driver process is not.
"""

import statistics
import time

import psutil
from live_show import Armband, Receiver, full_show, start

SECONDS = 15

with full_show() as folder:
    starts_s = []
    for _ in range(5):
        with Receiver() as rig:
            began_s = time.perf_counter()
            with start(folder, rig.port):
                rig.wait_for("/downbow/heartbeat")
                starts_s.append(rig.times_s[[at for at, _ in rig.messages].index("/downbow/heartbeat")] - began_s)
    print(f"first heartbeat: median {statistics.median(starts_s):.2f} s, most {max(starts_s):.2f} (target: under 2)")
    for record in (False, True):
        with Receiver() as rig, start(folder, rig.port, record) as daemon, Armband(daemon.imu_port):
            rig.wait_for("/violin/down")
            process = psutil.Process(daemon.process.pid)
            process.cpu_percent()
            time.sleep(SECONDS)
            print(
                f"{'recording' if record else 'not recording'}: {process.cpu_percent():.1f}% of one core (target: "
                f"under 20), {process.memory_info().rss / 1e6:.0f} MB resident (target: under 250)"
            )
