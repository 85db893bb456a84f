"""The daemon when it cannot keep up: a panic behind a full queue, and real détaché on a core that is shared.

Linux only. The armband's samples are real (Dalmazzo, Waddell and Ramírez); the depth beside them is simulated.
"""

import itertools
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing
from dataclasses import replace

import numpy as np
from live_show import Receiver, detache, full_show, ngimu_packet, packet, start
from real_data import real_takes

# isort: split
from cue_kit import SacnReceiver, cue
from stage_kit import send, write_show

from downbow.daemon.config.show import load_show
from downbow.daemon.runtime.running_show import RunningShow
from downbow.streams.samples import ImuSample

WAITING, PANICS = 9000, 10


def panic_behind_a_full_queue(folder):
    with Receiver() as rig, SacnReceiver() as dmx:
        more = f'[outputs.dmx]\nprotocol = "sacn"\nport = {dmx.port}\n' + cue(on="scene", to="dmx", channel=1)
        path, _, control = write_show(folder, rig.port, more=more)
        samples, delays_ms, done = list(detache().imu_samples()), [], threading.Event()
        with closing(RunningShow(load_show(path))) as show:
            (engine := threading.Thread(target=show.run, args=(done.is_set,))).start()
            send(control, packet("/downbow/arm", 1))
            for _ in range(PANICS):
                dmx.becomes(1, 255)
                now_s = show.clock()
                backlog = [
                    replace(sample, time_s=now_s + count * 1e-6, arrival_s=now_s)
                    for count, sample in zip(range(WAITING), itertools.cycle(samples), strict=False)
                ]
                for sample in backlog:
                    show.inbox.put(sample, ("violin", "imu"), 10_000)
                heard, sent_s = len(rig.messages), time.perf_counter()
                send(control, packet("/downbow/panic", 1))
                dmx.becomes(1, 0)
                rig.wait_for("/downbow/state/panic", 1, since=heard)
                told_s = rig.times_s[rig.messages.index(("/downbow/state/panic", [1]), heard)]
                dark_s = next(at_s for at_s, levels in dmx.frames if at_s > sent_s and not levels[0])
                delays_ms.append(1000 * (max(told_s, dark_s) - sent_s))
                time.sleep(2)
                send(control, packet("/downbow/panic", 0))
            done.set()
            engine.join()
    figures = f"median {np.median(delays_ms):.1f} ms, worst {max(delays_ms):.1f} ms"
    print(f"panic behind {WAITING} samples, to OSC and DMX: {figures}")


def on_a_shared_core(folder, samples, busy):
    with Receiver() as rig, start(folder, rig.port) as daemon, socket.socket(type=socket.SOCK_DGRAM) as armband:
        rig.wait_for("/downbow/sensor/violin/depth", 1)
        spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(busy)]
        try:
            for task in [*os.listdir(f"/proc/{daemon.process.pid}/task"), *(each.pid for each in spinners)]:  # noqa: PTH208
                os.sched_setaffinity(int(task), {0})
            first, began_s = len(rig.messages), time.perf_counter()
            for sample in samples:
                time.sleep(max(0.0, began_s + sample.time_s - time.perf_counter()))
                armband.sendto(ngimu_packet(sample), ("127.0.0.1", daemon.imu_port))
        finally:
            for each in spinners:
                each.kill()
                each.wait()
        strokes = len(rig.values("/violin/down", first) + rig.values("/violin/up", first))
        alive = [rig.values(f"/downbow/sensor/violin/{sensor}", first) for sensor in ("imu", "depth")]
        losses = sum(before > after for each in alive for before, after in itertools.pairwise(each))
        told = [at_s for at_s, x in zip(rig.times_s, rig.messages, strict=False) if x == ("/downbow/behind", [1])]
    return strokes, losses, f"after {told[0] - began_s:.2f} s" if told else "never"


if __name__ == "__main__":
    take = next(x for x in real_takes("bowing") if x.performer == "p4" and x.labels[0].name == "detache")
    played = [item for item in take.inputs() if isinstance(item, ImuSample)]
    with full_show() as scratch:
        panic_behind_a_full_queue(scratch)
        for others in (0, 1, 4, 16):
            found, lost, behind = on_a_shared_core(scratch, played, others)
            print(f"{others:2} busy processes: {found} bow changes, {lost} sensors called lost, behind: {behind}")
