"""Plot simulated takes beside real ones, and print how large each sensor's signal is in both.

Only the violinists on whom the simulator's ranges were set (p1 and p2) are shown. The real takes are by Dalmazzo,
Waddell and Ramírez, Frontiers in Psychology 11:575971 (2021), CC BY-NC-SA 4.0: do not ship the picture.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.signal import welch

from downbow.simulator import Passage, Player, perform
from downbow.streams.samples import IMU_RATE_HZ

BOWING = Path(__file__).resolve().parents[2] / "shared" / "data" / "bowing"
PERFORMERS = ("p1", "p2")
# Strokes a second as each performer plays the exercise, and the seconds worth showing.
EXERCISES = {
    "detache": ((2.67, 2.67), 4),
    "legato": ((0.67, 0.33), 8),
    "martele": ((1.33, 1.33), 5),
    "tremolo": ((11.7, 12.0), 2),
}
SENSORS = {"gyro, °/s": slice(3, 6), "accelerometer, g": slice(0, 3)}
SIMULATED_PLAYERS = 40
SKIP_S = 6


def real(performer, name):
    return np.loadtxt(BOWING / f"{performer}-{name}.csv", delimiter=",", skiprows=1)[:, 1:]


def simulated(seed, name):
    imu = perform([Passage(name, 23, EXERCISES[name][0][seed % 2])], Player.random(seed), seed=seed).imu
    readings = np.hstack([imu.accel_g, imu.gyro_dps])
    return readings - readings.mean(0)  # as was done to the real takes


def spectrum(readings):
    hz, power = welch(readings, IMU_RATE_HZ, nperseg=128, axis=0)
    return hz, power.sum(1)


def size(readings):
    return np.sqrt(readings.var(0).sum())


def draw_row(axes, name, sensor, reals, fakes):
    span = slice(int(SKIP_S * IMU_RATE_HZ), int((SKIP_S + EXERCISES[name][1]) * IMU_RATE_HZ))
    titles = [f"real {performer}" for performer in PERFORMERS] + ["simulated 0", "simulated 1"]
    for axis, title, readings in zip(axes, titles, reals + fakes[:2], strict=False):
        axis.plot(np.arange(span.stop - span.start) / IMU_RATE_HZ, readings[span], lw=1, label=list("xyz"))
        axis.set_title(f"{name}, {title}")
        axis.sharey(axes[0])
    axes[0].set_ylabel(sensor)
    low, high = np.percentile([spectrum(readings)[1] for readings in fakes], (5, 95), axis=0)
    axes[-1].fill_between(spectrum(reals[0])[0], low, high, color="0.8", label="simulated, 5-95%")
    for performer, readings in zip(PERFORMERS, reals, strict=True):
        axes[-1].semilogy(*spectrum(readings), label=performer)
    axes[-1].set_title("power against Hz")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path("benchmarks/out/simulator_beside_real.png"))
    output = parser.parse_args().output
    if not BOWING.is_dir():
        sys.exit(f"This needs the real takes in {BOWING}.")
    figure = Figure(figsize=(22, 18), layout="constrained")
    rows = iter(figure.subplots(len(EXERCISES) * len(SENSORS), 5))
    print(f"{'root mean square':28}{'p1':>8}{'p2':>8}   simulated, 5% to 95% of {SIMULATED_PLAYERS} players")
    for name in EXERCISES:
        takes = [real(p, name) for p in PERFORMERS], [simulated(seed, name) for seed in range(SIMULATED_PLAYERS)]
        for sensor, columns in SENSORS.items():
            reals, fakes = ([readings[:, columns] for readings in group] for group in takes)
            draw_row(next(rows), name, sensor, reals, fakes)
            low, high = np.percentile([size(readings) for readings in fakes], (5, 95))
            print(f"{name:10}{sensor:18}{size(reals[0]):8.3g}{size(reals[1]):8.3g}   {low:.3g} to {high:.3g}")
    figure.axes[0].legend()
    figure.axes[4].legend()
    output.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(output, dpi=80)
    print(f"Wrote {output}")


if __name__ == "__main__":
    main()
