from types import SimpleNamespace

from downbow.cli import progress


def test_a_long_preparation_does_not_inflate_the_time_left_or_fill_the_log(monkeypatch, capsys):
    clock = SimpleNamespace(now_s=0.0, monotonic=lambda: clock.now_s)
    monkeypatch.setattr(progress, "time", clock)
    with progress.showing_progress() as report:
        for number in range(1, 301):
            clock.now_s += 1.0
            report(f"Reading sessions ({number} of 300)", 0.0)
        clock.now_s += 60.0
        report("Training", 0.1)
    lines = capsys.readouterr().err.splitlines()
    assert lines[-1] == "Training: 10%, about 9 min left"
    assert len(lines) < 30
