"""The reports as the commands write them, in headless Chromium."""

import json
import pickle
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import starhop
from starhop.cli.evaluate import print_evaluation
from starhop.experiments.reports.of_evaluation import evaluation_report
from starhop.experiments.studies.study import Study
from starhop.testing.logs import log_of
from tests.builders import write_csv
from tests.experiments.browser import MARKUP, chromium
from tests.experiments.helpers import LAUNCH, LOG, SESSIONS, TINY_FLAGS


@pytest.fixture(scope="module")
def opened():
    """Opens a report, and checks that it needs nothing else and runs nothing of a user's."""

    def open_report(path):
        page, problems = browser.new_page(), []
        page.on("request", lambda request: request.url.startswith("data:") or problems.append(request.url))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: problems.append(message.text))
        page.goto(path.as_uri())
        assert problems == [path.as_uri()]
        assert set(page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")) == {True}
        return page

    with chromium() as browser:
        yield open_report


def cells(page, table):
    return [row.split("\t") for row in page.locator("table").nth(table).locator("tr").all_inner_texts()]


def test_a_comparison_shows_its_figures_and_its_command_and_saves_its_plots(
    cli, opened, log_file, runs, tmp_path
):
    report, folder, label = tmp_path / "report.html", tmp_path / "plots", "<img src=x>"
    models = ["--model", f"item-knn,label={label}", "--model", "s-pop"]
    status, out, _ = cli(
        "compare", log_file, *models, "--cache", runs, "--report", report, "--plots", folder, "--json"
    )
    page, scores = opened(report), json.loads(out)["models"][0]["new_items"]
    assert (status, cells(page, 0)[1][:2]) == (0, [label, f"{scores['recall@20']['mean']:.2f}"])
    assert f"starhop compare {log_file} --model 'item-knn,label={label}'" in page.inner_text("#command")
    assert len(list(folder.iterdir())) == page.locator("img").count() == 3
    texts = set(ElementTree.parse(folder / "compare-new-items-20.svg").getroot().itertext())
    assert {label, f"{scores['ndcg@20']['mean']:.2f}"} <= texts


def test_the_case_draws_each_layer_of_both_models_from_the_json_alone(cli, opened, runs, tmp_path):
    log = write_csv(tmp_path / "log.csv", log_of([[MARKUP + item for item in one] for one in SESSIONS]))
    result = json.loads(
        cli("study", "case", log, *TINY_FLAGS, "--set=layers=2", "--cache", runs, "--json")[1]
    )
    Study(result).save_report(tmp_path / "case.html")
    page = opened(tmp_path / "case.html")
    figures = page.locator("figure:has(svg)")
    assert figures.count() == 4
    for at, (layer, model) in enumerate(np.ndindex(2, 2)):
        session, figure = result["rows"][model]["session"], figures.nth(at)
        assert figure.locator("title").all_text_contents() == session["items"]
        assert figure.locator(".gate").all_text_contents() == [
            f"{one:.2f}" for one in session["gates"][layer]
        ]
        radii = figure.locator(".node").evaluate_all("nodes => nodes.map(node => node.r.baseVal.value)")
        assert radii == pytest.approx(6 + 22 * np.sqrt(session["attention"][layer]))
    with page.expect_download() as download:
        figures.last.get_by_text("Save as SVG").click()
    spoke = ElementTree.parse(download.value.path()).find("{*}line")
    assert spoke.get("stroke") == "rgb(224, 159, 20)"


def test_an_evaluation_shows_slices_and_the_lists_that_the_model_gives(cli, opened, log_file, tmp_path):
    model = starhop.train(LOG, "item-knn", holdout="10%", progress=False)
    model.save(tmp_path / "model")
    status, out, _ = cli(
        "evaluate", tmp_path / "model", log_file, "--report", tmp_path / "report.html", "--json"
    )
    page, single = opened(tmp_path / "report.html"), json.loads(out)["new_items"]["slices"]["length"]["1"]
    assert status == 0
    assert ["clicks so far", "1", str(single["examples"]), f"{single['recall@20']:.2f}"] in [
        row[:4] for row in cells(page, 3)
    ]
    assert page.locator(".session").count() == 8
    for session in page.locator(".session:has(.clicks[start='1'])").all():
        clicks, target, listed = (
            session.locator(part).all_inner_texts() for part in (".clicks li", ".target", ".listed li")
        )
        assert clicks + target in [one[: len(clicks) + 1] for one in SESSIONS[180:]]
        assert listed == [item.id for item in model.recommend(clicks).items]
        assert session.locator(".hit").all_inner_texts() == [item for item in listed if [item] == target]


def test_a_live_evaluation_shows_its_rivals_and_the_lists_that_gave_its_ranks(cli, opened, runs, tmp_path):
    launch = log_of([*SESSIONS[:180], *(["item 0", "novelty", own[0]] for own in SESSIONS[180:])])
    model, log = starhop.train(launch, "item-knn", holdout="10%"), write_csv(tmp_path / "log.csv", launch)
    model.save(tmp_path / "model")
    status, out, _ = cli(
        "evaluate", tmp_path / "model", log, "--live", "-k10", "--report", tmp_path / "a.html"
    )
    page = opened(tmp_path / "a.html")
    assert (status, "item-knn, live," in page.inner_text("h1")) == (0, True)
    assert "count as misses" not in out + page.inner_text("body")

    live, *baselines = starhop.compare(log, ["item-knn"], k=10, live=True, cache=runs).result["runs"]
    expected = {"item-knn, live": live, "item-knn, frozen": starhop.evaluate(model, log, 10)}
    expected |= {run["label"]: run for run in baselines}
    assert [row[:3] for row in cells(page, 1)[1:]] == [
        [label, *(f"{scores['new_items'][name]:.2f}" for name in ("recall@10", "mrr@10"))]
        for label, scores in expected.items()
    ]

    for session in page.locator(".session").all():
        target = session.locator(".target").inner_text()
        listed = session.locator(".listed li").all_inner_texts()
        outcome = f"Rank {listed.index(target) + 1}." if target in listed else "Not in the top 10."
        assert outcome in session.inner_text()
    assert page.locator(".hit").count() > 4
    assert "novelty not in training" in page.locator(".listed li").all_inner_texts()


def test_a_live_comparison_says_so_and_plots_the_baselines(cli, opened, runs, tmp_path):
    log, report = write_csv(tmp_path / "log.csv", LAUNCH), tmp_path / "report.html"
    status, out, _ = cli(
        "compare", log, "--model=s-pop", "--live", "--cache", runs, "--report", report, "--plots", tmp_path
    )
    page = opened(report)
    assert (status, "as they are served, live:" in out, "live" in page.inner_text("h1")) == (0, True, True)
    assert [row[0] for row in cells(page, 0)[1:]] == ["s-pop", "live-popularity", "live-steps"]
    assert "live-steps" in ElementTree.parse(tmp_path / "compare-new-items-20.svg").getroot().itertext()


def test_an_evaluation_shows_titles_types_and_unknown_items(opened, tmp_path, capsys, monkeypatch):
    log = log_of([*SESSIONS[:180], *[["item 1", "novelty"]] * 20])
    log = replace(log, sessions=replace(log.sessions, events=np.ones(len(log.sessions.clicks), np.int8)))
    model = starhop.train(log, "item-knn", holdout="10%", progress=False)
    monkeypatch.setattr(model, "title", {"item 1": MARKUP}.get)
    result = starhop.evaluate(model, log, progress=False)
    evaluation_report(model, log, result).save(tmp_path / "report.html")
    page = opened(tmp_path / "report.html")
    assert set(page.locator(".clicks li").all_inner_texts()) == {f"{MARKUP} item 1 cart"}
    assert set(page.locator(".target").all_inner_texts()) == {"novelty cart not in training"}
    assert ["target's type", "cart", "20", "0.00", "0.00"] in cells(page, 3)
    print_evaluation(result)
    out = capsys.readouterr().out
    assert "target's type" in out
    assert "clicks so far" not in out


@pytest.mark.parametrize(
    ("option", "place", "words"),
    [
        ("--report", "mine.html", "would overwrite"),
        ("--report", "no/a.html", "Cannot write"),
        ("--plots", "mine.html", "Cannot make"),
    ],
)
def test_a_place_that_cannot_be_written_is_refused_before_training(
    cli, log_file, tmp_path, option, place, words
):
    mine = tmp_path / "mine.html"
    mine.write_text("<!doctype html>")
    status, _, err = cli("study", "star", log_file, "--cache", tmp_path / "runs", option, tmp_path / place)
    assert (status, words in err) == (2, True)
    assert (list(tmp_path.iterdir()), mine.read_text()) == ([mine], "<!doctype html>")


def test_a_study_replaces_its_earlier_report_and_plots_also_when_every_run_fails(
    cli, log_file, runs, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    options = [log_file, "--cache", runs, "--report", "a.html", "--plots", "."]
    for k in 3, 4:
        assert cli("study", "top-k", *options, "--model=s-pop", f"--vary=k={k}")[0] == 0
    assert "s-pop, k 4" in Path("top-k-scores.svg").read_text(encoding="utf-8")
    assert cli("study", "cost", *options, "--model=sasrec,dim=8,heads=3")[0] == 2
    assert "sasrec dim=8 heads=3 failed" in Path("a.html").read_text(encoding="utf-8")


def test_a_comparison_opens_with_its_verdict_and_failures_and_fits_a_phone(
    cli, opened, log_file, runs, tmp_path
):
    models = ["--model=s-pop", "--model=item-knn", "--model=sasrec,dim=7,heads=2"]
    assert (
        cli(
            "compare", log_file, *models, "--against=s-pop", "--cache", runs, "--report", tmp_path / "r.html"
        )[0]
        == 2
    )
    page = opened(tmp_path / "r.html")
    assert "item-knn is best by Recall@20" in page.locator("section").first.inner_text()
    assert "must be a multiple of heads" in page.locator("section").nth(1).inner_text()
    page.set_viewport_size({"width": 375, "height": 700})
    page.wait_for_function("[...document.images].every(image => image.complete && image.naturalWidth < 400)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_an_evaluation_has_the_baselines_scores_on_the_same_examples():
    model, baseline = (
        starhop.train(LOG, name, holdout="10%", progress=False) for name in ("item-knn", "v-sknn")
    )
    rows = evaluation_report(model, LOG, starhop.evaluate(model, LOG)).sections[1].tables[0].rows
    assert [row[0] for row in rows] == ["item-knn", "s-pop", "v-sknn"]
    assert rows[2][2] == f"{starhop.evaluate(baseline, LOG)['new_items']['mrr@20']:.2f}"


def test_inspect_draws_the_lengths_and_counts_as_the_paper_does(cli, opened, tmp_path):
    (tmp_path / "all_train_seq.txt").write_bytes(pickle.dumps([[1, 2, 3], [2, 4]]))
    (tmp_path / "test.txt").write_bytes(pickle.dumps(([[1, 5], [1]], [2, 5])))
    summary = json.loads(cli("inspect", tmp_path, "--report", tmp_path / "r.html", "--json")[1])
    assert list(summary["paper_statistics"].values()) == [8, 3, 2, 3, 2.4]
    assert summary["sessions_by_length"] == [0, 1, 1]
    assert "3 items in prefixes" in opened(tmp_path / "r.html").inner_text("table")
