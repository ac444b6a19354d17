"""Prometheus metrics. No label holds anything that a visitor sent."""

import os

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, multiprocess

from starhop.answers import Recommendation

_BUCKETS = (0.0005, 0.001, 0.002, 0.004, 0.007, 0.015, 0.03, 0.1, 0.3, 1)


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"starhop_{name}", meaning, labels, registry=self._registry)

        self._requests = counter("requests", "HTTP requests.", "route", "status")
        self._reloads = counter("reloads", "Attempts of a worker to switch to a new model.", "outcome")
        self._seconds = Histogram(
            "starhop_request_seconds", "Time to answer.", ["route"], buckets=_BUCKETS, registry=self._registry
        )
        self._by_version = (
            counter("lists", "Lists served.", "version"),
            counter("fallbacks", "Lists for sessions with no known click.", "version"),
            counter("clicks", "Clicks received.", "version"),
            counter("unknown_clicks", "Clicks on items that the model has never seen.", "version"),
        )

    def request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def listed(self, version: str | None, clicks: list[str | int], result: Recommendation) -> None:
        unknown = set(result.unknown)
        amounts = 1, result.fallback, len(clicks), sum(str(click) in unknown for click in clicks)
        for counter, amount in zip(self._by_version, amounts, strict=True):
            counter.labels(version).inc(amount)

    def reloaded(self, succeeded: bool) -> None:
        self._reloads.labels("switched" if succeeded else "refused").inc()

    def text(self) -> bytes:
        """The sums over all workers, which `serve` has write to one folder."""
        if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
            return generate_latest(self._registry)
        registry = CollectorRegistry()
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry)
