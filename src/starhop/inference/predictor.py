"""What a trained model offers to those who ask it for lists."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from starhop.arrays import Floats, Ints
from starhop.inference.lists import Lists, Rules
from starhop.inference.scored import Scored
from starhop.items import Attributes
from starhop.sessions import Prefixes, SomePrefixes

if TYPE_CHECKING:
    from starhop.inference.item_vectors import ItemVectors


@dataclass(frozen=True)
class Reason:
    kind: str
    """Such as network, follows, popularity or pin."""
    text: str
    contribution: float | None = None
    """How much this raised the item's score over the average candidate's, where a ranker scored it."""


@dataclass(frozen=True)
class Explained:
    """A list whose reasons are wanted."""

    prefixes: Prefixes
    """The one session."""
    listed: Ints
    repeats: bool
    name: Callable[[int], str]
    stood_for: Mapping[int, str]
    """The session's items that the visitor did not click, each with the click that it stands for."""


class Predictor(ABC):
    @property
    def suits_threads(self) -> bool:
        """Whether batches gain from running side by side. PyTorch and BLAS have threads of their own."""
        return False

    @abstractmethod
    def top(self, prefixes: Prefixes, rules: Rules) -> Lists:
        """The best items after each prefix. There is at least one prefix, each of one or more known items."""

    def tops(self, prefixes: Prefixes, views: Sequence[Rules]) -> list[Lists]:
        """`top` under each of several rules. A model whose work they can share does it once."""
        return [self.top(prefixes, rules) for rules in views]

    @property
    def scorer(self) -> "Scorer | None":
        """The model's network, if it has one."""
        return None

    @property
    def embeddings(self) -> "ItemVectors | None":
        """Of the trained items, if their cosine is a measure of likeness."""
        return None

    def with_attributes(self, attributes: Attributes) -> Self:
        """The model that goes with this catalogue."""
        return self

    def reasons(self, asked: Explained) -> list[list[Reason]]:
        """For each listed item, the strongest reason first."""
        return [[Reason("model", "Ranked by counts of the training clicks.")] for _ in asked.listed]


class Scorer(Predictor):
    """A network, which has a score for every item."""

    max_clicks: int
    """It reads so many of a prefix's newest clicks."""

    @abstractmethod
    def scored(self, prefixes: Prefixes) -> Scored:
        """For at most one of `chunks`."""

    @abstractmethod
    def candidate_vectors(self) -> Floats:
        """A copy of the vectors that sessions are multiplied by."""

    @abstractmethod
    def chunks(self, prefixes: SomePrefixes) -> Iterator[SomePrefixes]:
        """The prefixes in batches whose scores fit in memory."""

    def top(self, prefixes: Prefixes, rules: Rules) -> Lists:
        return self.tops(prefixes, [rules])[0]

    def tops(self, prefixes: Prefixes, views: Sequence[Rules]) -> list[Lists]:
        scored = map(self.scored, self.chunks(prefixes))
        return by_view([[one.top(rules) for rules in views] for one in scored])

    @property
    def scorer(self) -> "Scorer":
        return self

    def reasons(self, asked: Explained) -> list[list[Reason]]:
        return [[BY_NETWORK] for _ in asked.listed]


BY_NETWORK = Reason("network", "The network scores it highly after these clicks.")


def by_view(chunks: Sequence[Sequence[Lists]]) -> list[Lists]:
    """From each chunk's lists in every view, each view's lists for all chunks."""
    return [Lists.joined(parts) for parts in zip(*chunks, strict=True)]
