import time

from starhop.support.progress_bars import ProgressBars


def test_long_work_reports_the_time_left_on_standard_error(monkeypatch, capsys):
    clock = iter([0, 1, 20])
    with monkeypatch.context() as patch:
        bars = ProgressBars()
        patch.setattr(time, "monotonic", lambda: next(clock))
        with bars.task("Training", 8) as advance:
            advance(1)
            advance(1)
    assert tuple(capsys.readouterr()) == ("", "Training: 25%, about 0:01:00 left\n")
