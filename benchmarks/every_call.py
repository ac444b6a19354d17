"""Every Python call, route and command on a small and a large simulated shop, against a plain one.

python benchmarks/every_call.py SCRATCH_FOLDER [python] [http] [commands]

Calls and routes are set against a plain `recommend` in Python or over HTTP, and commands against a Python
program in which DuckDB reads and sorts the log. Only the commands that need the network are left out.
"""

import argparse
import http.client
import json
import shlex
import shutil
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from urllib.parse import urlencode

from http_load import server
from shops import Shop, median_seconds

import starhop

SHOPS = (20_000, 1000, 1200), (500_000, 43_000, 400_000)
"""Clicks, items that are clicked, and items in the catalogue."""
PLACEMENTS = '[next]\nkind = "next"\nfields = ["price", "link"]\n'
Rows = Iterator[tuple[str, float]]
_numbers = count()


def lists(model: starhop.Model) -> dict[str, tuple[str, Callable[[list[str]], dict]]]:
    """By name, the call and its arguments for a session."""
    page = [item.id for item in model.popular(900).items]
    category = model.fields(page[0], ["category"])["category"].partition(" >")[0]
    rules = {
        "recommend": {},
        "with `explain`": {"explain": True},
        "with `k=500`": {"k": 500},
        "with `where`, `fields` and `pin`": {
            "where": {"price": {"max": 50}},
            "fields": ["price"],
            "pin": [{"id": page[9], "position": 1}],
        },
        "with `categories`": {"categories": [category]},
        "with `max_per_brand`": {"max_per_brand": 1},
        "with `boost`": {"boost": [{"where": {"category": category}, "factor": 2}]},
        "with both dials": {"diversity": 0.3, "novelty": 0.3},
        "with `only`, 500 ids": {"only": page[:500]},
    }
    return {
        name: ("recommend", lambda clicks, own=own: {"clicks": clicks, **own}) for name, own in rules.items()
    } | {
        "rank, 200 ids": ("rank", lambda clicks: {"clicks": clicks, "items": page[:800:4]}),
        "similar": ("similar", lambda clicks: {"item": clicks[-1]}),
        "together": ("together", lambda clicks: {"items": clicks}),
        "trending": ("trending", lambda clicks: {"clicks": clicks}),
        "popular": ("popular", lambda clicks: {"clicks": clicks}),
    }


def events(clicks: list[str]) -> list[dict]:
    return [
        {"session": f"live {next(_numbers) // 5}", "item": clicks[-1], "time": datetime.now(UTC).isoformat()}
    ]


def changes(kind: str, clicks: list[str]) -> list[dict]:
    return [
        {"id": clicks[-1], kind: f"Name {next(_numbers)}" if kind == "title" else next(_numbers) % 50 + 1}
    ]


def in_python(shop: Shop) -> Rows:
    model = starhop.load(shop.folder / "model")
    placements = starhop.read_placements(shop.folder / "placements.toml")
    with starhop.live(model) as live:
        calls = {
            **{
                name: lambda clicks, kind=kind, given=given: getattr(model, kind)(**given(clicks))
                for name, (kind, given) in lists(model).items()
            },
            "a placement": lambda clicks: placements.show(model, "next", clicks),
            "100 sessions at once": lambda _: model.recommend_many(shop.sessions[:100]),
            "search": lambda clicks: model.search(model.title(clicks[-1])[:4]),
            "fields": lambda clicks: model.fields(clicks[-1], ["price", "link"]),
            "an event": lambda clicks: live.record(events(clicks)),
            "live recommend": live.recommend,
            "an event and live trending": lambda clicks: (live.record(events(clicks)), live.trending()),
            "a new price": lambda clicks: live.update_items(changes("price", clicks)),
            "a new title": lambda clicks: live.update_items(changes("title", clicks)),
            "load": lambda _: starhop.load(shop.folder / "model"),
            "status": lambda _: starhop.status(shop.folder / "model"),
        }
        yield from ((name, median_seconds(call, shop.sessions * 4)) for name, call in calls.items())


def over_http(shop: Shop) -> Rows:
    """The server has a journal, so its lists are live from the first event on."""
    model, folder = starhop.load(shop.folder / "model"), shop.folder
    for path in folder.glob("journal.db*"):
        path.unlink()
    options = f"--journal={folder / 'journal.db'}", f"--placements={folder / 'placements.toml'}"
    with server(folder / "model", 1, *options) as (url, _):
        connection = http.client.HTTPConnection(url.removeprefix("http://"))

        def ask(path: str, body: dict | None = None, method: str = "POST") -> None:
            connection.request(
                "GET" if body is None else method,
                path,
                body and json.dumps(body).encode(),
                {"Content-Type": "application/json"},
            )
            answer = connection.getresponse()
            text = answer.read()
            assert answer.status == 200, text

        calls = {
            **{
                name: lambda clicks, kind=kind, given=given: ask(f"/{kind}", given(clicks))
                for name, (kind, given) in lists(model).items()
            },
            "a placement": lambda clicks: ask(
                "/placements/next?" + urlencode({"clicks": clicks, "session": next(_numbers)}, True)
            ),
            "100 sessions at once": lambda _: ask(
                "/recommend/batch", {"requests": [{"clicks": one} for one in shop.sessions[:100]]}
            ),
            "search": lambda clicks: ask("/items?" + urlencode({"q": model.title(clicks[-1])[:4]})),
            "an event": lambda clicks: ask("/events", {"events": events(clicks)}),
            "live recommend": lambda clicks: ask("/recommend", {"clicks": clicks}),
            "an event and live trending": lambda clicks: (
                ask("/events", {"events": events(clicks)}),
                ask("/trending"),
            ),
            "a new price": lambda clicks: ask("/items", {"items": changes("price", clicks)}, "PATCH"),
            "GET /similar": lambda clicks: ask(f"/similar?item={clicks[-1]}"),
            **{
                f"GET {path}": lambda _, path=path: ask(path)
                for path in (
                    "/health",
                    "/model",
                    "/metrics",
                    "/shown",
                    "/placements",
                    "/widget.js",
                    "/",
                    "/openapi.json",
                )
            },
            "a new title": lambda clicks: ask("/items", {"items": changes("title", clicks)}, "PATCH"),
        }
        yield from ((name, median_seconds(call, shop.sessions * 4)) for name, call in calls.items())


def commands(shop: Shop) -> Rows:
    """After `over_http`, which leaves a journal. Each runs once, in an order that later ones rely on."""
    item, work = shop.sessions[0][0], shop.folder / "work"
    shutil.rmtree(work, ignore_errors=True)
    shutil.copytree(shop.folder / "model", work / "model")
    plain = "import duckdb; duckdb.sql(\"FROM 'log.csv' ORDER BY session_id, timestamp\").fetchnumpy()"
    yield "DuckDB", min(shop.command("-c", plain) for _ in range(3))
    lines = [
        "--help",
        "models",
        "demo",
        "prepare log.csv -o work/prepared",
        "inspect log.csv",
        "inspect --items items.csv",
        "status work/model",
        f"recommend work/model {item}",
        f"rank work/model {item} --click {item}",
        f"similar work/model {item}",
        f"together work/model {item}",
        "trending work/model",
        "recommend work/model --sessions log.csv -o work/lists.parquet",
        "evaluate work/model log.csv",
        "evaluate work/model log.csv --live",
        "evaluate work/model log.csv --report work/report.html",
        "export work/model -o work/export",
        "update work/model --items items.csv",
        "update work/model log.csv",
        "rollback work/model",
        "impact journal.db",
        "forget work/model --session nobody",
        "train log.csv -o work/trained --items items.csv",
        "compare log.csv --model v-sknn --model item-knn --cache work/runs",
        "study star log.csv --set epochs=1 --cache work/runs",
        "tune log.csv --model v-sknn --trials 3 -o work/settings.json",
    ]
    for line in lines:
        shown = " ".join(word for word in line.split() if word.startswith("--") or word in line.split()[:1])
        yield shown, shop.command("-m", "starhop", *shlex.split(line))
    started = time.perf_counter()
    with server(work / "model", 1):
        yield "serve, until it answers", time.perf_counter() - started


def main() -> None:
    parts = {"python": in_python, "http": over_http, "commands": commands}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    shops = [Shop.of(arguments.scratch, *sizes) for sizes in SHOPS]
    for shop in shops:
        (shop.folder / "placements.toml").write_text(PLACEMENTS)
    for part in arguments.parts:
        small, large = (list(parts[part](shop)) for shop in shops)
        print(f"| {part}: {small[0][0]} | {1000 * small[0][1]:.2f} ms | {1000 * large[0][1]:.2f} ms |")
        for (name, first), (_, second) in zip(small[1:], large[1:], strict=True):
            print(f"| {name} | {first / small[0][1]:.3g} | {second / large[0][1]:.3g} |", flush=True)


if __name__ == "__main__":
    main()
