"""Cues on real receivers, on loopback: the flash limit, the time that a panic takes, and what 500 cues cost.

Usage: python benchmarks/cues.py [flashes] [panic] [cost]. DMX is read back by the `sacn` and `stupidartnet` libraries,
and MIDI through a JACK server if `jackd` is installed.
"""

import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from live_show import Armband, Receiver, detache, eventually
from real_data import real_takes

# isort: split
from cue_kit import ArtnetReceiver, SacnReceiver, Synth, cue, jack_server, most_flashes_in_a_second
from sensor_bench import unused_udp_port
from stage_kit import DOWNBOW, Daemon, write_show

from downbow.daemon.config.parts import load_parts, make_core
from downbow.daemon.config.show import load_show
from downbow.daemon.cues.cue_engine import CueEngine
from downbow.daemon.cues.sheet import sheet_for
from downbow.daemon.outputs.registry import open_output
from downbow.streams.session import write_take

MAPPINGS = {
    "a flash on each stroke": {"on": "violin.stroke", "length_s": 0.04},
    "a flash on each down bow": {"on": "violin.down", "length_s": 0.04},
    "following bow speed": {"follow": "violin.speed"},
    "following energy": {"follow": "violin.energy"},
}
PANICS = 100


def dmx_outputs(sacn, artnet):
    return f"[outputs.sacn]\nprotocol = 'sacn'\nport = {sacn}\n[outputs.artnet]\nprotocol = 'artnet'\nport = {artnet}\n"


def on_the_wire(universe):
    return most_flashes_in_a_second([time_s for time_s, _ in universe.frames], np.array(universe.levels(1)) / 255)


def conducted(folder, more, steps):
    """The show's cue_engine, armed, over what a core gave. Yields the time and the sACN output after each step."""
    port = unused_udp_port()
    show = load_show(write_show(folder, port, more=dmx_outputs(port, port) + more)[0])
    cue_engine, outputs = CueEngine(), {name: open_output(name, table) for name, table in show.outputs.items()}
    cue_engine.load(sheet_for(show, load_parts(show)), outputs)
    cue_engine.switch("arm", True)
    for step in steps:
        cue_engine.step(*step)
        yield step[0], outputs["sacn"]
    for output in outputs.values():
        output.close()


def recognised(folder, take):
    core = make_core(load_parts(load_show(write_show(folder, unused_udp_port())[0])))
    return [(item.time_s, item, core.push(item), core.alive()) for item in take.inputs()]


def flashes(folder):
    takes = [take for take in real_takes("bowing") if take.labels[0].name == "tremolo"]
    played = [recognised(folder, take) for take in takes]
    print(f"Most flashes in any second of {len(takes)} real tremolo takes, on the events' times (target: at most 3)")
    for name, keys in MAPPINGS.items():
        most = {}
        for limit in (50, 3):
            more = f"[safety]\nflashes_per_s = {limit}\n{cue(**keys, to='sacn', channel=1)}"
            shown = ([(t, dmx.levels[0] / 255) for t, dmx in conducted(folder, more, steps)] for steps in played)
            most[limit] = max(most_flashes_in_a_second(*zip(*each, strict=True)) for each in shown)
        print(f"  {name:26} {most[3]:g} by default, {most[50]:g} with the limit lifted")
    write_take(folder / "tremolo.mcap", takes[0])
    with SacnReceiver() as sacn, ArtnetReceiver() as artnet:
        more = "".join(cue(**MAPPINGS["a flash on each stroke"], to=to, channel=1) for to in ("sacn", "artnet"))
        show, *_ = write_show(folder, unused_udp_port(), more=dmx_outputs(sacn.port, artnet.port) + more)
        subprocess.run([*DOWNBOW, "replay", folder / "tremolo.mcap", "--show", show, "--rig", "--quiet"], check=True)
    print(f"  replayed in real time and read back: {on_the_wire(sacn):g} by sACN, {on_the_wire(artnet):g} by Art-Net")


def panic(folder):
    with ExitStack() as stack:
        rig, sacn, artnet = (stack.enter_context(x) for x in (Receiver(), SacnReceiver(), ArtnetReceiver()))
        more = dmx_outputs(sacn.port, artnet.port) + cue(on="panic", to="rig", address="/safe")
        for to in ("sacn", "artnet"):
            more += cue(on="panic", to=to, channel=2) + cue(follow="violin.energy", to=to, channel=1, smooth_s=0.2)
        arrivals = {
            "OSC": lambda: [rig.times_s[n] for n in range(len(rig.messages))[-500:] if rig.messages[n][0] == "/safe"],
            "sACN": lambda: [t for t, levels in sacn.frames[-20:] if tuple(levels[:2]) == (0, 255)],
            "Art-Net": lambda: [t for t, levels in artnet.frames[-20:] if tuple(levels[:2]) == (0, 255)],
        }
        if jackd := shutil.which("jackd"):
            stack.enter_context(jack_server(jackd))
            synth = stack.enter_context(Synth())
            more += "[outputs.synth]\nprotocol = 'midi'\ndevice = 'Synth'\njack = true\n"
            more += cue(on="scene", to="synth", note=60)
            arrivals["MIDI"] = lambda: [t for t, message in synth.heard[-5:] if message[0] == 0x80]
        daemon = stack.enter_context(Daemon(folder, rig.port, more=more))
        stack.enter_context(Armband(daemon.imu_port))
        rig.wait_for("/violin/down")
        daemon.control("arm")
        took_ms = {name: [] for name in arrivals}
        for _ in range(PANICS):
            time.sleep(random.uniform(0.1, 0.2))
            sent_s = time.perf_counter()
            daemon.control("panic", 1)
            time.sleep(0.05)
            for name, times_s in arrivals.items():
                first_s = eventually(lambda times_s=times_s, sent_s=sent_s: [t for t in times_s() if t > sent_s])[0]
                took_ms[name].append(1000 * (first_s - sent_s))
            daemon.control("panic", 0)
        daemon.stop()
    print(f"From a panic packet to each receiver, {PANICS} times while an armband plays (target: at most 50 ms)")
    for name, times_ms in took_ms.items():
        print("  {:8} median {:.1f} ms, p99 {:.1f}, most {:.1f}".format(name, *np.percentile(times_ms, [50, 99, 100])))


def cost(folder):
    take = detache(30.0).take(["imu"])
    started_s = time.process_time()
    steps = recognised(folder, take)
    print(f"Processor time for each simulated IMU sample; the core takes {per_step_us(started_s, steps):.0f} µs")
    scenes = f"[scenes]\norder = {json.dumps([f's{number}' for number in range(50)])}\n"
    classes = ("legato", "martele", "spiccato", "tremolo", "detache")
    kinds = [*({"enter": f"violin.{name}"} for name in classes), *({"leave": f"violin.{name}"} for name in classes[:2])]
    kinds += [{"on": "violin.down"}, {"on": "violin.energy", "above": 0.8}, {"follow": "violin.energy"}]
    shows = {
        "no cues": [],
        "10 of all kinds": kinds,
        "500 in 50 scenes": [{**kinds[n % 10], "scene": f"s{n // 10}"} for n in range(500)],
        "500 on classes, one scene": [kinds[n % 7] for n in range(500)],
        "500 of all kinds, one scene": kinds * 50,
    }
    for name, cues in shows.items():
        more = scenes + "".join(cue(**keys, to="sacn", channel=n + 1) for n, keys in enumerate(cues))
        started_s = time.process_time()
        running = conducted(folder, more, steps)
        next(running)
        loaded_s = time.process_time()
        for _ in running:
            pass
        print(f"  {name:28} {per_step_us(loaded_s, steps):5.0f} µs; loads in {1000 * (loaded_s - started_s):.0f} ms")


def per_step_us(started_s, steps):
    return 1e6 * (time.process_time() - started_s) / len(steps)


if __name__ == "__main__":
    for part in (flashes, panic, cost):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
