"""Simulated inputs for scale.py: python scale_inputs.py FOLDER MINUTES TAKES PARTS CUES

One round of the demo is performed and recognised, and then repeated, so that three hours take seconds to write.
"""

import sys
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from live_show import detache, unused_udp_port

from downbow.recognition.core import Core, Part
from downbow.recognition.model import load_model
from downbow.simulator import ARTICULATIONS, demo_performances
from downbow.streams.session import write_take
from downbow.streams.session.codec import Header, PartInfo, counted_from, encode, time_of
from downbow.streams.session.writer import write_session
from downbow.streams.signals import Message
from downbow.streams.takes import Label

TAKE_S = 3.0
FLUSH_S = 0.5  # as the recorder does
HEADER = "t,ax,ay,az,gx,gy,gz\n"


def csv_rows(samples, from_s=0.0):
    return [f"{x.time_s - from_s:.3f},{','.join(f'{v:.4f}' for v in x.accel_g + x.gyro_dps)}\n" for x in samples]


def write_concert_files(folder, round_, starts_s):
    samples = list(round_.imu_samples())
    readings = [row.partition(",")[2] for row in csv_rows(samples)]
    with (folder / "concert.csv").open("w") as table, (folder / "concert.txt").open("w") as track:
        table.write(HEADER)
        for start_s in starts_s:
            table.writelines(f"{start_s + x.time_s:.3f},{row}" for x, row in zip(samples, readings, strict=True))
            track.writelines(f"{start_s + x.start_s}\t{start_s + x.end_s}\t{x.name}\n" for x in round_.labels)
    (folder / "concert-list.csv").write_text("performer,labels,imu\nada,concert.txt,concert.csv\n")


def write_recording(path, round_, starts_s):
    core, messages = Core({"violin": Part(load_model(None))}), []
    for sample in round_.imu_samples():
        for entry in (sample, *core.push(sample)):
            messages.append((entry, time_of(entry), encode(entry)[1].partition(b",")[2]))
    with write_session(path, Header({"violin": PartInfo("ada")}, "recorded", simulated=True)) as writer:
        flushed_s = 0.0
        for start_s in starts_s:
            for label in round_.labels:
                writer.label("violin", Label(start_s + label.start_s, start_s + label.end_s, label.name))
            for entry, time_s, after_time in messages:
                if isinstance(entry, Message):
                    writer.add_raw("/events", start_s + time_s, b'{"t": %a,%b' % (start_s + time_s, after_time))
                    continue
                if start_s + time_s - flushed_s >= FLUSH_S:
                    writer.flush()
                    flushed_s = start_s + time_s
                writer.add(counted_from(-start_s, entry))


def write_takes(folder, round_, count):
    (folder / "logs").mkdir()
    rows = ["performer,label,imu\n"]
    played = [label for label in round_.labels if label.name in ARTICULATIONS]
    samples, rng = list(round_.imu_samples()), np.random.default_rng(0)
    for number, label in enumerate(islice(cycle(played), count)):
        from_s = rng.uniform(label.start_s, label.end_s - TAKE_S)
        take = [sample for sample in samples if from_s <= sample.time_s < from_s + TAKE_S]
        (folder / f"logs/{number}.csv").write_text(HEADER + "".join(csv_rows(take, from_s)))
        rows.append(f"player-{number // len(played) % 4},{label.name},logs/{number}.csv\n")
    (folder / "takes.csv").write_text("".join(rows))


def write_show(folder, parts, cues):
    """Its output, at port 0, is left for scale.py to fill in."""
    write_take(folder / "arm.mcap", detache(20.0).take(["imu"]))
    text = "".join(
        f'[parts.v{n}]\nimu = {{ driver = "session", path = "arm.mcap", loop = true }}\n' for n in range(parts)
    )
    scenes = [f"scene {n}" for n in range(max(cues // 25, 2))]
    text += f"[outputs.rig]\nport = 0\n[control]\nport = {unused_udp_port()}\n[scenes]\norder = {scenes}\n"
    triggers = cycle(['on = "v{}.down"', 'enter = "v{}.tremolo"', 'follow = "v{}.energy"'])
    for n in range(cues):
        text += f'[[cues]]\n{next(triggers).format(n % parts)}\nto = "rig"\naddress = "/cue/{n}"\n'
        text += f'scene = "{scenes[n % len(scenes)]}"\n'
    (folder / "show.toml").write_text(text)


if __name__ == "__main__":
    folder, (minutes, takes, parts, cues) = Path(sys.argv[1]), map(int, sys.argv[2:])
    round_ = next(demo_performances())
    starts_s = np.arange(0.0, 60.0 * minutes, round_.end_s + 0.02).tolist()
    write_concert_files(folder, round_, starts_s)
    write_recording(folder / "recording.mcap", round_, starts_s)
    write_takes(folder, round_, takes)
    write_show(folder, parts, cues)
