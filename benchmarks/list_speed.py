"""Every kind of list against a plain request, in Python and over HTTP, frozen and live.

python benchmarks/list_speed.py MODEL LOG

MODEL has a catalogue with prices. The sessions are the log's newest.
"""

import argparse
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import httpx
from http_load import server
from live_speed import seconds_each
from periods import ids, part, sessions_of

import starhop

SESSIONS, LONGEST = 500, 5


def requests(page: list[str]) -> dict:
    """By name, the call and its arguments for a session."""
    rules = {"where": {"price": {"max": 50}}, "fields": ["price"], "pin": [{"id": page[9], "position": 1}]}
    return {
        "recommend": ("recommend", lambda clicks: {"clicks": clicks}),
        "where, fields, pin": ("recommend", lambda clicks: {"clicks": clicks, **rules}),
        "both dials": ("recommend", lambda clicks: {"clicks": clicks, "diversity": 0.3, "novelty": 0.3}),
        "rank 200": ("rank", lambda clicks: {"clicks": clicks, "items": page}),
        "together": ("together", lambda clicks: {"items": clicks}),
        "similar": ("similar", lambda clicks: {"item": clicks[-1]}),
        "trending": ("trending", lambda clicks: {"clicks": clicks}),
    }


def report(where: str, call: Callable[[str, dict], object], asked: dict, sessions: list[list[str]]) -> None:
    def one(kind: str, arguments: Callable[[list[str]], dict], clicks: list[str]) -> None:
        call(kind, arguments(clicks))

    calls = {name: partial(one, *request) for name, request in asked.items()}
    seconds_each(calls, sessions[:20])
    seconds = seconds_each(calls, sessions)
    plain = seconds.pop("recommend")
    print(
        f"{where}: {1000 * plain:.2f} ms;",
        ", ".join(f"{name} {own / plain:.2f}" for name, own in seconds.items()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("log")
    arguments = parser.parse_args()
    model = starhop.load(arguments.model)
    log = starhop.read_log(arguments.log, like=model.facts.reading)
    sessions = [
        own[:LONGEST] for own in sessions_of(part(log, len(log.sessions) - SESSIONS, len(log.sessions)))
    ]
    asked = requests(ids(model.popular(2000))[::10])
    events = [{"session": at, "item": item} for at, own in enumerate(sessions[:200]) for item in own]
    with starhop.live(model) as live:
        live.record(events)
        for where, own in {"Python": model, "Python, live": live}.items():
            report(where, lambda kind, given, own=own: getattr(own, kind)(**given), asked, sessions)
    with tempfile.TemporaryDirectory() as scratch, httpx.Client(trust_env=False, timeout=120) as client:
        for where, options in {"HTTP": [], "HTTP, live": ["--journal", f"{scratch}/journal.db"]}.items():
            with server(arguments.model, 1, *options) as (url, _):

                def post(kind: str, given: dict, url: str = url) -> None:
                    client.post(f"{url}/{kind}", json=given).raise_for_status()

                if options:
                    post("events", {"events": events})
                report(where, post, asked, sessions)


if __name__ == "__main__":
    main()
