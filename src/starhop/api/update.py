"""An update from start to end: measure what is new, refuse it or learn it, and line the catalogue up."""

import os
from typing import Any

from starhop.api import arguments
from starhop.api.load import assemble, load
from starhop.api.model import Model, runtime_of
from starhop.api.orders import new_orders, read_orders, with_orders
from starhop.api.read import as_data, as_feed, with_changes
from starhop.api.runtime import Runtime
from starhop.api.updating.guards import UpdateReport
from starhop.api.updating.incremental import learn
from starhop.api.updating.new_clicks import nothing_new, receive
from starhop.catalogue.catalogue import coverage, require_fit
from starhop.catalogue.changes import count_changes, judge_catalogue
from starhop.catalogue.feed import Feed
from starhop.catalogue.line_up import with_catalogue
from starhop.catalogue.merge import merged
from starhop.errors import LogError, SettingsError, UpdateError
from starhop.history.orders import Orders
from starhop.history.window import MOST_CLICKS, Keep
from starhop.logs.dataset import Dataset
from starhop.models.base import Run
from starhop.store.contents import Contents
from starhop.support.progress import Progress


def update(
    model: Model | str | os.PathLike[str],
    data: Any = None,
    *,
    items: Any = None,
    orders: Any = None,
    merge: bool = False,
    force: bool = False,
    keep: int | str | None = None,
    threads: int | None = None,
    device: str = "auto",
    progress: bool | Progress = True,
) -> Model:
    """A model that has also learned the new clicks in a log or a journal, or has a new catalogue, or both.

    `orders` join those that the model has.
    With `merge`, `items` may be a part of the catalogue: some of its items, or some of its columns.
    The given model, or folder, is left as it is. The result's `report` says what was found. Past the limits
    in docs/updating.md this raises `UpdateError`, unless `force` is set.
    """
    old = runtime_of(model if isinstance(model, Model) else load(model))
    facts, earlier = old.facts, old.feed
    if data is None and items is None and orders is None and keep is None:
        raise SettingsError("There is nothing to update with. Give a log, or a catalogue as --items.")
    limits = old.keep if keep is None else arguments.window_limits(keep)
    run = arguments.run((facts.seed + facts.updates + 1) % 2**31, threads, device, progress)
    if merge and (earlier is None or items is None):
        raise SettingsError("--merge takes --items FILE, and a model that has a catalogue to merge it into.")
    feed = as_feed(items, earlier, merge, threads, old.contents.ids)
    if merge and earlier and feed:
        feed = merged(earlier, feed)
    log = (
        None
        if data is None
        else as_data(data, like=facts.reading, after=old.bookmark, threads=threads, progress=run.progress)
    )
    if log and log.test is not None:
        raise LogError("An update takes logs, and not a benchmark folder.")
    order_log = None if orders is None else read_orders(orders, facts.orders_reading, threads)
    bought = new_orders(order_log, old.items) if order_log else None
    contents, report = _apply(old, log, feed, force, limits, arguments.run_like(run, facts))
    if bought or contents.identity is None:
        contents = with_orders(
            contents, _orders(old, bought, limits), order_log.reading if order_log else None
        )
    updated = assemble(contents, old.code)
    updated.origin = old.origin
    return Model(updated, report)


def _apply(
    model: Runtime, log: Dataset | None, feed: Feed | None, force: bool, keep: Keep, run: Run
) -> tuple[Contents, UpdateReport]:
    contents, report, earlier = (model.contents, UpdateReport(), model.feed)
    if feed is not None:
        lately = contents.arrays["catalogue.lately"]
        if not (force and log):  # A forced log may bring the very ids that the catalogue has.
            require_fit(feed, contents.ids, lately)
        _measure(feed, contents, report)
        report.catalogue_changes = count_changes(earlier, feed) if earlier else None
        report.problems += judge_catalogue(earlier, feed, contents.ids, lately)
    incoming = receive(model, log, run, report) if log and len(log.sessions) else None
    if report.problems and not force:
        ending = "Nothing was written. If the data is right, give --force."
        lines = ["The update was refused.", *report.lines(), *report.problems, ending]
        raise UpdateError("\n".join(lines), report.as_dict())
    learns = report.clicks or keep != model.keep
    feed = with_changes(feed or earlier, log)
    if feed is earlier and not learns:
        feed = None
    if learns:
        contents = learn(model, incoming or nothing_new(model), feed, keep, run, report)
    if feed is not None:
        require_fit(feed, contents.ids, contents.arrays["catalogue.lately"])
        _measure(feed, contents, report)
        contents = with_catalogue(contents, feed, model.catalogue, run.threads)
    return contents, report


def _orders(model: Runtime, added: Orders | None, keep: Keep) -> Orders | None:
    orders, window = model.orders, model.window
    if added:
        added = added.without(added.belong_to(window.forgotten[:, 0] if window else added.keys[:0]))
        orders = orders.joined(added) if orders else added
    return orders.trimmed(keep if keep.clicks else Keep(MOST_CLICKS)) if orders else None


def _measure(feed: Feed, contents: Contents, report: UpdateReport) -> None:
    lately = contents.arrays["catalogue.lately"]
    report.catalogue_percent = coverage(feed, contents.ids, lately)
    report.available_percent = coverage(feed, contents.ids, lately, available=True)
