"""Real child processes. The child's code is written to a folder on its import path."""

import subprocess
import sys
import threading
import time
from contextlib import closing, suppress

import numpy as np
import psutil
import pytest
from sensor_bench import eventually

from downbow.streams.launcher import ChildProcess
from downbow.streams.samples import DepthFrame

CHILD = """
import os, sys, time

def serve(parent, task, *args):
    if task == "echo":
        from downbow.streams.samples import Input
        print("a library's greeting", flush=True)
        parent.send(args, sys.stdin.read())
        for message in parent.messages(Input):
            parent.send(*message)
        return
    elif task == "raise":
        raise ValueError("no such\\nthing: é")
    elif task == "exit":
        os.write(2, b"noise\\n" * 100_000 + b"out of luck\\n\\n")
        os._exit(3)
    parent.send(os.getpid(), "numpy" in sys.modules)
    if task == "tidy":
        parent.gone.wait()
        open(args[0], "w").close()
    time.sleep(600)
"""


@pytest.fixture(autouse=True)
def child_module(tmp_path, monkeypatch):
    (tmp_path / "a_child.py").write_text(CHILD, encoding="utf-8")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))


def has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def test_messages_cross_whole_and_the_standard_streams_are_not_used_for_them():
    picture = np.random.default_rng(0).integers(0, 65536, (424, 512), np.uint16)
    with closing(ChildProcess("a_child", "echo", {"é": None})) as child:
        answers = child.messages(DepthFrame)
        assert next(answers) == [[{"é": None}], ""]
        child.send("frame", DepthFrame("violin", 1.0, 2.0, picture))
        word, frame = next(answers)
    assert word == "frame" and np.array_equal(frame.depth_mm, picture)
    assert list(answers) == []


@pytest.mark.parametrize(
    ("task", "words"),
    [("raise", "exit status 1: ValueError: no such thing: é, at "), ("exit", "exit status 3: out of luck")],
)
def test_a_crash_is_reported_with_its_last_words(task, words):
    with closing(ChildProcess("a_child", task)) as child:
        assert list(child.messages()) == []
        assert child.last_words().startswith(words)
        child.send("dropped")


def test_a_child_is_small_and_shows_other_users_no_password():
    with closing(ChildProcess("a_child", "sleep", "secret-word", low_priority=True)) as child:
        pid, has_numpy = next(child.messages())
        process = psutil.Process(pid)
        assert not has_numpy and "secret-word" not in f"{process.cmdline()}{process.environ()}"
        assert process.net_connections("all") == []
    assert has_ended(pid)


def test_a_busy_child_tidies_up_and_ends_when_its_parent_is_killed(tmp_path):
    code = (
        "import sys; from downbow.streams.launcher import ChildProcess;"
        "child = ChildProcess('a_child', 'tidy', sys.argv[1]); print(next(child.messages())[0], flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", code, tmp_path / "tidied"], stdin=-1, stdout=-1) as parent:
        pid = int(parent.stdout.readline())
        parent.kill()
    eventually(lambda: has_ended(pid))
    assert (tmp_path / "tidied").exists()


def test_closing_ends_a_child_that_takes_no_messages_and_frees_the_sender():
    child = ChildProcess("a_child", "sleep")
    pid, _ = next(child.messages())
    sender = threading.Thread(target=lambda: [child.send("x" * 100_000) for _ in range(100)], daemon=True)
    sender.start()
    time.sleep(0.3)
    assert sender.is_alive()
    child.close()
    sender.join(10)
    assert has_ended(pid) and not sender.is_alive()
