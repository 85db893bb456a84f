"""A stranger's install, and whom it talks to. Needs Linux, git, strace, iproute2 and a package index.

The last commit is installed with pip, from a built wheel and from a git URL, into empty environments, and each plays
the demo. Then the demo and a full show run under strace, and every address that they use is listed. All of that happens
in a private network with only loopback, where an attempt to reach anything else still shows.
"""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.request import urlopen

import psutil
from live_show import Armband, Receiver, detache, eventually

from downbow.streams.session import open_session, write_take

REPOSITORY = Path(__file__).resolve().parents[1]
RIG, IMU, CONTROL, CONSOLE, OSCQUERY, ARTNET, SACN = 9000, 8000, 9001, 8765, 9002, 6454, 5568
SHOW = f"""
cues = [
    {{ on = "violin.down", to = "rig", address = "/spark" }},
    {{ on = "violin.down", to = "artnet", channel = 1 }},
    {{ follow = "violin.energy", to = "sacn", channel = 1 }},
]
parts.violin.imu = {{ driver = "osc", port = {IMU}, preset = "ngimu" }}
parts.violin.depth = {{ driver = "session", path = "depth.mcap", loop = true }}
outputs.rig.port = {RIG}
outputs.artnet = {{ protocol = "artnet", port = {ARTNET} }}
outputs.sacn = {{ protocol = "sacn", port = {SACN} }}
control.port = {CONTROL}
console.port = {CONSOLE}
oscquery.port = {OSCQUERY}
record.folder = "sessions"
"""
CALL = re.compile(r"\d+ +(?:<\.\.\. )?(\w+)")
ADDRESS = re.compile(r'sin6?_port=htons\((\d+)\).*?"([^"]+)"')


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


def install(folder, source, constraints):
    run(sys.executable, "-m", "venv", folder)
    began_s = time.perf_counter()
    run(folder / "bin/pip", "install", "--quiet", "--disable-pip-version-check", "-c", constraints, source)
    size_mb = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6
    print(f"{folder.name}: installed in {time.perf_counter() - began_s:.0f} s, {size_mb:.0f} MB", flush=True)


def start(environment, *arguments, trace=None):
    """With none of this shell's variables, in a folder that is also its home."""
    strace = ["strace", "-f", "--seccomp-bpf", "-s0", "-e", "trace=network", "-o", trace] if trace else []
    variables = {"PATH": os.defpath, "HOME": str(Path.cwd())}
    with Path("log").open("a") as log:
        command = [*strace, environment / "bin/downbow", *map(str, arguments)]
        return subprocess.Popen(command, env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log)


def fetch(port):
    try:
        with urlopen(f"http://127.0.0.1:{port}/", timeout=10) as page:
            return page.read()
    except OSError:
        return b""


def play_demo(environment, trace=None):
    with Receiver(RIG) as rig:
        assert start(environment, "demo", "--seconds", 8, trace=trace).wait() == 0, Path("log").read_text()
    heard = {address for address, _ in rig.messages}
    assert heard >= {"/violin/down", "/violin/articulation", "/piano/technique", "/downbow/heartbeat"}, heard
    print(f"{environment.name}: the demo sent {len(rig.messages)} messages to {len(heard)} addresses", flush=True)


def play_show(environment, trace):
    write_take(Path("depth.mcap"), detache().take(["depth"], (106, 128)))
    Path("show.toml").write_text(SHOW)
    with Receiver(RIG) as rig, Armband(IMU):
        tracer = start(environment, "run", "show.toml", trace=trace)
        daemon = None
        try:
            rig.wait_for("/downbow/heartbeat")
            (daemon,) = psutil.Process(tracer.pid).children()
            assert start(environment, "arm").wait() == 0
            rig.wait_for("/spark")
            eventually(lambda: fetch(CONSOLE) and fetch(OSCQUERY))
            daemon.send_signal(signal.SIGHUP)
            eventually(lambda: "reloaded" in Path("log").read_text())
            rig.next("/spark")
            assert start(environment, "panic").wait() == 0
        finally:
            (daemon or tracer).terminate()
        assert tracer.wait() == 0, Path("log").read_text()
    (recording,) = Path("sessions").iterdir()
    print(f"{environment.name}: the show ran, and recorded {open_session(recording).duration_s:.0f} s", flush=True)


def only_uses(title, trace, ports):
    """An answer to someone who asked is no contact. The rig must be among what is found, or the trace is not read."""
    used, askers = {}, set()
    for line in trace.read_text().splitlines():
        call = CALL.match(line)
        for port, host in ADDRESS.findall(line) if call else ():
            if call[1].startswith(("recv", "accept", "getpeername")):
                askers.add((host, int(port)))
            elif call[1].startswith(("bind", "connect", "send")) and not (
                call[1] == "sendto" and (host, int(port)) in askers
            ):
                used.setdefault((host, int(port)), set()).add(call[1])
    named = {("127.0.0.1", port) for port in ports}
    print(f"{title} used:")
    for (host, port), calls in sorted(used.items()):
        print(f"  {host}:{port:<6}{', '.join(sorted(calls)):10}{'' if (host, port) in named else 'NOT NAMED'}")
    for path in sorted(set(re.findall(r"connect\(.*sun_path=(@?\"[^\"]*\")", trace.read_text()))):
        print(f"  {path}, a socket on this computer")
    return ("127.0.0.1", RIG) in used and used.keys() <= named


def try_out(wheel, git):
    run("ip", "link", "set", "lo", "up")
    play_demo(git)
    play_demo(wheel, demo_trace := Path("demo.trace"))
    play_show(wheel, show_trace := Path("show.trace"))
    return only_uses("The demo", demo_trace, [RIG, CONSOLE]) & only_uses(
        "The show", show_trace, [RIG, IMU, CONTROL, CONSOLE, OSCQUERY, ARTNET, SACN]
    )


def main():
    with tempfile.TemporaryDirectory() as scratch:
        clone, wheel, git, home = (Path(scratch, name) for name in ("clone", "wheel", "git", "home"))
        run("git", "clone", "--quiet", REPOSITORY, clone)
        install(git, f"git+{REPOSITORY.as_uri()}", clone / "constraints.txt")
        run(git / "bin/pip", "wheel", "--quiet", "--disable-pip-version-check", "--no-deps", "-w", scratch, clone)
        install(wheel, *Path(scratch).glob("downbow-*.whl"), clone / "constraints.txt")
        home.mkdir()
        return subprocess.run(
            ["unshare", "-rn", sys.executable, Path(__file__).resolve(), wheel, git], cwd=home
        ).returncode


if __name__ == "__main__":
    sys.exit(not try_out(*map(Path, sys.argv[1:])) if sys.argv[1:] else main())
