"""What five open consoles, one of them stalled, add to the time from an IMU packet to its OSC message.

The show is that of latency.py, with two cues and, given --duo, a simulated pianist. The consoles open and close every
few seconds, so that whatever else the machine does falls on both halves alike. They are WebSocket clients in another
process, as tablets would be, and draw nothing. Usage: python benchmarks/console.py [SECONDS] [--duo]
"""

import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import psutil
from latency import round_trip_ms
from live_show import Daemon, Receiver, detache, full_show, ngimu_packet

from downbow.simulator import piano
from downbow.streams.session import write_take

from console_kit import Client, unused_tcp_port  # isort: skip

SPELL, SETTLING = 250, 20  # packets, at 50 a second
DEPTH = 'depth = { driver = "session", path = "depth.mcap", loop = true }'
PIANO = "[parts.piano]\n" + "".join(
    f'{sensor} = {{ driver = "session", path = "piano.mcap", loop = true }}\n' for sensor in ("camera", "audio")
)
CUES = "".join(
    f'[[cues]]\n{x}\nto = "rig"\naddress = "/cue"\n' for x in ('on = "violin.down"', 'follow = "violin.energy"')
)


def consoles(port):
    """Each line of input opens them, and the next closes them."""
    for _ in sys.stdin:
        with ExitStack() as stack:
            clients = [stack.enter_context(Client(port)) for _ in range(5)]
            for client in clients:
                client.wait("depth/violin")
            clients[0].stalled, before, start_s = True, clients[1].frames, time.perf_counter()
            print(flush=True)
            sys.stdin.readline()
            frames_per_s = (clients[1].frames - before) / (time.perf_counter() - start_s)
        print(frames_per_s, flush=True)


def cpu_s(processes):
    return np.array([sum(process.cpu_times()[:2]) for process in processes])


def measure(daemon, rig, port, seconds):
    packets = [ngimu_packet(sample) for sample in detache(6.0).imu_samples()][-SPELL:]
    times_ms, busy, rates = {False: [], True: []}, {False: [], True: []}, []
    processes = [psutil.Process(daemon.process.pid)]
    processes += processes[0].children()
    with subprocess.Popen(
        [sys.executable, __file__, "--consoles", str(port)], stdin=-1, stdout=-1, bufsize=0
    ) as others:
        for spell in range(2 * max(1, round(seconds * 25 / SPELL))):
            watched, spell_ms = spell % 2 == 0, []
            others.stdin.write(b"\n")
            rates += map(float, others.stdout.readline().split())
            start_s, before_s = time.perf_counter(), cpu_s(processes)
            for count, data in enumerate(packets):
                spell_ms.append(round_trip_ms(rig, data, daemon.imu_port, b"/violin/energy", start_s + count / 50))
            times_ms[watched] += spell_ms[SETTLING:]
            busy[watched].append((cpu_s(processes) - before_s) / (time.perf_counter() - start_s))
        others.stdin.close()
    for watched, name in ((False, "no console"), (True, "five consoles")):
        p50, p95, p99 = np.percentile(times_ms[watched], [50, 95, 99])
        own, server = 100 * np.mean(busy[watched], axis=0)
        print(
            f"{name:14} median {p50:.2f} ms, p95 {p95:.2f}, p99 {p99:.2f}; CPU: daemon {own:.1f}%, server {server:.1f}%"
        )
    added_ms = np.percentile(times_ms[True], 99) - np.percentile(times_ms[False], 99)
    print(f"added to p99: {added_ms:+.2f} ms over {len(times_ms[True])} packets each (target: at most 1)")
    print(f"the four that kept up got {np.mean(rates):.1f} frames a second")
    print("resident: daemon {:.0f} MB, server {:.0f} MB".format(*(x.memory_info().rss / 1e6 for x in processes)))


def panic_ms(client, rig):
    since, sent_s = len(rig.messages), time.perf_counter()
    client.order("panic", 1)
    rig.wait_for("/downbow/state/panic", 1, since=since)
    arrived_s = rig.times_s[rig.messages.index(("/downbow/state/panic", [1.0]), since)]
    client.order("panic", 0)
    time.sleep(0.05)
    return 1000 * (arrived_s - sent_s)


def main(seconds, duo):
    port = unused_tcp_port()
    with full_show() as folder, socket.socket(type=socket.SOCK_DGRAM) as rig:
        rig.bind(("127.0.0.1", 0))
        rig.settimeout(30)
        write_take(folder / "piano.mcap", piano.perform([piano.Passage("scale", 10.0)]).take())
        rig_port = rig.getsockname()[1]
        with Daemon(folder, rig_port, DEPTH, f"{PIANO * duo}[record]\n[console]\nport = {port}\n{CUES}") as daemon:
            rig.recv(999)
            start_s = time.perf_counter()
            with Client(port) as client:
                client.wait("state")
                print(f"the first console had its first frame after {time.perf_counter() - start_s:.2f} s")
                client.order("arm", 1)
            measure(daemon, rig, port, seconds)
            rig.close()
            with Receiver(rig_port) as receiver, Client(port) as client:
                times_ms = [panic_ms(client, receiver) for _ in range(20)]
                daemon.stop()  # The receiver waits for silence before it closes.
            print(
                f"panic, from the WebSocket to the rig: median {np.median(times_ms):.1f} ms, most {max(times_ms):.1f}"
            )


if __name__ == "__main__":
    if "--consoles" in sys.argv:
        consoles(int(sys.argv[-1]))
    else:
        main(next((float(x) for x in sys.argv[1:] if x != "--duo"), 70.0), "--duo" in sys.argv)
