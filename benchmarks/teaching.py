"""A model trained on three violinists is taught the first 8 s of each take of the fourth, and scored on the rest."""

import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from real_data import VIOLINISTS, by, medley_accuracy, real_takes, row, trained

from downbow.recognition.model import load_model
from downbow.streams.session import write_take

TAUGHT_S = 8.0


def beginning(take):
    labels = (replace(take.labels[0], end_s=TAUGHT_S),)
    return replace(take, labels=labels, inputs=lambda: (item for item in take.inputs() if item.time_s < TAUGHT_S))


def main():
    takes, scores = real_takes("bowing"), []
    row("Medley of the remainder, 1.5 s", "untaught", "taught", "from starter", "seconds")
    for player in sys.argv[1:] or sum(VIOLINISTS, ()):
        own = by(takes, player)
        remainder = [replace(take, labels=(replace(take.labels[0], start_s=TAUGHT_S),)) for take in own]
        base = trained(f"live-without-{player}", [take for take in takes if take.performer != player])
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            for take in own:
                write_take(folder / f"{take.name}.mcap", beginning(take))
            command = [sys.executable, "-m", "downbow.cli", "teach", folder]
            started_s = time.perf_counter()
            subprocess.run([*command, "--from", base, "-o", folder / "taught"], check=True, capture_output=True)
            took_s = time.perf_counter() - started_s
            subprocess.run([*command, "-o", folder / "starter"], check=True, capture_output=True)
            models = [load_model(path) for path in (base, folder / "taught", folder / "starter")]
        scores.append([medley_accuracy(remainder, model)[0] for model in models])
        row(player, *map(float, scores[-1]), f"{took_s:.1f}")
    row("mean", *np.mean(scores, axis=0).tolist())


if __name__ == "__main__":
    main()
