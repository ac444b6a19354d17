"""A model's live stage, and the counts that it starts from."""

from collections.abc import Sequence

from starhop.api.runtime import Runtime
from starhop.arrays import Ints, Mask, within
from starhop.errors import LogError
from starhop.live.counts import LiveCounts
from starhop.live.features import Numbering
from starhop.live.replay import Replay
from starhop.live.stage import LiveStage, ranker_scoring
from starhop.live.stream import item_keys, warm_up
from starhop.logs.dataset import Dataset
from starhop.logs.names import plain_name
from starhop.logs.spans import parse_span
from starhop.ranking.perceptron import Perceptron
from starhop.sessions import Examples, Sessions


def live_ranker(model: Runtime) -> Perceptron | None:
    arrays = within(model.contents.arrays, "live")
    return Perceptron(**arrays) if arrays else None


def live_stage(model: Runtime, more_ids: Sequence[str] = ()) -> LiveStage:
    """Its rows are the model's, and then those of `more_ids`."""
    own = model.catalogue
    keys = item_keys(more_ids, own.id_hashes[own.places[own.trained :]]) if own else item_keys(more_ids)
    numbering = Numbering.of(model.contents.arrays["catalogue.lately"], keys)
    return LiveStage(model.builder, numbering, ranker_scoring(live_ranker(model)))


def starting_counts(model: Runtime) -> LiveCounts:
    """As they were at the model's cut-off."""
    window, trained = model.window, len(model.contents.ids)
    has_times = window is not None and window.sessions.times is not None
    before = warm_up(window.sessions, window.visitors, trained) if window and has_times else None
    return LiveCounts(trained, parse_span(model.facts.reading.get("gap") or ""), before)


def replay_of(
    model: Runtime, stage: LiveStage, sessions: Sessions, visitors: Ints, later: Mask, examples: Examples
) -> Replay:
    return Replay.of(lambda: starting_counts(model), stage.numbering, sessions, visitors, later, examples)


def require_same_context(model: Runtime, data: Dataset) -> None:
    """A click's context is stored by the position of its columns."""
    own, given = (one.get("context") or [] for one in (model.facts.reading, data.reading))
    if given and [*map(plain_name, given)] != [*map(plain_name, own)]:
        raise LogError(
            f"The model's context is {', '.join(own) or 'empty'}, and this log was read with "
            f"{', '.join(given)}. Leave --context out, or train again with it."
        )
