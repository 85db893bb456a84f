"""Real violinists over a simulated bad network, through the real intake and core.

    python benchmarks/wifi.py

Strokes are the share of a perfect link's bow changes in détaché and martelé that are still sent, in time and in the
same direction. Extra ones have no such partner. The medley is scored 1.5 s into each piece, by a model trained on the
other players. The time error is the 95th percentile. "True times" gives the same samples their real capture times.
Warned is the share of the time, after the first 5 s, for which the sensor is shown as degraded.
"""

import math
from dataclasses import replace

import numpy as np
from real_data import VIOLINISTS, by, real_takes, row, trained

from downbow.drivers.driver import Imu
from downbow.drivers.intake import Intake
from downbow.drivers.osc import Osc
from downbow.drivers.quality import Quality
from downbow.models.evaluation import announced_after
from downbow.models.medley import medley
from downbow.recognition.core import Core, Part
from downbow.recognition.model import load_model
from downbow.streams.samples import Tick

TICK_S, JITTER_S, PACKET_S = 0.025, 0.002, 0.0001


def bursts(sent_s, rng):
    return np.ceil(sent_s / 0.3 + 1e-6) * 0.3


def stalls(sent_s, rng):
    for start_s in np.cumsum(rng.uniform(0.8, 2.2, len(sent_s) // 30)):
        sent_s = np.where((sent_s > start_s) & (sent_s < start_s + 0.3), start_s + 0.3, sent_s)
    return sent_s


def loss(sent_s, rng):
    return np.where(rng.random(len(sent_s)) < 0.3, np.nan, sent_s)


def outages(sent_s, rng):
    return np.where(stalls(sent_s, rng) > sent_s, np.nan, sent_s)


def jitter(sent_s, rng):
    return sent_s + rng.exponential(0.015, len(sent_s))


LINKS = {
    "good": (),
    "15 ms jitter": (jitter,),
    "300 ms bursts": (bursts,),
    "300 ms stalls": (stalls,),
    "30% loss": (loss,),
    "300 ms outages": (outages,),
    "stalls and loss": (stalls, loss),
    "bursts and loss": (bursts, loss),
}


def over(link, samples, rng):
    """The samples that arrive, with their true times and their arrivals."""
    arrivals_s = np.array([sample.time_s for sample in samples])
    for fault in link:
        arrivals_s = fault(arrivals_s, rng)
    last_s = -math.inf
    for sample, arrival_s in zip(samples, arrivals_s + rng.exponential(JITTER_S, len(samples)), strict=True):
        if not math.isnan(arrival_s):
            last_s = max(float(arrival_s), last_s + PACKET_S)
            yield replace(sample, arrival_s=last_s)


def stamped(arrived):
    driver = Osc(port=1, address="/imu")
    intake = Intake("violin", driver)
    return [intake.admit(Imu(sample.accel_g, sample.gyro_dps), sample.arrival_s) for sample in arrived]


def warned(samples):
    quality, shown = Quality("imu", Osc(port=1, address="/imu")), []
    for sample in samples:
        quality.see(sample)
        shown.append(quality.trouble(sample.arrival_s) is not None)
    return np.mean([each for each, sample in zip(shown, samples, strict=True) if sample.arrival_s > 5])


def played(samples, model):
    """The bow changes as (time sent, address), and the verdicts. Ticks fill the waits, as the engine's do."""
    verdicts, strokes, pushed_s = [], [], 0.0
    core = Core({"violin": Part(model)}, verdicts.append)
    for sample in samples:
        while sample.arrival_s - pushed_s > TICK_S:
            pushed_s += TICK_S
            core.push(Tick(pushed_s))
        pushed_s = sample.arrival_s
        strokes += [(pushed_s, x.address) for x in core.push(sample) if x.address in ("/violin/down", "/violin/up")]
    return strokes, verdicts


def partners(strokes, perfect):
    left = list(strokes)
    for time_s, address in perfect:
        if near := [each for each in left if each[1] == address and -0.06 < each[0] - time_s < 0.17]:
            left.remove(near[0])
    return len(strokes) - len(left)


def score(take, model, perfect, link, seed, stamp):
    """Counts: a perfect link's strokes, those kept, extra ones, pieces, those right. Then time errors and warnings."""
    arrived = list(over(link, list(take.inputs()), np.random.default_rng(seed)))
    stream = stamp(arrived)
    strokes, verdicts = played(stream, model)
    if perfect is None:
        said = announced_after(verdicts, take.labels, 1.5)
        counts = 0, 0, 0, len(said), sum(label.name == each for label, each in zip(take.labels, said, strict=True))
    else:
        counts = len(perfect), (kept := partners(strokes, perfect)), len(strokes) - kept, 0, 0
    return counts, [abs(ours.time_s - true.time_s) for ours, true in zip(stream, arrived, strict=True)], warned(stream)


def main(stamps=(stamped, list)):
    takes, trials = real_takes("bowing"), []
    for player in sum(VIOLINISTS, ()):
        model = load_model(trained(f"live-without-{player}", [take for take in takes if take.performer != player]))
        trials += [(medley(by(takes, player)), model, None)]
        strokes = [take for take in by(takes, player) if take.labels[0].name in ("detache", "martele")]
        trials += [(take, model, played(take.inputs(), model)[0]) for take in strokes]
    row("", "strokes", "extra", "medley", "error, ms", "warned")
    for name, link in LINKS.items():
        for stamp in stamps:
            scores = [score(*trial, link, seed, stamp) for seed, trial in enumerate(trials)]
            counts, errors_s, shown = zip(*scores, strict=True)
            strokes, kept, extra, pieces, right = map(int, np.sum(counts, axis=0))
            error_ms = f"{1000 * np.percentile(np.concatenate(errors_s), 95):.0f}"
            title = "  with true times" if stamp is list else name
            row(title, kept / strokes, extra / strokes, right / pieces, error_ms, float(np.mean(shown)))


if __name__ == "__main__":
    main()
