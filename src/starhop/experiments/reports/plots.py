"""Draws panels of figures with their intervals, as SVG."""

import io
import math
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

from starhop.experiments.reports.report import Drawing

_WIDTH, _NARROW_WIDTH = 10.5, 3.9
_NARROW_LABEL = 18
_LONGEST_LABEL = 56
_COLOURS = ("#2f55d4", "#d55e00", "#009e73", "#b5559a", "#e09f14", "#56b4e9", "#1d2433")
_MARKERS = "os^Dv<>PX"
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "starhop",
    "text.parse_math": False,  # Labels are users' text.
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#9aa4b8",
    "axes.titlesize": 10.5,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e9f0",
    "legend.frameon": False,
}
_VALUE_LOOK: dict[str, Any] = {"va": "center", "size": 8.5, "bbox": {"color": "white", "pad": 1}}


class Point(NamedTuple):
    at: Any
    """Its place along a line, or its row's name."""
    value: float
    interval: Sequence[float] | None = None


def lines(
    panels: Mapping[str, Mapping[str, Sequence[Point]]],
    along: str,
    ticks: Mapping[Any, str] | None = None,
    zero: bool = False,
) -> Drawing:
    """A panel for each title, with a line for each name. `ticks` labels the places, if they are few."""
    return Drawing(*(_lines(panels, along, ticks, zero, narrow) for narrow in (False, True)))


def _lines(
    panels: Mapping[str, Mapping[str, Sequence[Point]]],
    along: str,
    ticks: Mapping[Any, str] | None,
    zero: bool,
    narrow: bool,
) -> bytes:
    numeric = all(type(place) in (int, float) for place in ticks or ())
    places = {place: place if numeric else at for at, place in enumerate(ticks or ())}
    names = list(dict.fromkeys(name for series in panels.values() for name in series))
    columns = max(
        1, min(len(names), (40 if narrow else 90) // (8 + max(len(_label(name)) for name in names)))
    )
    with _figure(
        narrow, (2.4 * len(panels) if narrow else 3.3) + 0.25 * math.ceil(len(names) / columns)
    ) as figure:
        handles = {}
        for axes, (title, series) in zip(_panels(figure, len(panels), narrow), panels.items(), strict=True):
            if ticks and numeric and min(ticks) > 0 and max(ticks) > 10 * min(ticks):
                axes.set_xscale("log")
                axes.minorticks_off()
            for name, points in series.items():
                moved = (point._replace(at=places.get(point.at, point.at)) for point in points)
                ordered = sorted(moved, key=lambda point: point.at)
                handles[name] = _line(figure, axes, ordered, names.index(name), len(names), numeric)
            if ticks:
                axes.set_xticks(list(places.values()), [_label(text) for text in ticks.values()])
                if sum(len(text) + 2 for text in ticks.values()) * (3 if narrow else len(panels)) > 130:
                    axes.tick_params(axis="x", labelrotation=45)
            elif all(isinstance(point.at, int) for points in series.values() for point in points):
                axes.locator_params(axis="x", integer=True)
            if zero:
                axes.axhline(0, color="#5b6578", linewidth=0.8)
            axes.set(title=title, xlabel=_label(along))
            axes.grid(axis="y")
        figure.legend(handles.values(), map(_label, handles), loc="outside upper center", ncols=columns)
        return _svg(figure)


def rows(
    panels: Mapping[str, Sequence[Point]],
    bars: bool = False,
    zero: bool = False,
    form: Callable[[float], str] = "{:.2f}".format,
) -> Drawing:
    """A panel for each title, with a dot or a bar for each name. All panels have the same names."""
    return Drawing(*(_rows(panels, bars, zero, form, narrow) for narrow in (False, True)))


def _rows(
    panels: Mapping[str, Sequence[Point]], bars: bool, zero: bool, form: Callable[[float], str], narrow: bool
) -> bytes:
    names = [_label(point.at) for point in next(iter(panels.values()))]
    names = [textwrap.fill(name, _NARROW_LABEL) for name in names] if narrow else names
    height = 0.85 + (0.17 + 0.17 * (1 + max(name.count("\n") for name in names))) * len(names)
    with _figure(narrow, height * (len(panels) if narrow else 1)) as figure:
        for axes, (title, points) in zip(
            _panels(figure, len(panels), narrow, not narrow), panels.items(), strict=True
        ):
            for at, (_, value, interval) in enumerate(points):
                if bars:
                    axes.barh(at, value, 0.6, color="#a9bbf5")
                else:
                    axes.plot(value, at, "o", color=_COLOURS[0], markersize=5)
                if interval:
                    axes.plot(interval, [at, at], color=_COLOURS[0], linewidth=1.4)
                end = (interval[1] if interval else value, at)
                axes.annotate(form(value), end, (6, 0), textcoords="offset points", **_VALUE_LOOK)
            if zero:
                axes.axvline(0, color="#5b6578", linewidth=0.8)
            low, high = axes.get_xlim()
            axes.set(
                title=title,
                xlim=(low, high + (0.35 if narrow else 0.2) * (high - low)),
                ylim=(len(names) - 0.4, -0.6),
            )
            axes.set_yticks(range(len(names)), names)
            axes.tick_params(axis="y", length=0)
            axes.locator_params(axis="x", nbins=5)
            axes.grid(axis="x")
        return _svg(figure)


def duration(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _line(figure: Figure, axes: Axes, points: Sequence[Point], number: int, count: int, joined: bool) -> Any:
    colour, places = _COLOURS[number % len(_COLOURS)], [point.at for point in points]
    look: dict[str, Any] = {"marker": _MARKERS[number % len(_MARKERS)], "markersize": 4, "linewidth": 1.4}
    drawn = axes.plot(places, [point.value for point in points], "-" if joined else " ", color=colour, **look)
    for place, _, interval in points:
        if interval:
            drawn += axes.plot([place, place], interval, color=colour, linewidth=1, alpha=0.6)
    if len(drawn) > 1:
        # Each line is moved aside a little, so that the intervals do not hide each other.
        aside = min(2.5, 12 / count) * (number - (count - 1) / 2)
        for line in drawn:
            line.set_transform(offset_copy(axes.transData, figure, aside, units="points"))
    return drawn[0]


@contextmanager
def _figure(narrow: bool, height: float) -> Iterator[Figure]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # Text is kept as text, so the reader's fonts supply the letters that Matplotlib's lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield Figure((_NARROW_WIDTH if narrow else _WIDTH, height), layout="constrained")


def _panels(figure: Figure, count: int, narrow: bool, shared: bool = False) -> list[Axes]:
    return list(figure.subplots(*((count, 1) if narrow else (1, count)), sharey=shared, squeeze=False).flat)


def _svg(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Creator": "Starhop", "Date": None})
    return file.getvalue()


def _label(text: str) -> str:
    """Short enough to fit, and without the characters that XML forbids."""
    text = "".join(char if char.isprintable() else " " for char in text)
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…"
