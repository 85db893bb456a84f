"""Every command through the command line, on small inputs and on ten times the usual size, with its peak memory.

    python benchmarks/scale.py [--size small|large] [--keep FOLDER] [WORD ...]

Words choose commands by their titles. Training, replay and the console have benchmarks of their own. The inputs are
simulated, and IMU only. This process stays small, since a child's peak memory is never less than its parent's.
"""

import argparse
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DOWNBOW = [sys.executable, "-m", "downbow.cli"]
# Minutes of concert, takes of 3 s, parts and cues.
SIZES = {"small": (1, 12, 1, 5), "large": (180, 1000, 4, 500)}
HELP_TARGET_S, START_TARGET_S = 0.3, 2.0
COMMANDS = {
    "--help": "--help",
    "--version": "--version",
    "init": "init out/show.toml",
    "devices": "devices",
    "import, the concert": "import concert-list.csv -o concert",
    "import, the takes": "import takes.csv -o takes",
    "sessions list, the takes": "sessions list takes",
    "sessions export, the takes": "sessions export takes -o out/export",
    "sessions list, the recording": "sessions list recording.mcap",
    "sessions inspect": "sessions inspect recording.mcap",
    "sessions trim, 30 s": "sessions trim recording.mcap -o out/trimmed.mcap --start 20 --end 50",
    "sessions label": "sessions label recording.mcap legato --start 20 --end 25",
    "sessions repair": "sessions repair recording.mcap -o out/repaired.mcap",
    "sessions export, the recording": "sessions export recording.mcap -o out/export",
    "report": "report recording.mcap -o out/report.html",
    "calibrate, from the recording": "calibrate recording.mcap -o out/ada.json",
    "evaluate, the takes": "evaluate takes",
    "teach, the takes": "teach takes -o out/model",
    "check, listening for 1 s": "check live.toml --seconds 1",
    "record, for 1 s": "record live.toml --seconds 1 -o out/take.mcap",
    "service install": "service install live.toml --root out",
}
ORDERS = ["status", "arm", "scene next", "fire 1", "hold", "panic"]


def start(command, folder):
    with (folder / "log").open("a") as log:
        environment = os.environ | {"STATE_DIRECTORY": str(folder / "out")}
        return subprocess.Popen([*DOWNBOW, *command.split()], cwd=folder, env=environment, stdout=log, stderr=log)


def finish(title, process, folder, began_s, ended_s=None):
    _, status, usage = os.wait4(process.pid, 0)
    wall_s = (ended_s or time.perf_counter()) - began_s
    peak_mb = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    fault = f"  FAILED: {(folder / 'log').read_text().splitlines()[-1]}" if status else ""
    print(f"{title:34}{wall_s:8.2f}{usage.ru_utime + usage.ru_stime:8.2f}{peak_mb:8.0f}{fault}", flush=True)
    return not status


def measure(title, command, folder):
    began_s = time.perf_counter()
    return finish(title, start(command, folder), folder, began_s)


def rig_for(folder):
    rig = socket.socket(type=socket.SOCK_DGRAM)
    rig.bind(("127.0.0.1", 0))
    rig.settimeout(60)
    show = (folder / "show.toml").read_text()
    (folder / "live.toml").write_text(show.replace("port = 0", f"port = {rig.getsockname()[1]}"))
    return rig


def measure_running_show(folder):
    with rig_for(folder) as rig:
        began_s, daemon = time.perf_counter(), start("run live.toml", folder)
        try:
            while not rig.recv(1024).startswith(b"/downbow/heartbeat"):
                pass
            heartbeat_s = time.perf_counter()
            passed = [measure(order, f"{order} --show live.toml", folder) for order in ORDERS]
        finally:
            daemon.terminate()
        return finish("run, to the first heartbeat", daemon, folder, began_s, heartbeat_s) and all(passed)


def measure_size(size, folder, words):
    def wanted(title):
        return not words or any(word in title for word in words)

    print("\n{}: a concert of {} min, {} takes, {} parts, {} cues".format(size, *SIZES[size]))
    if not (folder / "show.toml").exists():
        folder.mkdir(parents=True, exist_ok=True)
        maker = Path(__file__).with_name("scale_inputs.py")
        subprocess.run([sys.executable, maker, folder, *map(str, SIZES[size])], check=True)
    print(f"{'':34}{'wall s':>8}{'CPU s':>8}{'peak MB':>8}")
    passed = []
    for title, command in COMMANDS.items():
        if wanted(title) or (title == "import, the takes" and not (folder / "takes").exists()):
            with rig_for(folder):
                passed.append(measure(title, command, folder))
            shutil.rmtree(folder / "out", ignore_errors=True)
    return (not wanted("run") or measure_running_show(folder)) and all(passed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--size", choices=SIZES)
    parser.add_argument("--keep", type=Path, help="Make the inputs here, or use those that are here already.")
    options = parser.parse_args()
    print(f"Targets: --help under {HELP_TARGET_S} s, and the first heartbeat under {START_TARGET_S:g} s.")
    with tempfile.TemporaryDirectory() as scratch:
        root = (options.keep or Path(scratch)).absolute()
        results = [measure_size(size, root / size, options.words) for size in SIZES if options.size in (None, size)]
    sys.exit(not all(results))
