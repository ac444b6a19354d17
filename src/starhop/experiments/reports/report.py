"""A report's parts, and how they are written to files. Importing this draws nothing."""

import base64
import os
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

from starhop.errors import SettingsError
from starhop.experiments.tables import Table
from starhop.support.outputs import ResultFile

FilePath = str | os.PathLike[str]


class Drawing(NamedTuple):
    """As SVG."""

    wide: bytes
    narrow: bytes
    """For a phone, with the panels one under the other."""


@dataclass(frozen=True)
class Plot:
    name: str
    """Of its file, without the ending."""
    caption: str
    drawing: Drawing

    @property
    def address(self) -> str:
        return _address(self.drawing.wide)

    @property
    def narrow_address(self) -> str:
        return _address(self.drawing.narrow)


def _address(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    plots: Sequence[Plot] = ()
    tables: Sequence[Table] = ()
    graphs: Sequence[Sequence[dict[str, Any]]] = ()
    """Rows of star graphs. Each has a `name`, a `caption`, and the `clicks` that graph.js takes."""
    sessions: Sequence[dict[str, Any]] = ()
    """Each has its `clicks`, numbered from `first`, its `target` and `outcome`, and the `listed` items."""


@dataclass(frozen=True)
class Report:
    title: str
    subtitle: str
    command: str | None
    sections: Sequence[Section]
    notes: Sequence[str]

    def html(self) -> str:
        import jinja2

        # The server's page lends its look and its drawing of a star graph.
        folders = [
            str(resources.files("starhop").joinpath(one)) for one in ("experiments/reports", "serving/page")
        ]
        templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(folders),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        return templates.get_template("report.html").render(vars(self))

    def save(self, path: FilePath | None, plots: FilePath | None = None) -> None:
        """Write the HTML file, and each plot as SVG to the folder `plots`."""
        check_places(path, plots)
        if path is not None:
            _report_file(path).write(self.html().encode(errors="replace"))
        if plots is not None:
            for plot in (plot for section in self.sections for plot in section.plots):
                ResultFile(Path(plots, f"{plot.name}.svg"), "--plots", "a plot").write(plot.drawing.wide)


def check_places(path: FilePath | None, plots: FilePath | None) -> None:
    """Refuse now what could not be written after a long run."""
    if plots is not None:
        try:
            Path(plots).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SettingsError(f"Cannot make the folder --plots {plots}: {error.strerror}.") from error
    if path is not None:
        _report_file(path).check()


def _report_file(path: FilePath) -> ResultFile:
    return ResultFile(Path(path), "--report", "a report")
