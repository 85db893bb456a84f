"""Two violinists and their engine, on a clock that a test moves."""

import json
from dataclasses import replace

from cue_kit import cue
from stage_kit import detache

from downbow.daemon.config.parts import load_parts
from downbow.daemon.config.show import load_show
from downbow.daemon.control.requests import Ask, submit
from downbow.daemon.cues.sheet import sheet_for
from downbow.daemon.outputs.osc import OscOutput
from downbow.daemon.runtime.engine import Engine
from downbow.daemon.runtime.recording import RecordingPlan
from downbow.drivers.inbox import Inbox
from downbow.streams.orders import Order

SHOW = """
[parts.first]
imu = { driver = "osc", port = 8000, preset = "ngimu" }
[parts.second]
imu = { driver = "osc", port = 8001, preset = "ngimu" }
[outputs.rig]
port = 9
"""
CUES = cue(name="bell", on="hand", to="rig", address="/bell") + cue(leave="second.detache", to="rig", address="/left")


class Duo(OscOutput):
    """Both play détaché, on a clock that the test moves. It is also the engine's one output."""

    def __init__(self, folder):
        self.now_s, self.events, self.cued, self.inbox = 0.0, [], [], Inbox()
        self.samples = [replace(x, part=part) for x in detache(12.0).imu_samples() for part in ("first", "second")]
        self.path = folder / "show.toml"
        self.path.write_text(SHOW + CUES)
        show = load_show(self.path)
        self.parts, self.plan = load_parts(show), RecordingPlan(folder)
        self.engine = Engine(self.parts, [self], lambda: self.now_s, self.inbox, self.plan)
        self.engine.rig.cues.load(sheet_for(show, self.parts), {"rig": self})
        self.engine.obey(Order("arm", True))

    def send(self, events):
        self.events += events

    def put(self, packet):
        self.cued.append(packet.partition(b"\0")[0].decode())

    def close(self):
        pass

    def queue_until(self, end_s):
        while self.samples and self.samples[0].arrival_s < end_s:
            sample = self.samples.pop(0)
            self.inbox.put(sample, (sample.part, "imu"), 10_000)
            yield sample

    def play_until(self, end_s):
        for sample in self.queue_until(end_s):
            self.now_s = max(self.now_s, sample.arrival_s)
            self.engine.step()

    def of(self, part):
        return [event.message for event in self.events if event.part == part]

    def values(self, address):
        return [event.args[0] for event in self.events if event.address == address]

    def status(self):
        replies = []
        submit(self.inbox, Ask(0, lambda _, text: replies.append(json.loads(text))))
        self.engine.step()
        return replies[0]
