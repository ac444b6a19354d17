"""What a simulated catalogue of 400,000 items costs: requests, searches, updates, memory and waiting.

python benchmarks/catalogue_speed.py SCRATCH_FOLDER
"""

import argparse
import json
import shutil
import time
from pathlib import Path

import httpx
import numpy as np
from http_load import result, server, wrk
from shops import Shop, median_seconds

import starhop

CLICKS, TRAINED, LISTED = 60_000, 992, 400_000
NO_MATCH = ["zzz", "xq", "%", "teapot", "tata nana keke", "sku-9999999", "erer anan", "stu"]


def request_seconds(shop: Shop) -> float:
    return median_seconds(starhop.load(shop.folder / "model").recommend, shop.sessions * 10)


def searches(shop: Shop) -> None:
    model, plain = starhop.load(shop.folder / "model"), request_seconds(shop)
    ratios = [
        median_seconds(model.search, [text] * 200) / plain for text in NO_MATCH if not model.search(text)
    ]
    print(f"{shop.folder.name}: no match takes {np.median(ratios):.2f} requests, at most {max(ratios):.2f}")


def update_seconds(shop: Shop) -> float:
    def once() -> float:
        shutil.copytree(shop.folder / "model", shop.folder / "updated")
        seconds = shop.command("-m", "starhop", "update", "updated", "late.csv", "--force")
        shutil.rmtree(shop.folder / "updated")
        return seconds

    return min(once() for _ in range(4))


def own_megabytes(shop: Shop) -> float:
    """Of one of two workers, less what it shares, after lists and searches."""
    with server(shop.folder / "model", 2) as (url, process), httpx.Client(trust_env=False) as client:
        for clicks in shop.sessions[:100]:
            client.post(
                f"{url}/recommend", json={"clicks": clicks}, headers={"Connection": "close"}
            ).raise_for_status()
            client.get(f"{url}/items?q=zzz", headers={"Connection": "close"}).raise_for_status()
        return max(one.memory_full_info().uss for one in process.children()) / 1e6


def waits(shop: Shop) -> None:
    """For /health, while eight clients ask for something else."""
    bodies = shop.folder / "bodies.jsonl"
    only = {"clicks": shop.sessions[0], "only": [f"sku-{number}" for number in range(50_000)]}
    bodies.write_text(json.dumps(only) + "\n")
    with server(shop.folder / "model", 1) as (url, _), httpx.Client(trust_env=False) as client:
        loads = {
            "nothing": None,
            "searches": (f"{url}/items?q=teapot", None),
            "only, 50,000 ids": (url, bodies),
        }
        for name, load in loads.items():
            run = load and wrk(*load, 8, 4)
            time.sleep(1)
            seconds = median_seconds(lambda _: client.get(f"{url}/health").raise_for_status(), range(500), 2)
            errors = result(run)["errors"] if run else 0
            print(f"/health beside {name}: {1000 * seconds:.1f} ms, {errors} errors", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    scratch = parser.parse_args().scratch
    bare, middling, large = (Shop.of(scratch, CLICKS, TRAINED, listed) for listed in (0, 43_000, LISTED))
    searches(middling)
    searches(large)
    for name, measure in {
        "A request": request_seconds,
        "An update of 10 clicks": update_seconds,
        "A worker's MB": own_megabytes,
    }.items():
        without, own = measure(bare), measure(large)
        print(
            f"{name}: {own:.4g} against {without:.4g} with no catalogue, {own / without:.2f} times",
            flush=True,
        )
    waits(large)


if __name__ == "__main__":
    main()
