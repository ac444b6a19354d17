import json
import pickle

import pytest

from tests.logs.helpers import HEADER, SESSIONS, lines, run_command, write


def test_json_and_export(tmp_path, capsys):
    path, export = write(tmp_path, [*lines(), "d,pin,2025-11-26 00:00:00.25", "e,,"]), tmp_path / "out.jsonl"
    for _ in range(2):  # An earlier export is replaced.
        status, out, _ = run_command(capsys, "inspect", path, "--json", "--export", export)
        assert status == 0
    expected = {
        "rows": 9,
        "clicks": 8,
        "sessions": 4,
        "items": 5,
        "start": "2025-11-24T14:05:07Z",
        "end": "2025-11-26T00:00:00.250Z",
        "dropped": {"empty item": 1},
        "single_click_sessions": 1,
        "session_length": {"mean": 2, "median": 2, "p90": 3, "p99": 3, "max": 3},
        "repeat_percent": 25,
    }
    summary = json.loads(out)
    assert {key: summary[key] for key in expected} == expected
    assert summary["top_items"][0] == {"id": "hat", "clicks": 3}
    sessions = [json.loads(line) for line in export.read_text().splitlines()]
    assert [session["items"] for session in sessions] == [*SESSIONS, ["pin"]]
    times = ["2025-11-24T14:05:18Z", "2025-11-24T14:06:17Z"]
    assert sessions[1] == {"session": "b", "items": ["sock", "hat"], "times": times}


def test_the_report_shows_the_choices_and_keeps_ids_as_text(tmp_path, capsys):
    rows = [*lines(header="who,item,time"), "a,[red]\x1b[2J,2025-11-24 14:06:00", "a,,"]
    _, out, _ = run_command(capsys, "inspect", write(tmp_path, rows), "--user", "who", "--gap", "1h")
    for text in (
        "user: who",
        "user, cut at pauses over 1h",
        "2025-11-24T14:05:07Z",
        "empty item",
        r"[red]\x1b[2J",
    ):
        assert text in out


def test_a_benchmark_folder(tmp_path, capsys):
    write(tmp_path, pickle.dumps([[1, 2, 1], [2, 3]]), "data/all_train_seq.txt")
    write(tmp_path, pickle.dumps(([[1]], [9])), "data/test.txt")
    _, out, _ = run_command(capsys, "inspect", tmp_path / "data", "--json", "--export", tmp_path / "out")
    keys = ["clicks", "sessions", "items", "examples", "test_examples", "start"]
    assert [json.loads(out)[key] for key in keys] == [5, 2, 3, 3, 1, None]
    last = (tmp_path / "out").read_text().splitlines()[-1]
    assert json.loads(last) == {"session": "2", "items": ["2", "3"], "times": None}


@pytest.mark.parametrize("export", ["log.csv", "other.csv", "absent/out.jsonl"])
def test_export_overwrites_no_log(tmp_path, capsys, export):
    files = write(tmp_path, lines()), write(tmp_path, lines(), "other.csv")
    status, out, err = run_command(capsys, "inspect", files[0], "--export", tmp_path / export)
    assert (status, out, "--export" in err) == (2, "", True)
    assert [file.read_text().splitlines() for file in files] == [lines()] * 2


def test_a_mistake_exits_with_two(tmp_path, capsys):
    status, out, err = run_command(capsys, "inspect", write(tmp_path, HEADER), "--json")
    assert (status, "no clicks" in json.loads(out)["error"], "no clicks" in err) == (2, True, True)


def test_a_catalogue_beside_a_log(tmp_path, capsys):
    rows = ["id,sku,title,price,stock,status", "1,hat,Hat,5,2,", "2,coat,,,0,", "3,pin,Pin,1,1,draft"]
    arguments = ["inspect", write(tmp_path, lines()), "--items", write(tmp_path, rows, "items.csv")]
    summary = json.loads(run_command(capsys, *arguments, "--json", "--export", tmp_path / "out")[1])
    assert (summary["items"], summary["columns"]["id"], summary["log"]["clicks"]) == (3, "sku", 7)
    assert summary["unavailable"] == {"out of stock": 1, "status is draft": 1}
    assert summary["match"] == {
        "items_in_catalogue": 2,
        "items_missing": 2,
        "items_never_clicked": 1,
        "catalogue_percent": pytest.approx(500 / 7),
        "available_percent": pytest.approx(300 / 7),
        "missing": ["belt", "sock"],
    }
    empty = dict.fromkeys(["title", "price", "brand", "group"])
    line = json.loads((tmp_path / "out").read_text().splitlines()[1])
    assert line == {"id": "coat", "available": False, "categories": [], **empty}
    out = run_command(capsys, *arguments)[1]
    assert all(text in out for text in ("3 items, 1 available", "71.4%", "belt, sock", "1  status is draft"))


def test_a_catalogue_s_mistakes(tmp_path, capsys):
    path = write(tmp_path, ["id,title", "a,Hat"])
    for arguments, text in (([], "--items FILE"), (["--items", path, "--export", path], "is being read")):
        status, _, err = run_command(capsys, "inspect", *arguments)
        assert (status, text in err) == (2, True)
