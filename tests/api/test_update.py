import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import starhop
from starhop.api.evaluate import unseen_examples
from starhop.api.live_parts import live_ranker
from starhop.api.model import runtime_of
from starhop.datasets.shop import AISLES
from starhop.errors import LogError, ModelFolderError, UpdateError
from starhop.evaluation.metrics import figures
from starhop.evaluation.ranks import rank_examples
from starhop.items import ItemIndex
from starhop.sessions import DAY, SECOND
from starhop.testing.logs import RING, log_of, ring_sessions
from tests.builders import SMALL, TWO_STAGE, ids, part, write_csv

OLD = ring_sessions()
NEW = [
    [RING[n % 3], "new a", "new b"][n % 2 :] if n % 4 < 2 else one
    for n, one in enumerate(ring_sessions(200, 1))
]
LOG = log_of(OLD + NEW)


def update(model, data=None, **options):
    return starhop.update(model, data, threads=1, progress=False, **options)


@pytest.fixture(scope="module")
def old():
    return starhop.train(part(LOG, 0, 600), "sgnn-hn", settings=SMALL, threads=1)


@pytest.fixture
def folder(old, tmp_path):
    old.save(tmp_path / "model")
    return tmp_path / "model"


def files(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


@pytest.mark.parametrize(
    ("name", "settings"),
    [("sgnn-hn", SMALL), ("narm", SMALL), ("starhop", TWO_STAGE), ("sequential-rules", {})],
)
def test_an_update_learns_new_items_and_keeps_the_old_ones(name, settings):
    settings = {**settings, "epochs": 3, "min_steps": 100} if settings else {}
    before = starhop.train(part(LOG, 0, 600), name, settings=settings, threads=1)
    model = update(before, part(LOG, 600))
    assert before.recommend(["new a"]).fallback
    assert ids(model.recommend(["new a"], 1)) == ["new b"]
    assert [ids(model.recommend([item], 1)) for item in RING[10:50]] == [[item] for item in RING[11:51]]
    assert runtime_of(model).items.ids[:60] == runtime_of(before).items.ids
    assert (
        runtime_of(model).clicks.tolist()
        == LOG.sessions.counts(62)[LOG.items.rows(runtime_of(model).items.ids)].tolist()
    )
    assert (model.facts.trained.sessions, model.facts.trained.clicks) == (800, len(LOG.sessions.clicks))
    with pytest.raises(LogError, match="No session in this log comes after"):
        starhop.evaluate(model, LOG)


def test_the_report_has_the_old_models_score_and_the_unknown_share(old):
    report, scores = update(old, part(LOG, 600)).report, starhop.evaluate(old, LOG)["new_items"]
    assert report.before == {name: scores[name] for name in report.before}
    assert report.clicks == sum(map(len, NEW))
    assert (report.new_items, report.unknown_percent) == (2, pytest.approx(100 * 200 / report.clicks))


def test_overlapping_files_give_the_same_model_and_a_second_feed_changes_nothing(old, tmp_path):
    once = update(old, part(LOG, 600))
    versions = [
        model.save(tmp_path / str(at))
        for at, model in enumerate([once, update(old, LOG), update(once, part(LOG, 500))])
    ]
    assert len(set(versions)) == 1


def test_the_command_keeps_the_previous_model_and_goes_back_to_it(cli, folder, tmp_path):
    first, day = starhop.load(folder).version, write_csv(tmp_path / "day.csv", part(LOG, 600))
    status, out, _ = cli("update", folder, day, "-o", folder, "--json")
    result = json.loads(out)
    assert (status, result["previous"], result["version"]) == (0, first, starhop.load(folder).version)
    assert result["before"]["recall@20"] > 50
    written = files(folder)
    assert "Nothing is new" in cli("update", folder, day)[1]
    assert files(folder) == written
    assert cli("rollback", folder)[0] == 0
    assert starhop.load(folder).version == first
    assert starhop.rollback(folder) == result["version"]


def test_only_one_previous_model_is_kept(cli, folder):
    assert cli("rollback", folder)[0] == 2
    versions = [update(folder, part(LOG, *ends)).save(folder) for ends in ((600, 700), (700, 800))]
    assert len(list(folder.glob("arrays-*"))) == 2
    assert starhop.rollback(folder) == versions[0]


def test_a_damaged_previous_model_is_not_put_into_service(folder):
    kept = next(folder.glob("arrays-*"))
    version = update(folder, part(LOG, 600)).save(folder)
    kept.write_bytes(b"half")
    with pytest.raises(ModelFolderError, match="damaged"):
        starhop.rollback(folder)
    assert starhop.load(folder).version == version


def test_an_update_that_another_overtook_writes_nothing(folder):
    loaded = starhop.load(folder)
    slow, version = update(loaded, part(LOG, 700)), update(loaded, part(LOG, 600, 700)).save(folder)
    with pytest.raises(ModelFolderError, match="run the update again"):
        slow.save(folder, replaces=loaded.version)
    assert starhop.load(folder).version == version


def broken_days():
    day, rng = part(LOG, 600), np.random.default_rng(0)
    yield "unknown items", replace(day, items=ItemIndex(f"SKU-{item}" for item in day.items.ids))
    yield (
        "a third of",
        part(log_of(OLD + [[RING[at], RING[(at + 30) % 60]] for at in rng.integers(60, size=150)]), 600),
    )
    yield "one click", part(log_of(OLD + [[RING[n % 60]] for n in range(150)]), 600)
    yield "over a year", replace(day, sessions=replace(day.sessions, times=day.sessions.times + 400 * DAY))


@pytest.mark.parametrize(("words", "day"), list(broken_days()))
def test_a_broken_day_is_refused_unless_forced(cli, tmp_path, words, day):
    folder, path = tmp_path / "model", write_csv(tmp_path / "day.csv", day)
    starhop.train(
        log_of([*OLD[:570], *([f"filler {n}", "filler"] for n in range(10)), *OLD[580:]]), "item-knn"
    ).save(folder)
    before = files(folder)
    status, _, err = cli("update", folder, path)
    assert (status, words in err, "Clicks on unknown items" in err) == (2, True, True), err
    assert files(folder) == before
    status, out, _ = cli("update", folder, path, "--force")
    assert (status, words in out) == (0, True)
    assert starhop.load(folder).facts.updates == 1


def test_a_log_without_times_cannot_update_a_model_with_them(old):
    with pytest.raises(LogError, match="--time"):
        update(old, log_of(NEW, timed=False))


def test_a_model_in_format_1_says_that_it_cannot_be_updated_and_takes_a_catalogue(shop, items_file, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "store/format-1/model", tmp_path / "model")
    with pytest.raises(UpdateError, match="cannot be updated"):
        update(folder, shop)
    update(folder, items=items_file).save(folder)
    listed = ids(starhop.load(folder).recommend(["Rustic Tent"], categories=["Tea"]))
    assert sorted(item.partition(" ")[2] for item in listed) == sorted(AISLES[1])


def test_the_size_levels_off_although_every_day_brings_new_items():
    def day(number):
        return [[f"{number // 2} {(n + step) % 20}" for step in range(5)] for n in range(40)]

    log = log_of([session for number in range(40) for session in day(number)])
    model, sizes = (
        starhop.train(part(log, 0, 40), "sgnn-hn", settings={**SMALL, "min_steps": 60}, keep=1000, threads=1),
        [],
    )
    for number in range(1, 40):
        model = update(model, part(log, 40 * number, 40 * number + 40), force=True)
        sizes.append(sum(values.nbytes for values in runtime_of(model).contents.arrays.values()))
    assert max(sizes[26:]) <= max(sizes[:26])
    assert (len(runtime_of(model).items), model.recommend(["0 0"]).fallback) == (120, True)
    assert ids(model.recommend(["19 0"], 1)) == ["19 1"]


def test_small_updates_keep_improving_the_ranker_of_a_shop_that_changes(typed_shop, shop_folder, tmp_path):
    """The typed shop's visitors move differently, and the old ranker knows nothing of types."""
    refitted = model = starhop.load(shop_folder)
    sessions = replace(typed_shop.sessions, times=typed_shop.sessions.times + 30 * DAY)
    later = replace(typed_shop, sessions=sessions, session_ids="later " + typed_shop.session_ids)
    rankers = [runtime_of(model).predictor.ranker]
    for first in range(0, 2400, 200):
        refitted = update(refitted, part(later, first, first + 200))
        rankers.append(runtime_of(refitted).predictor.ranker)
    runtime, scores = runtime_of(refitted), []
    examples = unseen_examples(runtime, part(later, 3000))
    for ranker in rankers[0], rankers[3], rankers[-1]:
        builder = replace(runtime.builder, predictor=replace(runtime.predictor, ranker=ranker))
        scores.append(figures(rank_examples(builder, examples, 20, False), [20])["mrr@20"])
    assert scores[0] < scores[1] < scores[2] - 2
    assert not np.array_equal(live_ranker(runtime).last, live_ranker(runtime_of(model)).last)
    refitted.save(tmp_path)
    asked = {"clicks": ["Rustic Tent"], "events": ["cart"], "explain": True}
    assert starhop.load(tmp_path).recommend(**asked) == refitted.recommend(**asked)
    assert refitted.recommend(["Rustic Tent"], events=["cart"]) != refitted.recommend(["Rustic Tent"])


def test_rare_items_in_the_part_already_learned_do_not_count_as_unknown():
    log = log_of([[*one, f"rare {at}"] for at, one in enumerate(OLD)] + [[RING[1], RING[2], RING[3], "rare"]])
    model = update(starhop.train(part(log, 0, 600), "item-knn", min_count=2), log)
    assert (model.report.clicks, model.report.unknown_percent, len(runtime_of(model).items)) == (3, 25, 60)


def test_a_model_without_times_knows_every_session_that_it_learned():
    log = log_of(ring_sessions(1500), timed=False)
    model = update(starhop.train(part(log, 0, 1200), "item-knn", keep=1000), part(log, 1200, 1400))
    result = starhop.evaluate(model, log)
    assert (result["sessions"], result["skipped_sessions"]) == (100, {"learned by the model": 1400})
    assert update(model, log).report.clicks == len(part(log, 1400).sessions.clicks)


def test_an_updated_model_with_times_is_not_scored_without_them(old):
    with pytest.raises(LogError, match="--time"):
        starhop.evaluate(update(old, part(LOG, 600)), log_of(OLD, timed=False))


@pytest.mark.parametrize("items", [None, pd.DataFrame({"id": RING})])
def test_keep_applies_without_new_clicks(items):
    model = update(starhop.train(LOG, "item-knn"), items=items, keep=1000)
    assert model.facts.keep == 1000
    assert (
        990
        < len(runtime_of(model).contents.arrays["window.clicks"])
        == runtime_of(model).clicks.sum()
        <= 1000
    )


@pytest.fixture(scope="module")
def busy():
    """Nine days with a session every two minutes, and a model of the first eight."""
    log = log_of(ring_sessions(720 * 9))
    times = log.sessions.times - log.sessions.owners * (3600 - 120) * SECOND
    log = replace(log, sessions=replace(log.sessions, times=times))
    return starhop.train(part(log, 0, 720 * 8), "item-knn"), part(log, 720 * 8)


@pytest.mark.parametrize(
    ("chosen", "refused"),
    [
        (range(720), False),
        (range(0, 720, 2), False),
        (range(30), False),
        (range(3), True),
        (range(0, 720, 6), True),
    ],
)
def test_a_day_far_below_the_usual_volume_of_its_span_is_refused(cli, busy, tmp_path, chosen, refused):
    model, day = busy
    model.save(tmp_path / "model")
    day = replace(day, sessions=day.sessions.take(np.array(chosen)), session_ids=day.session_ids[chosen])
    status, out, _ = cli("update", tmp_path / "model", write_csv(tmp_path / "day.csv", day), "--json")
    result = json.loads(out)
    assert (status, result["clicks"]) == (2 * refused, len(day.sessions.clicks))
    assert any("usually have" in problem for problem in result["problems"]) == refused


def test_a_stray_time_in_a_stored_window_is_put_right_by_the_next_update():
    times = LOG.sessions.times + 200 * DAY * (LOG.sessions.owners == 599)
    model = starhop.train(part(replace(LOG, sessions=replace(LOG.sessions, times=times)), 0, 600), "item-knn")
    for name in "window.aliases", "window.forgotten":  # As in format 2.
        del runtime_of(model).contents.arrays[name]
    assert update(model, part(LOG, 600)).facts.cutoff == LOG.sessions.times.max() + 1
