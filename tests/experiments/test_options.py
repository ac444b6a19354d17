"""The options that `compare`, `study` and `tune` share, and above all the catalogue."""

import json
import shlex

import numpy as np
import pytest

import starhop
from starhop.errors import LogError, SettingsError
from starhop.testing.logs import log_of
from tests.builders import write_csv
from tests.experiments.helpers import SESSIONS, TINY

MODEL = "item-knn"
# The held-out sessions also meet two cold items of one group, and an item that the catalogue lacks.
LOG = log_of([*SESSIONS, ["item 1", "item 70", "item 71", "item 4", "unlisted", "item 5", "unlisted"]])
EXPERIMENTS = {
    "compare": lambda log, **options: starhop.compare(log, [MODEL], **options),
    "study": lambda log, **options: starhop.study("length", log, models=[MODEL], **options),
    "tune": lambda log, **options: starhop.tune(log, MODEL, trials=1, **options),
}


def write_items(path, group_size=2, header="id,title,group", prefix="item", encoding="utf-8"):
    rows = [f"{prefix} {number},thé {number // 5},g{number // group_size}" for number in range(2, 74)]
    path.write_text("\n".join([header, *rows]), encoding)
    return path


@pytest.fixture(scope="module")
def items(tmp_path_factory):
    return write_items(tmp_path_factory.mktemp("items") / "items.csv")


@pytest.fixture(scope="module")
def model(items):
    return starhop.train(LOG, MODEL, items=items, holdout="10%", threads=1, progress=False)


@pytest.fixture(scope="module")
def alone(model):
    return starhop.evaluate(model, LOG, progress=False)


@pytest.fixture
def run(tmp_path):
    return lambda name, log=LOG, **options: EXPERIMENTS[name](
        log, cache=tmp_path / "runs", threads=1, progress=False, **options
    )


def test_a_comparison_scores_as_evaluate_does_with_the_catalogue(run, items, alone, tmp_path):
    comparison, without = run("compare", items=items), run("compare").result
    result = comparison.result
    for name in "mrr@20", "coverage@20":
        assert result["models"][0]["papers"][name]["mean"] == alone[name]
        assert result["models"][0]["new_items"][name]["mean"] == alone["new_items"][name]
    tested = [own["tested"]["new_items"]["examples"] for own in (result, without)]
    assert tested[0] == alone["new_items"]["examples"] < tested[1]
    assert (result["catalogue"]["items"], without["catalogue"]) == (72, None)
    assert f"Catalogue {result['catalogue']['fingerprint']}, of 72 items." in comparison.markdown()

    comparison.write_ranks(tmp_path / "ranks.jsonl")
    lines = map(json.loads, (tmp_path / "ranks.jsonl").read_text().splitlines())
    written = [(line["length"], line["new_items"][MODEL][0] or 0) for line in lines if line["new_items"]]
    assert written == list(zip(alone.new_items.examples.lengths, alone.new_items.ranks, strict=True))


def test_a_study_lines_its_examples_up_with_the_ranks_under_the_group_rule(run, items, alone):
    lengths, hits = np.minimum(alone.new_items.examples.lengths, 10), alone.new_items.ranks > 0
    expected = [100 * hits[lengths == length].mean() for length in range(1, 11)]
    rows = run("study", items=items).result["rows"]
    assert [row["new_items"]["recall"]["mean"] for row in rows] == pytest.approx(expected)


def test_the_case_study_draws_only_trained_items(items, tmp_path):
    log = log_of([*SESSIONS, ["item 3", "item 70", "item 71", "item 4"]])
    options = {"settings": TINY, "items": items, "cache": tmp_path, "threads": 1, "progress": False}
    result = starhop.study("case", log, models=["sgnn-hn"], **options).result
    assert [run.get("error") for run in result["runs"]] == [None]
    assert result["rows"][0]["sampled"] == result["tested"]["papers"]["sessions"]


def test_a_trial_validates_as_train_does_with_the_catalogue(run, items, model):
    with_items, without = (run("tune", items=own).result["best"]["validation"] for own in (items, None))
    assert with_items == model.facts.validation.figures != without


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_the_cache_goes_by_what_the_catalogue_says(run, name, items, tmp_path):
    def reused(items):
        result = run(name, items=items).result
        return bool((result if name == "tune" else result["runs"][0])["reused"])

    copy, regrouped = write_items(tmp_path / "copy.csv"), write_items(tmp_path / "other.csv", group_size=3)
    assert [reused(own) for own in (None, items, regrouped)] == [False, False, False]
    assert reused(starhop.read_items(copy))


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_mistakes_are_found_before_anything_is_trained(run, name, tmp_path):
    with pytest.raises(LogError, match="almost none of the clicked items"):
        run(name, items=write_items(tmp_path / "items.csv", prefix="sku"))
    with pytest.raises(SettingsError, match="Did you mean holdout"):
        run(name, hold_out="20%")
    assert not (tmp_path / "runs").exists()


@pytest.fixture
def command(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    log = write_csv(tmp_path / "clicks.csv", LOG)
    first = {"compare": ["compare"], "study": ["study", "length"], "tune": ["tune", "--trials", 1]}
    return lambda name, *flags: cli(*first[name], log, "--model", MODEL, "--cache", "runs", *flags)


def odd_catalogue(folder):
    write_items(folder / "odd.csv", header="id,title,kin", encoding="cp1252")
    return ["--items", "odd.csv", "--items-column", "group=kin", "--items-encoding", "cp1252"]


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_each_command_asks_what_python_does(command, run, name, items, tmp_path):
    options = {"recipe": "paper", "holdout": "20%", "newest": "1/2", "min_count": 2, "device": "cpu"}
    run(name, "clicks.csv", items=items, settings={"keep": 7}, repeats=True, **options)
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
    flags += [*odd_catalogue(tmp_path), "--set=keep=7", "--repeats", "--threads=1", "--json"]
    for more, reused in ([], True), (["--fresh"], False):
        status, out, err = command(name, *flags, *more)
        result = json.loads(out)
        assert (status, result["recipe"], "The catalogue has 72 items" in err) == (0, "paper", True)
        assert (result if name == "tune" else result["runs"][0])["reused"] == reused
    status, _, err = command(name, "--items-encoding=cp1252")
    assert (status, "go with --items" in err) == (2, True)


def test_tune_hands_its_catalogue_on_to_train(command, tmp_path):
    flags = odd_catalogue(tmp_path)
    assert shlex.split(command("tune", *flags)[1].rpartition("these options:")[2])[-len(flags) :] == flags
