"""Updating against retraining and against never updating, in the `new_items` view.

python benchmarks/replay.py weeks LOG [--weeks 8] [--plot FILE.svg]
    Replays the log's last weeks. Each is scored before it is learned.
python benchmarks/replay.py once LOG
    Holds out the newest tenth of the sessions, and learns the newest fifth of the rest in one update.
python benchmarks/replay.py small LOG [--updates 60] [--sessions 150]
    The same holdout, after many small updates.
"""

import argparse
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
from periods import part, ranking, recall, weeks_before_end

import starhop
from starhop.logs.log import Log

WAYS = "updated", "retrained", "never updated"


def timed(work: Callable[..., starhop.Model], *arguments: object) -> tuple[starhop.Model, float]:
    """On one thread, in seconds of the processor, which other programs disturb less than the clock."""
    started = time.process_time()
    return work(*arguments, threads=1, progress=False), time.process_time() - started


def weeks(log: Log, count: int, plot: Path | None) -> None:
    cuts = [weeks_before_end(log, left) for left in range(count, -1, -1)]
    models = dict.fromkeys(WAYS, timed(starhop.train, part(log, 0, cuts[0]))[0])
    ranks, seconds = {way: [] for way in WAYS}, np.zeros(2)
    for week, (first, end) in enumerate(pairwise(cuts), 1):
        found = {model: ranking(model, part(log, first, end)).ranks for model in set(models.values())}
        for way in WAYS:
            ranks[way].append(found[models[way]])
        line = f"Week {week}: " + ", ".join(f"{way} {recall(ranks[way][-1]):.2f}" for way in WAYS)
        if week < count:
            models["updated"], updating = timed(starhop.update, models["updated"], part(log, first, end))
            models["retrained"], retraining = timed(starhop.train, part(log, 0, end))
            seconds += updating, retraining
            line += f"; then {updating:.0f} s to update, {retraining:.0f} s to retrain. "
            line += " ".join(models["updated"].report.notes)
        print(line, flush=True)
    print("All weeks: " + ", ".join(f"{way} {recall(np.concatenate(ranks[way])):.2f}" for way in WAYS))
    print(
        "Seconds: updating {:.0f}, retraining {:.0f}; ratio {:.3f}".format(*seconds, seconds[0] / seconds[1])
    )
    if plot:
        draw({way: list(map(recall, ranks[way])) for way in WAYS}, plot)


def draw(recalls: dict[str, list[float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((6.4, 3.4), layout="constrained")
    axes = figure.subplots()
    for (way, values), marker in zip(recalls.items(), "os^", strict=True):
        axes.plot(range(1, len(values) + 1), values, marker=marker, label=way)
    axes.set(xlabel="Week", ylabel="Recall@20 (%)")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def once(log: Log) -> None:
    end = round(0.9 * len(log.sessions))
    first, test = round(0.8 * end), part(log, end, len(log.sessions))
    starts = log.sessions.times[log.sessions.offsets[:-1]]
    older, _ = timed(starhop.train, before(log, 0, first, starts[end]))
    updated, updating = timed(starhop.update, older, before(log, first, end, starts[end]))
    retrained, retraining = timed(starhop.train, before(log, 0, end, starts[end]))
    for way, model in zip(WAYS, (updated, retrained, older), strict=True):
        print(f"{way}: {recall(ranking(model, test).ranks):.2f}")
    print(f"Seconds: updating {updating:.1f}, retraining {retraining:.1f}")


def small(log: Log, updates: int, size: int) -> None:
    end = round(0.9 * len(log.sessions))
    test, moment = part(log, end, len(log.sessions)), log.sessions.times[log.sessions.offsets[end]]
    cuts = range(end - updates * size, end + 1, size)
    older = updated = timed(starhop.train, before(log, 0, cuts[0], moment))[0]
    for first, last in pairwise(cuts):
        updated = starhop.update(
            updated, before(log, first, last, moment), force=True, threads=1, progress=False
        )
    retrained = timed(starhop.train, before(log, 0, end, moment))[0]
    for way, model in zip(WAYS, (updated, retrained, older), strict=True):
        print(f"{way}: {recall(ranking(model, test).ranks):.2f}")


def before(log: Log, first: int, end: int, moment: int) -> Log:
    """Without the clicks that these sessions made after the test began."""
    own = part(log, first, end)
    kept = own.sessions.times < moment
    ids = own.session_ids[own.sessions.marked_lengths(kept) > 0]
    return Log(own.sessions.keep(kept), log.items, ids, int(kept.sum()), reading=log.reading)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("how", choices=["weeks", "once", "small"])
    parser.add_argument("log")
    parser.add_argument("--weeks", type=int, default=8)
    parser.add_argument("--updates", type=int, default=60)
    parser.add_argument("--sessions", type=int, default=150)
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    log = starhop.read_log(arguments.log)
    if arguments.how == "once":
        once(log)
    elif arguments.how == "small":
        small(log, arguments.updates, arguments.sessions)
    else:
        weeks(log, arguments.weeks, arguments.plot)


if __name__ == "__main__":
    main()
