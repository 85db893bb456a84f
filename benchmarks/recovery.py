"""Every driver and kind of failure, through `downbow run`. Needs Linux, the `test` extra, dbus and iproute2.

A simulated violinist plays détaché into emulated devices, and an OSC client listens. Each run pairs an IMU driver
with a depth driver and breaks them in turn, for 2 s each, then both at once. The columns are:

reported   from the last fresh sample, as the daemon recorded it, until the client hears of the loss (at most 0.6 s)
rejoined   from the device's first steady sample until the client hears that it is back (at most 2 s)
mended     the same from when the fault was cleared, and so including any restart and reconnection
answers    articulation answers a second while the sensor was lost, and `playing` the share of that time not at rest
burst      the most bow changes in any 0.2 s, up to 1 s after rejoining; the player makes one in 0.5 s
"""

import argparse
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import Path

import numpy as np
import psutil
from live_show import eventually
from pythonosc.osc_message import OscMessage
from recovery_devices import OUTAGE_S, Devices, Fault, TwoComputers, driver_processes, make_material, now

from downbow.streams.liveness import Liveness
from downbow.streams.session import open_session

RUNS = {
    "osc": ("osc", "freenect2"),
    "myo": ("myo", "kinect-next"),
    "myo-ble": ("myo-ble", "pykinect2"),
    "lsl": ("lsl", "lsl"),
    "session": ("session", "session"),
}
SELF_MENDING = ("hung", "crashed")


@dataclass
class Trial:
    sensor: str
    fault: str
    lost_s: float
    cleared_s: float
    steady_s: float
    back_s: float
    both: bool


class Run(Devices):
    def __init__(self, stack, material, options, drivers):
        super().__init__(stack, material, drivers)
        self.model, self.verbose = options.model, options.log
        self.heard, self.state = [], {}

    def start(self):
        client = self.socket_on(TwoComputers.LAPTOP)
        client.bind(("127.0.0.1", 0))
        client.settimeout(0.2)
        threading.Thread(target=self.listen, args=[client], daemon=True).start()
        lines = ["[parts.violin]", *(f"{sensor} = {{ {device.table} }}" for sensor, device in self.devices.items())]
        lines += [f'model = "{self.model.absolute()}"'] if self.model else []
        lines += ["[outputs.client]", 'protocol = "osc"', 'host = "127.0.0.1"', f"port = {client.getsockname()[1]}"]
        show = self.folder / "show.toml"
        show.write_text("\n".join([*lines, "[record]", 'folder = "sessions"']))
        there = self.network.on(TwoComputers.LAPTOP) if self.network else []
        with (self.folder / "log").open("w") as log:
            command = [*there, sys.executable, "-m", "downbow.cli", "run", show]
            self.daemon = subprocess.Popen(command, env=self.environment, stderr=log)
        self.stack.callback(self.daemon.kill)

    def listen(self, client):
        with suppress(OSError):
            while True:
                with suppress(TimeoutError):
                    message, heard_s = OscMessage(client.recv(2048)), now()
                    self.heard.append((heard_s, message.address, message.params))
                    if self.state.get(message.address, (0, None))[1] != message.params[0]:
                        self.state[message.address] = heard_s, message.params[0]

    def told(self, sensor, alive, within_s=30):
        address = f"/downbow/sensor/violin/{sensor}"
        return eventually(lambda: (told := self.state.get(address)) and told[1] == alive and told[0], within_s)

    def trial(self, faults):
        """Break each sensor in its way, wait, and mend them."""
        began_s = now()
        for fault in faults.values():
            fault.cause()
        try:
            lost_s = {
                sensor: self.told(sensor, False, 3 if fault.name == "crashed" else 30)
                for sensor, fault in faults.items()
            }
        except AssertionError:
            (sensor, fault), *_ = faults.items()
            if fault.name != "crashed":
                raise
            print(f"A crashed {sensor} driver was back before its samples counted as lost.")
            return []
        time.sleep(max(0, began_s + OUTAGE_S - now()))
        mended_s = now()
        for fault in faults.values():
            fault.mend()
        trials = []
        for sensor, fault in faults.items():
            back_s = self.told(sensor, True)
            # A hang or a crash is mended by the daemon itself, and a file's gap by time.
            cleared_s = mended_s if back_s > mended_s and fault.name not in SELF_MENDING else began_s
            steady_s = max(self.devices[sensor].steady_s() or 0, cleared_s)
            trials.append(Trial(sensor, fault.name, lost_s[sensor], cleared_s, steady_s, back_s, len(faults) > 1))
        time.sleep(1.0)
        return trials

    def perform(self):
        self.start()
        first = {sensor: device.faults[0] for sensor, device in self.devices.items()}
        trials = self.trial({sensor: Fault("absent", lambda: None, fault.mend) for sensor, fault in first.items()})
        time.sleep(1.0)
        usage = self.usage()
        for pair in zip_longest(*(device.faults for device in self.devices.values())):
            for sensor, fault in zip(self.devices, pair, strict=True):
                trials += self.trial({sensor: fault}) if fault else []
        if self.network:
            cable = Fault("cable pulled", partial(self.network.cable, False), partial(self.network.cable, True))
            first = {"imu": cable, "depth": Fault(cable.name, lambda: None)}
        trials += self.trial(first)
        self.daemon.terminate()
        self.daemon.wait(20)
        if self.verbose:
            print((self.folder / "log").read_text(), file=sys.stderr)
        fresh_s = self.fresh_times()
        return [self.row(trial, fresh_s[trial.sensor]) for trial in trials], usage

    def usage(self):
        family = [psutil.Process(self.daemon.pid), *driver_processes(self.daemon.pid)]
        before_s, began_s = [sum(process.cpu_times()[:2]) for process in family], now()
        time.sleep(1.5)
        shares = [(sum(p.cpu_times()[:2]) - s) / (now() - began_s) for p, s in zip(family, before_s, strict=True)]
        # The stand-in Kinect maps its pictures from a file, which a real binding would not.
        sizes_mb = [
            sum(m.rss for m in process.memory_maps() if not m.path.endswith(".npy")) / 1e6 for process in family
        ]
        return " + ".join(f"{size:.0f} MB {share:.0%}" for size, share in zip(sizes_mb, shares, strict=True))

    def fresh_times(self):
        """When each sensor's changed readings reached the daemon, on this process's clock."""
        zero_s = min(heard_s - args[0] for heard_s, address, args in self.heard if address == "/downbow/heartbeat")
        (path,) = (self.folder / "sessions").glob("*.mcap")
        seen = {sensor: (Liveness(), []) for sensor in self.devices}
        for sample in open_session(path).entries(list(seen)):
            liveness, times_s = seen[sample.sensor]
            liveness.see(sample)
            times_s.append(zero_s + liveness.changed_s)
        return {sensor: np.unique(times_s) for sensor, (_, times_s) in seen.items()}

    def row(self, trial, fresh_s):
        def times(*addresses):
            return np.array([heard_s for heard_s, address, _ in self.heard if address in addresses])

        before_s = fresh_s[fresh_s < trial.lost_s]
        steady_s = min(trial.steady_s, trial.back_s)
        if trial.fault == "gap in the file":
            steady_s = trial.cleared_s = fresh_s[len(before_s)]
        changes_s = times("/violin/down", "/violin/up")
        changes_s = changes_s[(changes_s > trial.lost_s) & (changes_s < trial.back_s + 1)]
        burst = max((((changes_s >= at_s) & (changes_s < at_s + 0.2)).sum() for at_s in changes_s), default=0)
        announced = [(heard_s, args[0]) for heard_s, address, args in self.heard if address == "/violin/articulation"]
        during_s = np.linspace(trial.lost_s + 0.1, min(trial.back_s, trial.lost_s + 1.3), 20)
        names = [next((name for at_s, name in reversed(announced) if at_s <= t), "rest") for t in during_s]
        answers_s = times("/violin/probability/detache")
        return {
            "driver": self.devices[trial.sensor].name,
            "fault": trial.fault + " (both)" * trial.both,
            "reported": trial.lost_s - before_s[-1] if len(before_s) else np.nan,
            "rejoined": trial.back_s - steady_s,
            "mended": trial.back_s - trial.cleared_s,
            "answers": ((answers_s > trial.lost_s) & (answers_s < trial.back_s)).sum() / (trial.back_s - trial.lost_s),
            "playing": np.mean([name != "rest" for name in names]),
            "burst": burst,
        }


def measure(material, options, name):
    with ExitStack() as stack:
        run = Run(stack, material, options, RUNS[name])
        try:
            return run.perform()
        except Exception as error:
            log = (run.folder / "log").read_text()
            print(f"The {name} run failed ({error!r}). Is the machine busy? The daemon's log:\n{log}", file=sys.stderr)
            return [], "FAILED"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", choices=RUNS, action="append", help="one run; may be repeated")
    parser.add_argument("--jobs", type=int, default=2, help="runs at a time")
    parser.add_argument("--model", type=Path, help="in place of the starter model")
    parser.add_argument("--log", action="store_true", help="show the daemon's log too")
    options = parser.parse_args()
    names = options.only or list(RUNS)
    with tempfile.TemporaryDirectory() as material, ThreadPoolExecutor(options.jobs) as pool:
        make_material(Path(material))
        results = list(pool.map(partial(measure, Path(material), options), names))
    rows = [row for rows, _ in results for row in sorted(rows, key=lambda row: row["driver"])]
    if not rows:
        sys.exit(1)
    print(f"{'driver':15}{'fault':26}reported rejoined   mended  answers  playing  burst")
    for row in rows:
        print(
            "{driver:15}{fault:26}{reported:6.3f} s{rejoined:7.2f} s{mended:7.2f} s{answers:9.0f}{playing:9.0%}"
            "{burst:7}".format(**row)
        )
    alone, both = ([row for row in rows if ("both" in row["fault"]) == wanted] for wanted in (False, True))
    worst = {key: np.nanmax([row[key] for row in rows]) for key in ("reported", "rejoined", "mended", "burst")}
    print(
        "\nSimulated player, emulated devices. Worst of {}: reported {reported:.3f} s, rejoined {rejoined:.2f} s, "
        "mended {mended:.2f} s, burst {burst}.".format(len(rows), **worst)
    )
    print(f"With one sensor left: at least {min(row['answers'] for row in alone):.0f} answers a second, ", end="")
    print(f"playing {np.mean([row['playing'] for row in alone]):.0%} of the time.")
    print(f"With none left: rest {1 - np.mean([row['playing'] for row in both]):.0%} of the time.")
    print("\nResident memory and share of a core while recording: the daemon + each child, emulated bindings included.")
    for name, (_, usage) in zip(names, results, strict=True):
        print(f"{' and '.join(RUNS[name]):24}{usage}")
    sys.exit(not all(rows for rows, _ in results))


if __name__ == "__main__":
    main()
