"""An update from start to end: measure what is new, refuse it or learn it, and line the catalogue up."""

from dataclasses import replace

from starhop.errors import UpdateError
from starhop.logs.log import Log
from starhop.model import Model
from starhop.models.base import Run
from starhop.products import Products
from starhop.shelf.shelf import coverage, require_fit, stocked
from starhop.store.contents import Contents
from starhop.updating.arrival import receive
from starhop.updating.guards import Report, judge_catalogue
from starhop.updating.learning import learn


def update(
    model: Model, log: Log | None, products: Products | None, force: bool, keep: int, run: Run
) -> tuple[Contents, Report]:
    contents, report, earlier = model.contents, Report(), model.shelf.products if model.shelf else None
    if products is not None:
        if not (force and log):  # A forced log may bring the very ids that the catalogue has.
            require_fit(products, contents.ids, contents.arrays["catalogue.lately"])
        report.catalogue_percent = _coverage(products, contents)
        if earlier is not None:
            report.problems += judge_catalogue(report.catalogue_percent, _coverage(earlier, contents))
    arrival = receive(model, log, run, report) if log else None
    if report.problems and not force:
        ending = "Nothing was written. If the data is right, give --force."
        raise UpdateError("\n".join(["The update was refused.", *report.lines(), *report.problems, ending]))
    if report.clicks or products is not None:
        products = earlier if products is None else products
        if arrival and report.clicks:
            contents = learn(model, arrival, products, keep, run, report)
        if products is not None:
            require_fit(products, contents.ids, contents.arrays["catalogue.lately"])
            contents, report.catalogue_percent = stocked(contents, products), _coverage(products, contents)
    return replace(contents, is_update=True), report


def _coverage(products: Products, contents: Contents) -> float:
    return coverage(products, contents.ids, contents.arrays["catalogue.lately"])
