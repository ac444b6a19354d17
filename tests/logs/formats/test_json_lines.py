import json

import pytest

from starhop.errors import LogError
from starhop.logs.formats.json_lines import MAX_DEPTH
from starhop.logs.read import read_log
from tests.logs.helpers import assert_is_the_log, records, sessions_of, write


def test_flat_objects_with_blank_lines_and_keys_that_come_and_go(tmp_path):
    rows = records()
    rows[-1] = {"a/b~": {"deep": [1]}, "": 0, **dict(reversed(rows[-1].items()))}
    assert_is_the_log(read_log(write(tmp_path, ["", *rows[:3], "  ", *rows[3:]], "log.txt")))


def test_ids_keep_their_digits_and_strings_are_not_retyped(tmp_path):
    items = [7, "007", 12345678901234567890123, "2025-01-01T00:00:00Z", "null", "[PAD]", None]
    log = read_log(write(tmp_path, [{"session": 1, "item": item} for item in items], "log.jsonl"))
    assert sessions_of(log) == [[str(item) for item in items[:-1]]]
    assert log.dropped == {"empty item": 1}


@pytest.mark.parametrize("bad", ['{"session": "a", "item"', "[1]", "7"])
def test_a_malformed_line_is_counted_or_shown(tmp_path, bad):
    with pytest.raises(LogError, match=r"line 4 \("):
        read_log(write(tmp_path, [*records()[:2], "", bad, *records()[2:]], "log.jsonl"))
    rows = [{"session": number, "item": "hat"} for number in range(99)]
    assert read_log(write(tmp_path, [bad, *rows], "log.jsonl")).dropped == {"unreadable": 1}


def test_the_limit_on_nesting_is_exact_and_ignores_brackets_in_text(tmp_path):
    def nested(depth):
        text = json.dumps('\\"' + "[" * 100 + "\\")
        return f'{{"session": 1, "item": {text}, "more": {"[" * (depth - 1)}{"]" * (depth - 1)}}}'

    assert len(read_log(write(tmp_path, [nested(MAX_DEPTH)] * 2, "log.jsonl")).sessions.clicks) == 2
    for depth in (MAX_DEPTH + 1, 500_000):
        with pytest.raises(LogError, match=r"Line 2 .* limit of 64"):
            read_log(write(tmp_path, [nested(2), nested(depth)], "log.jsonl"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps(records(), indent=1)[:-30], "not one whole JSON array"),
        (json.dumps(records()[0], indent=1), "one JSON object on each line"),
        ([{"session": 1, "item": {"colour": "red"}}], "--query"),
    ],
    ids=["array cut short", "indented", "object"],
)
def test_other_json_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(LogError, match=message):
        read_log(write(tmp_path, content, "log.json"))


@pytest.mark.parametrize("indent", [None, 2])
def test_one_array_may_be_longer_than_a_line(tmp_path, indent):
    rows = [row | {"note": '"],\n' * 60_000} for row in records()]
    assert_is_the_log(read_log(write(tmp_path, "\ufeff" + json.dumps(rows, indent=indent), "log.json")))


def test_an_entry_of_an_array_is_located(tmp_path):
    with pytest.raises(LogError, match=r"entry 2 \(7\)"):
        read_log(write(tmp_path, json.dumps([records()[0], 7])))
    with pytest.raises(LogError, match=r"Entry 1 .* limit of 64"):
        read_log(write(tmp_path, '[{"item": ' + "[" * 100_000 + "]" * 100_000 + "}]"))
