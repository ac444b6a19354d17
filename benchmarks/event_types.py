"""What event types add on the simulated shop, whose visitors turn to accessories after a cart or a purchase.

python benchmarks/event_types.py
"""

import tempfile
from pathlib import Path

import starhop
from starhop.datasets.shop import write_shop


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "shop.csv")
        write_shop(path, sessions=20_000, events=True)
        logs = {"with types": starhop.read_log(path), "without": starhop.read_log(path, event="none")}
    for name in "starhop", "sgnn-hn":
        for how, log in logs.items():
            model = starhop.train(log, name, holdout="4d", threads=1, progress=False)
            scores = starhop.evaluate(model, log, [5, 20], progress=False)["new_items"]
            print(
                f"Simulated, {name}, {how}: Recall@5 {scores['recall@5']:.2f}, MRR@20 {scores['mrr@20']:.2f}"
            )


if __name__ == "__main__":
    main()
