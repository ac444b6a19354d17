from xml.etree import ElementTree

import pytest

import starhop
from starhop.experiments.reports import plots
from starhop.experiments.reports.of_study import study_report
from starhop.experiments.reports.plots import Point
from tests.experiments.helpers import LOG, TINY


@pytest.fixture
def figures(monkeypatch):
    """What would have been saved, which is quicker to read than SVG."""
    drawn = []
    monkeypatch.setattr(plots, "_svg", lambda figure: drawn.append(figure) or b"")
    return drawn


@pytest.fixture
def drawn(runs, figures):
    def run(name, **options):
        options = {"settings": TINY, "cache": runs, "threads": 1, "progress": False} | options
        result = starhop.study(name, LOG, **options).result
        study_report(result)
        return result["rows"], [
            figure.axes for figure in figures[::2]
        ]  # Each is followed by its form for a phone.

    return run


def test_lines_show_the_means_their_intervals_and_the_differences_from_each_reference(drawn):
    rows, (scores, by_model, by_value) = drawn(
        "depth", models=["sgnn-hn", "sgnn-sr"], vary={"layers": [2, 1]}
    )
    two, one = (row["new_items"]["mrr"] for row in rows[2:])
    line, *intervals = scores[1].lines[3:]
    assert (scores[1].get_title(), scores[1].get_xscale()) == ("MRR@20", "linear")
    assert line.get_xydata().tolist() == [[1, one["mean"]], [2, two["mean"]]]
    assert [tuple(interval.get_ydata()) for interval in intervals] == [one["interval"], two["interval"]]
    against_model, against_value = by_model[1].lines[1], by_value[1].lines[2]
    assert list(against_model.get_ydata()) == [cell["against_model"]["difference"] for cell in (one, two)]
    assert list(against_value.get_ydata()) == [0, two["against_value"]["difference"]]
    assert line.get_color() == against_model.get_color() == against_value.get_color()


def test_bars_and_dots_stand_beside_their_models(drawn):
    rows, (times, scores, _) = drawn("cost", models=["sgnn-hn", "s-pop"])
    assert [label.get_text() for label in times[0].get_yticklabels()] == ["sgnn-hn (fast recipe)", "s-pop"]
    assert [bar.get_width() for bar in times[0].patches] == [row["cpu_seconds"] for row in rows]
    dots = [dot.get_xydata().tolist() for dot in scores[0].lines[::2]]
    assert dots == [[[row["new_items"]["recall"]["mean"], at]] for at, row in enumerate(rows)]


def test_convergence_is_drawn_against_epochs_and_seconds(drawn):
    (row,), (epochs, seconds, _) = drawn("convergence", models=["hogan"], settings=TINY | {"epochs": 3})
    for panels, along in (epochs, "epoch"), (seconds, "seconds"):
        assert panels[1].lines[0].get_xydata().tolist() == [[at[along], at["mrr@20"]] for at in row["curve"]]


@pytest.mark.parametrize(
    ("places", "scale", "expected"),
    [
        ([1e-3, 1e-8], "log", [1e-3, 1e-8]),
        ([0, 100], "linear", [0, 100]),
        (["gru", "none"], "linear", [0, 1]),
    ],
)
def test_the_axis_suits_the_values(figures, places, scale, expected):
    plots.lines({"": {"model": [Point(place, 1) for place in places]}}, "", {one: str(one) for one in places})
    (axes,) = figures[0].axes
    assert (axes.get_xscale(), list(axes.get_xticks())) == (scale, expected)


def test_a_label_stays_text():
    svg = plots.lines({"": {"_<b>$x^$\x1b茶": [Point(1, 1)]}}, "").wide
    assert "_<b>$x^$ 茶" in ElementTree.fromstring(svg).itertext()
