"""One table for several data sets."""

import re
import shutil
import subprocess

import pytest

import starhop
from starhop.experiments.comparisons.verdict import verdict
from starhop.testing.logs import log_of, ring_sessions
from tests.builders import write_csv
from tests.experiments.helpers import LOG

MODELS = [
    "s-pop",
    "sequential-rules",
    "item-knn,label=*[a]_100% & <b>#1 $^~\\",
    "sequential-rules,label=twin",
]


@pytest.fixture(scope="module")
def across(runs):
    datasets = {"walks_1": LOG, "ring & co": log_of(ring_sessions())}
    return starhop.compare_across(datasets, MODELS, k=3, mean=True, rest=True, cache=runs, progress=False)


def test_styles_marks_and_gains_follow_the_figures(across):
    table, models = next(across.tables()), across.result["datasets"]["walks_1"]["models"]
    means = [model["new_items"]["recall@3"]["mean"] for model in models]
    cells, levels = [row[1] for row in table.rows], sorted(set(means), reverse=True)
    assert [cell.figure for cell in cells[:4]] == [f"{mean:.2f}" for mean in means]
    assert [cell.style for cell in cells[:4]] == [
        ["bold", "underline", ""][levels.index(mean)] for mean in means
    ]
    assert [cell.mark for cell in cells[:4]] == ["", "↑", "↑", "↑"]
    second = sorted(means)[-2]
    assert cells[4:] == [f"{100 * (max(means) / base - 1):+.2f}%" for base in (second, means[0])]
    assert table.groups == ["walks_1", "ring & co", "mean"]
    frame = across.to_frame().query("model == 'twin' and view == 'new_items'")
    assert table.rows[3][9].figure == f"{frame['recall'].mean():.2f}"


def test_no_difference_gets_no_mark_and_a_loss_its_own(runs):
    result = starhop.compare(LOG, MODELS, against="twin", k=3, cache=runs, progress=False)
    rows = re.findall(r"^\| (s-pop|sequential-rules).*$", result.markdown(), re.MULTILINE)
    marked = [
        line.split()[1] for line in result.markdown().splitlines() if line.startswith("|") and "↓" in line
    ]
    assert ("s-pop" in marked, "sequential-rules" in rows, "sequential-rules" in marked) == (
        True,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("rival", "judged"), [("s-pop", "is more than noise"), (MODELS[3], "is within noise")]
)
def test_the_verdict_names_the_best_its_lead_and_whether_that_is_noise(runs, rival, judged):
    result = starhop.compare(LOG, [MODELS[1], rival], k=3, cache=runs, progress=False).result
    best, other = (model["new_items"]["recall@3"]["mean"] for model in result["models"])
    text = next(verdict(result, "new_items"))
    assert text.startswith(
        f"sequential-rules (fast recipe) is best by Recall@3, with {best:.2f}. "
        f"That is {best - other:.2f} points"
    )
    assert judged in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on the PATH")
def test_the_latex_compiles(across, tmp_path):
    body = across.latex() + across.comparisons["walks_1"].latex()
    assert all(command in body for command in (r"\textbf", r"\underline", r"\uparrow", r"\multicolumn"))
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}", "utf-8"
    )
    run = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"],
        cwd=tmp_path,
        capture_output=True,
    )
    assert run.returncode == 0, run.stdout.decode(errors="replace")


def test_each_log_is_a_data_set_named_by_what_tells_it_apart(cli, log_file, tmp_path, runs):
    other = write_csv(tmp_path / log_file.name, log_of(ring_sessions()))
    status, out, _ = cli(
        "compare", log_file, other, "--each", "--model=s-pop", "--model=item-knn", "--cache", runs
    )
    assert status == 0
    assert f"{log_file.parent.name}/clicks.csv" in out
    assert "Best over s-pop" in out
