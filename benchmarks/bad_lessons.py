"""Calibrations and lessons with dropouts, or with a player who does not play. All is simulated but the part `real`.

Name the parts to run: calibrating, teaching, waiting, real. The default is all.
"""

import sys
import tempfile
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
from real_data import VIOLINISTS, at_tempo, by, real_takes, row

from downbow.calibration.teaching import reviewer_for, teach
from downbow.recognition.model import load_model
from downbow.simulator import Passage, Player
from downbow.streams.errors import DownbowError
from downbow.streams.takes import Label

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from lesson_kit import EXERCISE_PHASES, LESSON_PHASES, Dropout, calibrated, taught, violinist

LENGTHS_S = (0.5, 1.0, 2.0, 3.5, 5.0)
EXTREMES_S = (0.5, 5.0)  # for lessons with pictures or sound, which take several seconds each
VIOLINS = (("imu",), ("depth",), ("imu", "depth"))
PIANOS = (("camera", "audio"), "hand")


def tally(kind, phases, lengths_s, outcome):
    """Every phase and length, by turns live and from a session. The rest is drawn at random."""
    rng, sensors, counts = np.random.default_rng(0), ("camera",) if kind == "hand" else kind, Counter()
    for (phase, start_s), (length, seconds) in product(enumerate(phases.values()), enumerate(lengths_s)):
        dropout = Dropout(str(rng.choice(sensors)), start_s, seconds, bool(rng.integers(2)))
        said = outcome(kind, dropout, (phase + length) % 2 == 1, int(rng.integers(2)))
        counts[said if said in ("right", "refused") else "bad"] += 1
        if said not in ("right", "refused"):
            print(f"  {dropout}: {said}")
    row(kind if kind == "hand" else "+".join(kind), counts["right"], counts["refused"], counts["bad"])


def calibrating():
    row("Calibrating", "right", "refused", "neither")
    for kind in VIOLINS:
        tally(kind, EXERCISE_PHASES, LENGTHS_S, calibrated)


def teaching():
    def outcome(kind, dropout, live, spoilt):
        with tempfile.TemporaryDirectory() as folder:
            return taught(kind, dropout, live, Path(folder), spoilt=spoilt)

    row("Teaching", "right", "refused", "neither")
    for kind in (*VIOLINS, *PIANOS):
        tally(kind, LESSON_PHASES, LENGTHS_S if kind == ("imu",) else EXTREMES_S, outcome)


def installed(take):
    try:
        return not teach([take], load_model(None)).refusal
    except DownbowError:
        return False


def waiting():
    row("Installed, of 20 players", "as legato", "as new")
    idle = ("bow_set", "ready", "fidget", "talk", "page_turn", "step", "walk", "knock", "wave", "circle")
    for passage in (*(Passage(name, 8) for name in idle), Passage("legato", 8, 0.25, 0.05)):
        takes = [[violinist([passage], x, player=Player.random(n)) for n in range(20)] for x in ("legato", "new")]
        row(passage.activity, *(sum(map(installed, each)) for each in takes))


def real():
    row("Real violinists, the starter", "kept", "least", "installed", "half speed")
    for player in sum(VIOLINISTS, ()):
        takes, kept = by(real_takes("bowing"), player), []
        for take in takes:
            reviewer = reviewer_for(take, load_model(None), hand=False)
            for item in take.inputs():
                reviewer.push(item)
            reviews = [reviewer.review(Label(start_s, start_s + 8, take.labels[0].name)) for start_s in (0, 7, 14)]
            kept += [sum(x.end_s - x.start_s for x in review.kept) / 8 for review in reviews]
        slow = next(at_tempo(take, 0.5) for take in takes if take.labels[0].name == "legato")
        row(player, float(np.mean(kept)), float(min(kept)), f"{sum(map(installed, takes))} of 8", str(installed(slow)))


if __name__ == "__main__":
    for part in (calibrating, teaching, waiting, real):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
