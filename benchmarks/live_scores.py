"""What `train` prints, and what the model then scores, frozen and live, in the `new_items` view.

python benchmarks/live_scores.py days FOLDER [--context COLUMN]...
    FOLDER has a file a day. Trains on the first three, then scores each later day and learns it.
python benchmarks/live_scores.py holdout LOG 7d [--seeds 3]
"""

import argparse
import time
from pathlib import Path

import numpy as np

import starhop

TRAINING_DAYS = 3


def pair(figures: dict) -> np.ndarray:
    return np.array([figures["recall@20"], figures["mrr@20"]])


def scores(model: starhop.Model, log: object) -> tuple[np.ndarray, np.ndarray, float]:
    """Frozen and live, and the processor's seconds for the replay."""
    frozen = starhop.evaluate(model, log, progress=False)
    started = time.process_time()
    live = starhop.evaluate(model, log, live=True, progress=False)
    return pair(frozen["new_items"]), pair(live["new_items"]), time.process_time() - started


def line(name: str, frozen: np.ndarray, live: np.ndarray, ending: str = "") -> None:
    print(name + ": frozen {:.2f} / {:.2f}, live {:.2f} / {:.2f}".format(*frozen, *live), ending, flush=True)


def days(folder: Path, context: list[str]) -> None:
    files = sorted(folder.iterdir())
    log, started = starhop.read_log(files[:TRAINING_DAYS], context=context), time.process_time()
    model = starhop.train(log, threads=1, progress=False)
    training, validation = time.process_time() - started, model.facts.validation
    line("Printed", pair(validation.figures), pair(validation.live), f"over {validation.hours:.0f} hours")
    for file in files[TRAINING_DAYS:]:
        day = starhop.read_log(file, like=model.facts.reading)
        frozen, live, seconds = scores(model, day)
        line(
            file.stem,
            frozen,
            live,
            f"replayed in {seconds / training:.2f} of the {training:.0f} s of training",
        )
        model = starhop.update(model, day, threads=1, progress=False)


def holdout(path: Path, span: str, seeds: int) -> None:
    log, found = starhop.read_log(path), []
    for seed in range(seeds):
        model = starhop.train(log, holdout=span, seed=seed, threads=1, progress=False)
        validation = model.facts.validation
        found.append([pair(validation.figures), pair(validation.live), *scores(model, log)[:2]])
        line(f"Seed {seed}", *found[-1][2:])
    means = np.mean(found, 0)
    line("Printed, mean", *means[:2], f"over {validation.hours:.0f} hours")
    line("Held out, mean", *means[2:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("how", choices=["days", "holdout"])
    parser.add_argument("data", type=Path)
    parser.add_argument("span", nargs="?", default="10%")
    parser.add_argument("--context", action="append", default=[])
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    if arguments.how == "days":
        days(arguments.data, arguments.context)
    else:
        holdout(arguments.data, arguments.span, arguments.seeds)


if __name__ == "__main__":
    main()
