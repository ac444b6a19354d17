"""Runs each command twice on the simulated shop, and counts what Numba compiles. The second count must be 0.

python benchmarks/second_run.py
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from starhop.datasets.shop import write_shop, write_shop_items

COUNTING = """
import atexit, sys
from numba.core import event
from starhop.cli.main import main
recorder = event.RecordingListener()
event.register("numba:compile", recorder)
atexit.register(lambda: print(len(recorder.buffer) // 2, file=sys.stderr))
main()
"""
SMALL = "--set dim=16 --set epochs=1 --set min_steps=0 --set negatives=64"
COMMANDS = [
    "inspect shop.csv",
    f"train shop.csv -o model --holdout 30% --items items.csv {SMALL}",
    "evaluate model shop.csv",
    "recommend model new --explain --max-per-category 2",
    "update model shop.csv -o updated",
    "compare shop.csv --model v-sknn --model stan --model item-knn --fresh --cache runs",
]


def compiled(command: str, folder: str) -> int:
    run = subprocess.run(
        [sys.executable, "-c", COUNTING, *command.split()], cwd=folder, capture_output=True, text=True
    )
    if run.returncode:
        sys.exit(run.stderr)
    return int(run.stderr.split()[-1])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_shop(Path(folder, "shop.csv"), 3000, events=True)
        write_shop_items(Path(folder, "items.csv"))
        with Path(folder, "items.csv").open("a") as file:
            file.write("new,Classic Tent Pegs,Camping,Classic,4.99,in stock,Pegs\n")
        again = 0
        for command in COMMANDS:
            first, second = compiled(command, folder), compiled(command, folder)
            print(f"{command.split()[0]}: {first} functions compiled, then {second}", flush=True)
            again += second
    sys.exit(bool(again))


if __name__ == "__main__":
    main()
