"""20,000 packets a second on the daemon's own loopback ports: junk, stray addresses, samples and switches."""

import itertools
import random
import socket
import time

import numpy as np
import psutil
from live_show import Armband, Receiver, full_show, packet, start

PER_S, SECONDS = 20_000, 200
chance = random.Random(0)


def any_packet():
    sample = packet("/sensors", *(chance.gauss(0, 1) for _ in range(10)))
    return chance.choice(
        [
            sample,
            sample[: chance.randrange(len(sample))],
            chance.randbytes(chance.randrange(200)),
            b"#bundle\0" + chance.randbytes(40),
            packet(f"/stray/{chance.getrandbits(64)}", "text", 1),
            packet("/downbow/mark", f"{chance.random()}"),
            packet(f"/downbow/{chance.choice(['arm', 'hold', 'panic'])}", chance.randrange(2)),
        ]
    )


packets = [any_packet() for _ in range(50_001)]
with (
    full_show() as folder,
    Receiver() as rig,
    start(folder, rig.port) as daemon,
    socket.socket(type=socket.SOCK_DGRAM) as sender,
):
    rig.wait_for("/downbow/sensor/violin/depth", 1)
    with Armband(daemon.imu_port):  # The buffers of ordinary playing fill first.
        time.sleep(8)
    process, resident_mb = psutil.Process(daemon.process.pid), []
    flood = zip(itertools.cycle(packets), itertools.cycle([daemon.imu_port, daemon.control_port]), strict=False)
    began_s = time.perf_counter()
    for tick in range(SECONDS * 200):
        time.sleep(max(0.0, began_s + tick / 200 - time.perf_counter()))
        for data, port in itertools.islice(flood, PER_S // 200):
            sender.sendto(data, ("127.0.0.1", port))
        if tick % 200 == 0:
            resident_mb.append(process.memory_info().rss / 1e6)
    ended_s = time.perf_counter()
    rig.next("/downbow/heartbeat")
    beats_s = [at_s for at_s, (address, _) in zip(rig.times_s, rig.messages, strict=False) if "heartbeat" in address]
    print(f"sent {PER_S * SECONDS / (ended_s - began_s):.0f} packets a second for {ended_s - began_s:.0f} s")
    print(f"longest wait for a heartbeat: {np.diff(beats_s).max():.3f} s (due every 0.5)")
    quarters = ", ".join(f"{np.median(quarter):.1f}" for quarter in np.array_split(resident_mb, 4))
    print(f"resident: {resident_mb[0]:.1f} MB before, then {quarters} by quarter")
    print(f"log: {len(daemon.log().splitlines())} lines; exit status {daemon.stop()}")
