"""Reads the files in released/ as a user would. The tests compare the result with what version 0.1.0 read."""

import gzip
import json
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
from sensor_bench import unused_udp_port
from stage_kit import Receiver, downbow

RELEASED = Path(__file__).parent / "released"
SESSIONS = ("closed", "crashed", "corrected", "imported-violin", "imported-piano")
# For each replay: the session and the models.
REPLAYS = {
    "closed-taught": ("closed", "violin-taught", "piano-taught"),
    "crashed-taught": ("crashed", "violin-taught"),
    "imported-violin-taught": ("imported-violin", "violin-taught"),
    "imported-piano-taught": ("imported-piano", "piano-taught"),
    "imported-violin-trained": ("imported-violin", "violin-trained"),
    "imported-piano-trained": ("imported-piano", "piano-trained"),
    "crashed-paper": ("crashed", "violin-paper"),
    "imported-piano-paper": ("imported-piano", "piano-paper"),
}
CUED = ("closed", "crashed")
SHOWS = ("concert", "devices")
SAMPLE_FIELDS = {
    "imu": ("accel_g", "gyro_dps"),
    "depth": ("depth_mm",),
    "camera": ("pose", "hand", "aspect"),
    "audio": ("pcm",),
}


def session_path(name):
    return RELEASED / "sessions" / f"{name}.mcap"


def stored(name):
    return json.loads(gzip.decompress((RELEASED / "expected" / f"{name}.json.gz").read_bytes()))


def samples_of(path, sensor):
    """Through the Python interface of docs/sessions.md."""
    from downbow.streams.session import open_session

    return open_session(path).entries([sensor])


def settings_of(name):
    """The only use of internals: a show file's settings, with the defaults filled in."""
    from downbow.daemon.config.show import load_show

    settings = load_show(RELEASED / f"{name}.toml").model_dump(mode="json", exclude_none=True)
    return json.loads(json.dumps(settings).replace(json.dumps(f"{RELEASED}/")[1:-1], ""))


def contents_of(name):
    """What `sessions inspect` says, and each sample's times with a weighted mean of each of its fields."""
    about = json.loads(downbow("sessions", "inspect", session_path(name), "--json"))
    del about["path"]
    about["samples"] = {
        sensor: [
            [sample.time_s, sample.arrival_s, *(_weighted_mean(getattr(sample, field)) for field in fields)]
            for sample in samples_of(session_path(name), sensor)
        ]
        for sensor, fields in SAMPLE_FIELDS.items()
    }
    return about


def _weighted_mean(values):
    """The weights make the order of the values count."""
    flat = np.nan_to_num(np.asarray(values, dtype=float).ravel(), nan=-1.0)
    return float(np.average(flat, weights=np.arange(1, len(flat) + 1)))


def events_of(session, folder, *options):
    """Each event as [time, address, arguments...]."""
    downbow("replay", session_path(session), "--events", folder, "--quiet", *options)
    events = map(json.loads, (folder / f"{session}.jsonl").read_text(encoding="utf-8").splitlines())
    return [[event["t"], event["address"], *event["args"]] for event in events]


def model_options(models):
    return [word for model in models for word in ("--model", RELEASED / "models" / model)]


def with_ports(show, ports):
    """A show's text with the given ports, and free ones for the rest."""
    return re.sub(r"port = (900\d)", lambda found: f"port = {ports.get(int(found[1])) or unused_udp_port()}", show)


def cues_of(session, folder):
    """The times at which each cue of concert.toml fires, and the messages that reach its OSC output."""
    with Receiver() as rig:
        show = with_ports((RELEASED / "concert.toml").read_text(encoding="utf-8"), {9000: rig.port})
        show = re.sub(r'(model|calibration) = "', lambda found: f"{found[0]}{RELEASED.as_posix()}/", show)
        (folder / "concert.toml").write_text(show, encoding="utf-8")
        log = downbow("replay", session_path(session), "--show", folder / "concert.toml", "--rig", "--speed", "max")
    fired, sent = defaultdict(list), defaultdict(list)
    for time_s, cue in re.findall(r"([\d.]+) s  cue (\S+)  fired", log):
        fired[cue].append(float(time_s))
    for address, args in rig.messages:
        if address.startswith("/cue/"):
            sent[address].append(args)
    return {"fired": fired, "sent": sent}
