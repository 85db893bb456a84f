"""Logs as other programs write them, and importing as a user does."""

from pathlib import Path

import numpy as np
import pytest
from stage_kit import downbow

from downbow.streams.session import open_session

CASES = Path(__file__).resolve().parents[2] / "shared" / "cases"
G = 9.80665


def case(name):
    return CASES / name if (CASES / name).is_dir() else pytest.skip(f"needs ../shared/cases/{name}")


def motion(time_s):
    """(n, 6) in g and °/s: an arm that swings 1.33 times a second."""
    w = 2 * np.pi * 1.33 * np.asarray(time_s)
    sin, cos = np.sin(w), np.cos(w)
    return np.column_stack([0.4 * sin, 0.2 * cos, 1 + 0.1 * np.sin(2 * w), 30 * cos, 20 * sin, 90 * cos])


def write_log(path, header, *columns, separator=","):
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = np.column_stack([np.asarray(column, object) for column in columns])
    lines = [header, *(separator.join(map(str, row)) for row in rows.tolist())]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def write_plain(path, seconds=8, scale=1.0):
    time_s = np.arange(50 * seconds) / 50
    return write_log(path, "t,ax,ay,az,gx,gy,gz", time_s, scale * motion(time_s))


def imported(listing, out, *options):
    """The sessions in `out` by name."""
    downbow("import", listing, "-o", out, *options)
    return {path.stem: open_session(path) for path in out.glob("*.mcap")}


def listed(folder, text):
    (folder / "takes.csv").write_text(text, encoding="utf-8")
    return folder / "takes.csv"


def rows_of(session):
    return np.array([(each.time_s, *each.accel_g, *each.gyro_dps) for each in session.entries(["imu"])])
