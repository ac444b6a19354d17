"""The base of the models that count clicks, and so score only a few items for each prefix."""

from abc import abstractmethod

from starhop.inference.lists import Lists, Rules
from starhop.inference.sparse import Popularity, SparseScores
from starhop.models.base import Arrays, Job, Recommender, SettingsType
from starhop.sessions import Prefixes

_PREFIXES_AT_ONCE = 256


class Counting(Recommender[SettingsType]):
    """Ties, and the items that get no score, are ordered by their clicks in training."""

    counted: Arrays
    """What `count` returned, and `support`, the clicks on each item."""

    @abstractmethod
    def count(self, job: Job) -> Arrays:
        """Whatever `scores` needs."""

    @abstractmethod
    def scores(self, prefixes: Prefixes) -> SparseScores:
        """The items that have a score after each prefix."""

    def fit(self, job: Job) -> None:
        self.restore({"support": job.sessions.counts(job.items), **self.count(job)})

    @property
    def suits_threads(self) -> bool:
        return True

    def top(self, prefixes: Prefixes, rules: Rules) -> Lists:
        chunks = prefixes.chunks(_PREFIXES_AT_ONCE)
        return Lists.joined([self._popularity.complete(self.scores(chunk), chunk, rules) for chunk in chunks])

    def arrays(self) -> Arrays:
        return self.counted

    def restore(self, arrays: Arrays) -> None:
        self.counted = arrays
        self._popularity = Popularity(arrays["support"])
