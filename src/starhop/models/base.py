"""What every model provides, whether it counts or learns."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from starhop.arrays import Array, Floats, Ints, Mask
from starhop.inference.predictor import Predictor
from starhop.items import Attributes
from starhop.models.item_info import ItemInfo
from starhop.models.search_ranges import SearchRange
from starhop.sessions import Examples, Sessions
from starhop.store.checkpoints import Checkpoints
from starhop.support.process_group import ProcessGroup
from starhop.support.progress import SILENT, Progress

MOST_CLICKS_SEARCHED = 10_000_000

Arrays = Mapping[str, Array]
Value = TypeVar("Value")
SettingsType = TypeVar("SettingsType")


def setting(default: Value, description: str, *, search: SearchRange | None = None, **bounds: float) -> Value:
    """A field of a settings dataclass. The bounds are `ge`, `gt`, `le` and `lt`. `search` is for tuning."""
    return field(default=default, metadata={"description": description, "search": search, **bounds})


@dataclass(frozen=True)
class Run:
    """The choices about a training run that are no model's settings."""

    seed: int = 0
    threads: int = 1
    device: str = "cpu"
    repeats: bool = False
    """Whether to aim at the papers' view, in which a prefix's own items can be targets."""
    progress: Progress = SILENT
    processes: ProcessGroup = field(default_factory=ProcessGroup)
    checkpoints: Checkpoints | None = None
    baskets: bool = False
    """Whether the order of a session's clicks means nothing."""


class Validate(Protocol):
    def __call__(self, predictor: Predictor, items: int | None = None) -> Floats:
        """The merit on each example of later sessions: its recall plus its reciprocal rank, in percent.

        `items` is the predictor's number of items, if it was fitted on a part of the job.
        """


def no_validation(predictor: Predictor, items: int | None = None) -> Floats:
    raise NotImplementedError("This job has no validation sessions. A model that resumes must do without.")


@dataclass(frozen=True)
class Job:
    """What a model learns from."""

    sessions: Sessions
    run: Run
    validate: Validate
    after_epoch: Callable[[Predictor, int], None] | None = None
    """Is shown a network and its number of items after each epoch of its first training."""
    known_items: int = 0
    """In an update, the model's items, of which the sessions may lack some."""
    attributes: Attributes | None = None
    item_info: ItemInfo = field(default_factory=ItemInfo)

    @cached_property
    def items(self) -> int:
        """The size of the catalogue. Items are numbered by their first click, so earlier data has fewer."""
        return max(int(self.sessions.clicks.max()) + 1, self.known_items)

    def recent(self) -> "Job":
        """With no more sessions than are worth searching for neighbours."""
        return replace(self, sessions=self.sessions.newest(MOST_CLICKS_SEARCHED), known_items=self.items)


class Described:
    """What the registry reads from a model's class."""

    Settings: ClassVar[type[Any]]
    """A frozen dataclass of `setting` fields."""
    recipes: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """For each recipe, the settings that differ from the dataclass's defaults."""
    paper: ClassVar[str] = ""
    reconstruction: ClassVar[bool] = False
    """Whether the equations had to be guessed from an incomplete source."""
    paper_departures: ClassVar[tuple[str, ...]] = ()
    """Where even the recipe `paper` differs from what the authors did, a sentence each."""
    complexity: ClassVar[str] = ""
    """Of scoring one session, as the SGNN-HN paper's Table 7 writes it."""

    @classmethod
    def departure(cls, settings: Any) -> str:
        """A few words for tables, if these settings make it another model than its authors'."""
        return ""


class Recommender(Described, Predictor, Generic[SettingsType]):
    """A model over item rows. Ids, splits, unknown clicks and files are handled for it."""

    shares_work: ClassVar[bool] = False
    """Whether several processes can train it together."""

    def __init__(self, settings: SettingsType) -> None:
        self.settings = settings
        self.notes: list[str] = []
        """Choices made in training that the user should hear of."""
        self.validated: dict[str, Predictor] = {}
        """What `fit` validated and then left unchanged, by model name. This model's own name is empty."""
        self.history: list[dict[str, Any]] = []
        """For each epoch, its `phase`, its number in that as `epoch`, and its mean `loss`."""

    @property
    def parameter_count(self) -> int | None:
        """None for a model that only counts."""
        return None

    @property
    def needs_validation(self) -> bool:
        """Whether the model would be another if no sessions were set aside."""
        return True

    def check(self, items: int) -> None:
        """Raise `TrainingError` before any work is done if a catalogue of this size is too much."""

    @abstractmethod
    def fit(self, job: Job) -> None:
        """Learn from nothing."""

    def resume(self, arrays: Arrays, kept: Ints, earlier: Job) -> bool:
        """Get ready to `extend` a saved model, whose item `kept[i]` is now item `i`.

        A model that returns False is updated by training it again on the sessions that its folder keeps.
        """
        return False

    def review(self, earlier: Job, later: Examples) -> None:
        """Before `extend`: learn from how the model, as it is, does on sessions that are new to it."""

    def extend(self, job: Job, fresh: Mask) -> None:
        """Learn from a longer history, of which the marked clicks are new. It may have more items."""
        self.fit(job)

    def finish(self, job: Job, fresh: Mask) -> None:
        """After `fit` and validation, learn the validation sessions too. Their clicks are marked."""
        self.extend(job, fresh)

    @abstractmethod
    def arrays(self) -> Arrays:
        """Everything that was learned."""

    @abstractmethod
    def restore(self, arrays: Arrays) -> None:
        """The reverse of `arrays`."""


class SecondStage(Recommender[SettingsType]):
    """A model built on another, whose settings it takes beside its own."""

    first_stage_setting: ClassVar[str]
    """The setting that names the other model."""

    def __init__(self, settings: SettingsType, first_stage: Recommender[Any]) -> None:
        super().__init__(settings)

    @classmethod
    @abstractmethod
    def restored(cls, settings: Any, arrays: Arrays, first_stage: Callable[[Arrays], Predictor]) -> Predictor:
        """What serves a saved model. `first_stage` does the same for that stage's arrays."""

    @classmethod
    def migrated(cls, settings: Mapping[str, Any]) -> Mapping[str, Any]:
        """The settings of a model folder, which an earlier release may have written, as they are now."""
        return settings
