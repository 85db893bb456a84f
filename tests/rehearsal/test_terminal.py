import os
import re
import signal
from contextlib import contextmanager, suppress

import pytest
from rehearsal_kit import replaying, write_concert
from sensor_bench import eventually
from stage_kit import Background, Receiver

from downbow.streams.session import open_session
from downbow.streams.session.codec import Marker

fcntl, pty, termios = map(pytest.importorskip, ("fcntl", "pty", "termios"))


class Screen(Background):
    def __init__(self, master):
        self.master, self._written = master, b""

    def run(self):
        with suppress(OSError):
            while data := os.read(self.master, 65536):
                self._written += data

    def press(self, keys, shows):
        since = len(self._written)
        os.write(self.master, keys.encode())
        eventually(lambda: re.search(shows, self.text(since)), 60)

    def text(self, since=0):
        return re.sub(r"\x1b\[[?\d;]*[a-zA-Z]", "", self._written[since:].decode(errors="ignore"))


def take_the_terminal():
    fcntl.ioctl(0, termios.TIOCSCTTY)
    for number in (signal.SIGINT, signal.SIGHUP):  # A test run in the background inherits these as ignored.
        signal.signal(number, signal.SIG_DFL)


@contextmanager
def in_a_terminal(*arguments):
    master, line = pty.openpty()
    termios.tcsetwinsize(line, (24, 100))
    streams = {"stdin": line, "stdout": line, "env": os.environ | {"TERM": "xterm"}, "start_new_session": True}
    before = termios.tcgetattr(line)
    with Screen(master) as screen:
        try:
            with replaying(*arguments, preexec_fn=take_the_terminal, **streams) as replay:
                yield screen, replay
            assert termios.tcgetattr(master) == before
        finally:
            os.close(line)
    os.close(master)


def test_the_keys_work_the_transport(tmp_path):
    path = write_concert(tmp_path / "a.mcap")
    with in_a_terminal(path, "--paused", "--against", "sent") as (screen, replay):
        screen.press("", r"REPLAY  paused  0:00.0 of 0:30.0[\s\S]*Nothing is sent")
        screen.press(".\x1b[C", r"paused  0:15.0[\s\S]*starter: violin legato +as sent: legato")
        screen.press("mrépété\r", "space pause")
        screen.press("gcoda\r", r"0:24.0 .*HOLD")
        screen.press("gfinale\r", "neither a time")
        screen.press("gRÉP\r", "paused  0:15.0")
        screen.press("[\x1b[C]++s ", r"playing 0:1[5-9].*2×  loop 0:15.0–0:20.0[\s\S]*as sent: violin legato +starter")
        screen.press("q", "announcements")
        assert replay.wait(60) == 0
    assert Marker(15, "répété") in open_session(path).markers


def test_a_script_that_is_run_from_a_terminal_still_ends_by_itself(tmp_path):
    with in_a_terminal(write_concert(tmp_path / "a.mcap"), "--as-sent", "--speed", "50") as (screen, replay):
        assert replay.wait(60) == 0
    assert "violin  legato" in screen.text()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGHUP])
def test_an_interrupted_loop_leaves_the_rig_at_rest(tmp_path, how):
    loop = write_concert(tmp_path / "a.mcap"), "--as-sent", "--from", "14", "--to", "18", "--loop"
    with Receiver() as rig, in_a_terminal(*loop, "--osc", f"127.0.0.1:{rig.port}") as (_, replay):
        rig.wait_for("/violin/is/legato", 1)
        replay.send_signal(how)
        replay.wait(60)
        rig.wait_for("/downbow/replay", 0)
    assert (rig.values("/violin/is/legato")[-1], rig.values("/violin/articulation")[-1]) == (0, "rest")


def test_ctrl_z_does_not_suspend_and_ctrl_c_leaves_the_rig_at_rest(tmp_path):
    loop = write_concert(tmp_path / "a.mcap"), "--as-sent", "--from", "14", "--to", "18", "--loop"
    with Receiver() as rig, in_a_terminal(*loop, "--osc", f"127.0.0.1:{rig.port}") as (screen, replay):
        rig.wait_for("/violin/is/legato", 1)
        screen.press("\x1a+", "1.5×")
        os.write(screen.master, b"\x03")
        assert replay.wait(60) == 130
        rig.wait_for("/downbow/replay", 0)
    assert rig.values("/violin/is/legato")[-1] == 0


def test_closing_the_terminal_leaves_the_rig_at_rest(tmp_path):
    loop = write_concert(tmp_path / "a.mcap"), "--as-sent", "--from", "14", "--to", "18", "--loop"
    master, line = pty.openpty()
    streams = {"stdin": line, "stdout": line, "env": os.environ | {"TERM": "xterm"}, "start_new_session": True}
    with Receiver() as rig:
        with replaying(*loop, "--osc", f"127.0.0.1:{rig.port}", preexec_fn=take_the_terminal, **streams) as replay:
            os.close(line)
            rig.wait_for("/violin/is/legato", 1)
            os.close(master)
            replay.wait(60)
        rig.wait_for("/downbow/replay", 0)
    assert rig.values("/violin/is/legato")[-1] == 0


def test_keys_that_arrive_together_are_told_apart(tmp_path):
    with in_a_terminal(write_concert(tmp_path / "a.mcap"), "--paused", "--as-sent") as (screen, replay):
        screen.press("", "paused  0:00.0")
        screen.press("\x1b[C\x1bOC\x1b[1;5C\x1b[C\x1b[Dgé x\x7fb", r"paused  0:10.0[\s\S]*marker: é b▏")
        screen.press("\x1b", "space pause")
        screen.press("\x1b[H", "paused  0:00.0")
        screen.press("\x03", "")
        assert replay.wait(60) == 130
