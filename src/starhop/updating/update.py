"""An update from start to end: measure what is new, refuse it or learn it, and line the catalogue up."""

from starhop.errors import UpdateError
from starhop.logs.log import Log
from starhop.model import Model
from starhop.models.base import Run
from starhop.products import Products
from starhop.shelf.changes import count_changes, judge_catalogue
from starhop.shelf.shelf import coverage, require_fit, stocked
from starhop.store.contents import Contents
from starhop.updating.arrival import nothing_new, receive
from starhop.updating.guards import Report
from starhop.updating.learning import learn


def update(
    model: Model, log: Log | None, products: Products | None, force: bool, keep: int, run: Run
) -> tuple[Contents, Report]:
    contents, report, earlier = model.contents, Report(), model.shelf.products if model.shelf else None
    if products is not None:
        lately = contents.arrays["catalogue.lately"]
        if not (force and log):  # A forced log may bring the very ids that the catalogue has.
            require_fit(products, contents.ids, lately)
        _measure(products, contents, report)
        report.catalogue_changes = count_changes(earlier, products) if earlier else None
        report.problems += judge_catalogue(earlier, products, contents.ids, lately)
    arrival = receive(model, log, run, report) if log else None
    if report.problems and not force:
        ending = "Nothing was written. If the data is right, give --force."
        lines = ["The update was refused.", *report.lines(), *report.problems, ending]
        raise UpdateError("\n".join(lines), report.as_dict())
    learns = report.clicks or keep != model.facts.keep
    products = products or (earlier if learns else None)
    if learns:
        contents = learn(model, arrival or nothing_new(model), products, keep, run, report)
    if products is not None:
        require_fit(products, contents.ids, contents.arrays["catalogue.lately"])
        _measure(products, contents, report)
        contents = stocked(contents, products)
    return contents, report


def _measure(products: Products, contents: Contents, report: Report) -> None:
    lately = contents.arrays["catalogue.lately"]
    report.catalogue_percent = coverage(products, contents.ids, lately)
    report.available_percent = coverage(products, contents.ids, lately, available=True)
