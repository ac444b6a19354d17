"""Prometheus metrics. No label holds anything that a visitor sent."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from starhop.api.results import Recommendation
from starhop.api.status import Status
from starhop.serving import relay

_BUCKETS = (0.0005, 0.001, 0.002, 0.004, 0.007, 0.015, 0.03, 0.1, 0.3, 1)


class Metrics:
    def __init__(self, relay_address: str | None = None) -> None:
        """Each of several workers gives the address of their relay."""
        self._relay_address = relay_address
        self._registry = CollectorRegistry()

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"starhop_{name}", meaning, labels, registry=self._registry)

        self._requests = counter("requests", "HTTP requests.", "route", "status")
        self._reloads = counter("reloads", "Attempts of a worker to switch to a new model.", "outcome")
        self._placements = counter(
            "placement_reloads", "Attempts to take a changed placements file.", "outcome"
        )
        self._events = counter("events", "Events received.", "outcome")
        self._seconds = Histogram(
            "starhop_request_seconds", "Time to answer.", ["route"], buckets=_BUCKETS, registry=self._registry
        )
        self._by_version = (
            counter("lists", "Lists served.", "version"),
            counter("fallbacks", "Lists for sessions with no known click.", "version"),
            counter("clicks", "Clicks received.", "version"),
            counter("unknown_clicks", "Clicks on items that the model has never seen.", "version"),
        )
        self._labelled = lru_cache(1024)(lambda metric, *labels: metric.labels(*labels))
        """`labels` checks its arguments and takes a lock."""
        if relay_address is not None:
            relay.report_to(relay_address, self._report)

    def request(self, route: str, status: int, seconds: float) -> None:
        self._labelled(self._requests, route, status).inc()
        self._labelled(self._seconds, route).observe(seconds)

    def listed(self, version: str | None, clicks: Sequence[str | int], result: Recommendation) -> None:
        unknown = set(result.unknown)
        amounts = (
            1,
            result.fallback,
            len(clicks),
            sum(str(click) in unknown for click in clicks) if unknown else 0,
        )
        for counter, amount in zip(self._by_version, amounts, strict=True):
            labelled = self._labelled(counter, version)
            if amount:
                labelled.inc(amount)

    def recorded(self, accepted: int, duplicates: int) -> None:
        self._events.labels("accepted").inc(accepted)
        self._events.labels("duplicate").inc(duplicates)

    def reloaded(self, succeeded: bool) -> None:
        self._reloads.labels("switched" if succeeded else "refused").inc()

    def reloaded_placements(self, succeeded: bool) -> None:
        self._placements.labels("switched" if succeeded else "refused").inc()

    def text(self, status: Status) -> bytes:
        """The sums over all workers, and this one's ages."""
        reports = [self._report()] if self._relay_address is None else relay.gather(self._relay_address)
        return generate_latest(_Sums([*reports, [*_ages(status)]]))

    def _report(self) -> list[Metric]:
        return list(self._registry.collect())


def _ages(status: Status) -> Iterator[Metric]:
    for name, age, meaning in (
        ("model", status.model_age, "Since the newest click that the model has learned."),
        ("catalogue", status.catalogue_age, "Since the whole catalogue last arrived."),
        ("newest_event", status.event_age, "Since the journal's newest event arrived."),
    ):
        if age is not None:
            yield GaugeMetricFamily(f"starhop_{name}_age_seconds", meaning, age)


class _Sums(Collector):
    """Adds up counters and histograms."""

    def __init__(self, reports: list[list[Metric]]) -> None:
        self._copies: dict[str, list[Metric]] = defaultdict(list)
        for metric in chain.from_iterable(reports):
            self._copies[metric.name].append(metric)

    def collect(self) -> Iterator[Metric]:
        for copies in self._copies.values():
            sums: dict[tuple[str, tuple[tuple[str, str], ...]], float] = defaultdict(float)
            for copy in copies:
                for sample in copy.samples:
                    sums[sample.name, tuple(sample.labels.items())] += sample.value
            total = Metric(copies[0].name, copies[0].documentation, copies[0].type)
            for (name, labels), value in sums.items():
                if not name.endswith("_created"):  # Those are times.
                    total.add_sample(name, dict(labels), value)
            yield total
