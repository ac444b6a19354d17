"""What Starhop promises of any model."""

from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import pytest

import starhop
from starhop.api.model import Model
from starhop.api.results import Recommendation
from starhop.testing.logs import RING, log_of, ring_sessions

SESSIONS = [
    RING[:1],
    RING[3:6],
    [RING[9], RING[9], RING[2], RING[9]],
    RING[10:24],
    [],
    ["never seen", RING[4]],
]
NEW_ITEMS = {"new item": RING[20], "other new item": RING[40]}
"""Those that an update brings, and the item that each follows."""
_ROUNDING = 1e-4
"""How far PyTorch's last digits may move a score, because it sums in another order for another batch."""

_State = tuple[str, list[Recommendation]]
"""A hash of all that a model saves, and its lists."""


class _Update(NamedTuple):
    before: _State
    """Of the old model."""
    model: Model


class ModelContract:
    """Derive a class whose name starts with `Test`, and set `model`."""

    model: ClassVar[str]
    """A model's name, or `file.py:Class`."""
    recipe: ClassVar[str] = "fast"
    settings: ClassVar[Mapping[str, Any]] = {}
    """Small sizes keep the tests quick."""
    learns_order: ClassVar[bool] = True
    """False only for a model that cannot tell which item follows which."""

    @classmethod
    def train(cls, sessions: list[list[str]], holdout: str | None = None) -> Model:
        options: dict[str, Any] = {
            "recipe": cls.recipe,
            "settings": cls.settings,
            "threads": 1,
            "progress": False,
        }
        return starhop.train(log_of(sessions), cls.model, holdout=holdout, device="cpu", **options)

    @pytest.fixture(scope="class")
    @classmethod
    def trained(cls) -> Model:
        return cls.train(ring_sessions(), holdout="10%")

    @pytest.fixture(scope="class")
    @classmethod
    def updated(cls, trained: Model, tmp_path_factory: pytest.TempPathFactory) -> _Update:
        before = _state(trained, tmp_path_factory.mktemp("before"))
        return _Update(before, _update(trained))

    def test_learns_a_planted_pattern(self, trained: Model) -> None:
        if not self.learns_order:
            assert trained.recommend([RING[1], RING[2], RING[1]], 1, repeats=True).items[0].id == RING[1]
            return
        result = starhop.evaluate(trained, log_of(ring_sessions()), k=3, progress=False)
        assert result["new_items"]["recall@3"] > 80  # Chance is 5.

    def test_loads_to_the_same_lists(self, trained: Model, tmp_path: Path) -> None:
        trained.save(tmp_path)
        assert starhop.load(tmp_path, code=self.model).recommend_many(SESSIONS) == trained.recommend_many(
            SESSIONS
        )

    def test_repeats_with_a_seed_whatever_is_held_out(self, trained: Model, tmp_path: Path) -> None:
        others = [["only held out", *session[::-1]] for session in ring_sessions(60, seed=1)]
        trained.save(tmp_path / "first")
        self.train(ring_sessions()[:540] + others, holdout="10%").save(tmp_path / "second")
        assert (tmp_path / "first/manifest.json").read_text() == (
            tmp_path / "second/manifest.json"
        ).read_text()

    def test_a_list_does_not_depend_on_its_batch(self, trained: Model) -> None:
        for clicks, together in zip(SESSIONS, trained.recommend_many(SESSIONS, len(RING)), strict=True):
            assert_same_list(trained.recommend(clicks, len(RING)), together)

    def test_keeps_ids_as_text(self, trained: Model) -> None:
        assert sorted(_ids(trained.recommend(["007"], len(RING), repeats=True))) == sorted(RING)
        assert trained.recommend([7]) == trained.recommend(["7"])
        assert trained.recommend(["07"]).unknown == ["07"]

    def test_leaves_out_the_whole_session_and_the_excluded(self, trained: Model) -> None:
        result = trained.recommend(RING[:30], 10, exclude=[*RING[30:50], "never seen"])
        assert sorted(_ids(result)) == sorted(RING[50:])
        _assert_best_first(result)

    def test_lists_only_what_is_allowed(self, trained: Model) -> None:
        result = trained.recommend(RING[:2], only=[*RING[1:6], "never seen"], exclude=[RING[5]])
        assert sorted(_ids(result)) == sorted(RING[2:5])
        _assert_best_first(result)
        assert trained.recommend([], only=[]).items == []

    def test_skips_and_reports_unknown_clicks(self, trained: Model) -> None:
        result = trained.recommend(["x", RING[1], "y", "x"])
        assert (result.items, result.unknown, result.fallback) == (
            trained.recommend([RING[1]]).items,
            ["x", "y"],
            False,
        )

    def test_falls_back_without_a_known_click(self, trained: Model) -> None:
        empty, unknown = trained.recommend([], 5), trained.recommend(["x"], 5)
        assert (empty.fallback, unknown.fallback, len(empty.items)) == (True, True, 5)
        assert empty.items == unknown.items

    def test_a_k_above_the_catalogue_gives_each_allowed_item_once_best_first(self, trained: Model) -> None:
        result = trained.recommend(RING[:2], 10**9)
        assert sorted(_ids(result)) == sorted(RING[2:])
        _assert_best_first(result)

    def test_a_shorter_list_starts_a_longer_one(self, trained: Model) -> None:
        assert _ids(trained.recommend(RING[5:8], 4)) == _ids(trained.recommend(RING[5:8], 40))[:4]

    def test_an_update_learns_new_items(self, trained: Model, updated: _Update) -> None:
        for new, earlier in NEW_ITEMS.items():
            assert trained.recommend([new]).unknown == [new]
            assert updated.model.recommend([new]).unknown == []
            listed = _ids(updated.model.recommend([earlier], only=NEW_ITEMS))
            assert sorted(listed) == sorted(NEW_ITEMS)
            if self.learns_order:  # The two are as popular, so only what they follow tells them apart.
                assert listed[0] == new

    def test_an_update_leaves_the_old_model_as_it_was(
        self, trained: Model, updated: _Update, tmp_path: Path
    ) -> None:
        assert _state(trained, tmp_path) == updated.before

    def test_a_log_that_is_fed_twice_changes_nothing(self, updated: _Update, tmp_path: Path) -> None:
        once = _state(updated.model, tmp_path / "once")
        assert _state(_update(updated.model), tmp_path / "twice") == once


def assert_same_list(first: Recommendation, second: Recommendation) -> None:
    """The same items in the same order. Two may change places only where rounding has moved their scores."""
    one, other = _scores(first), _scores(second)
    assert one == pytest.approx(other, abs=_ROUNDING)
    _assert_best_first(first)
    _assert_best_first(second)
    places = {item: place for place, item in enumerate(other)}
    for ahead, behind in combinations(one, 2):
        if places[ahead] > places[behind]:
            moved = (one[ahead], one[behind]) != (other[ahead], other[behind])
            assert moved, f"The tie of {ahead!r} and {behind!r} is broken in two ways."


def _assert_best_first(result: Recommendation) -> None:
    scores = [item.score for item in result.items]
    assert scores == sorted(scores, reverse=True)


def _update(model: Model) -> Model:
    """With the training log, and after it more walks along the ring and visits that end on a new item."""
    visits = [[earlier, new] for new, earlier in NEW_ITEMS.items()] * 60
    later = [
        session for pair in zip(ring_sessions(len(visits), seed=2), visits, strict=True) for session in pair
    ]
    return starhop.update(model, log_of(ring_sessions() + later), threads=1, device="cpu", progress=False)


def _state(model: Model, folder: Path) -> _State:
    return model.save(folder), model.recommend_many(SESSIONS, len(RING))


def _ids(result: Recommendation) -> list[str]:
    return [item.id for item in result.items]


def _scores(result: Recommendation) -> dict[str, float]:
    return {item.id: item.score for item in result.items}
