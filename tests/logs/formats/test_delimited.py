import gzip

import pytest

from starhop.errors import LogError, SettingsError
from starhop.logs.formats.text import MAX_LINE
from starhop.logs.read import read_log
from tests.logs.helpers import HEADER, assert_is_the_log, filler, lines, sessions_of, write

ROWS = lines()
TEXT = "\n".join(ROWS) + "\n"
QUOTED = ['"' + row.replace(",", '","') + '"' for row in ROWS]
SAVED = {
    "clean": TEXT,
    "no last line end": TEXT.strip(),
    "Excel": "\ufeffsep=;\r\n" + TEXT.replace(",", ";").replace("\n", "\r\n"),
    "byte-order mark": "\ufeff" + TEXT,
    "old Mac": TEXT.replace("\n", "\r"),
    "mixed line ends": TEXT.replace("\n", "\r\n", 3),
    "tabs": TEXT.replace(",", "\t"),
    "bars": TEXT.replace(",", "|"),
    "spaces": "\n".join(lines(lambda time: time.isoformat())).replace(",", " "),
    "padded": TEXT.replace(",", " , "),
    "quoted": QUOTED,
    "quoted and padded": [row.replace(",", " ,  ") for row in QUOTED],
    "title": ['Clicks, by the 12" screen', "", "Item,Session,", *ROWS],
    "blank rows": [*ROWS[:3], "", ",,", " \t", *ROWS[3:], ",,,,", ""],
    "trailing delimiter": [row + "," for row in ROWS],
    "trailing delimiter in rows only": [HEADER, *(row + "," for row in ROWS[1:])],
    "last column left off": [HEADER + ",note", *ROWS[1:]],
    "joined files": [*ROWS[:4], "\ufeff" + HEADER, *ROWS[4:]],
    "RecBole": ["session_id:token\titem_id:token\ttimestamp:float"]
    + [row.replace(",", "\t") for row in lines(lambda time: time.timestamp(), header=None)],
    "gzip": gzip.compress(TEXT.encode()),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path, content):
    assert_is_the_log(read_log(write(tmp_path, content)))


def test_ids_are_never_retyped_or_taken_for_comments(tmp_path):
    items = ["007", "7", "7.0", "9007199254740993", "NA", "null", "0", "#1", "=1+1", "<b>", "1e3", "d'été"]
    rows = [f"{session},{item}" for session in ("#a", "01", "1") for item in items]
    log = read_log(write(tmp_path, ["session,item", *rows]))
    assert sessions_of(log) == [items] * 3
    assert log.session_ids.tolist() == ["#a", "01", "1"]


def test_two_encodings_of_an_accent_are_one_item_and_a_lone_one_is_kept(tmp_path):
    log = read_log(write(tmp_path, ["session,item", "a,caf\u00e9", "a,cafe\u0301", "a,the\u0301"]))
    assert sessions_of(log) == [["caf\u00e9", "caf\u00e9", "the\u0301"]]


def test_ids_that_a_spreadsheet_rounded_are_refused(tmp_path):
    with pytest.raises(LogError, match=r"(?s)line 3 .*item id has lost digits"):
        read_log(write(tmp_path, ["session,item", "a,1", "a,4.00638E+12"]))


@pytest.mark.parametrize(
    ("cell", "item"),
    [
        ('"a,b"', "a,b"),
        ('"a""b"', 'a"b'),
        ('12" pan', '12" pan'),
        ('"a\n\nb"', "a\n\nb"),
        (r'"a\",b"', 'a",b'),
    ],
)
def test_quotes_in_values(tmp_path, cell, item):
    log = read_log(write(tmp_path, ["item,session", "hat,a", f"{cell},a", "coat,a"]))
    assert sessions_of(log) == [["hat", item, "coat"]]


def test_quotes_between_tabs_may_be_plain_text(tmp_path):
    log = read_log(write(tmp_path, ["session\titem", 'a\t"Best" hat', 'a\t"cut sh', "a\tcoat"]))
    assert sessions_of(log) == [['"Best" hat', '"cut sh', "coat"]]


@pytest.mark.parametrize("later", ["pin", '"pin"', 'pin"'])
def test_a_stray_quote_costs_one_row_and_not_those_after_it(tmp_path, later):
    rows = [HEADER, 'y,"pin,2025-12-01 10:00:01', *ROWS[1:], f"z,{later},2025-12-01 10:00:01", *filler(100)]
    log = read_log(write(tmp_path, rows))
    assert (log.dropped, len(log.sessions.clicks)) == ({"unreadable": 1}, 108)


def test_rows_of_several_lines_survive_the_ends_of_blocks(tmp_path):
    rows = [f'{number},hat,"{"x" * (number % 90)}\n\n, y\nz"' for number in range(8000)]
    log = read_log(write(tmp_path, ["session,item,note", *rows]))
    assert (len(log.sessions), log.items.ids, log.dropped) == (8000, ["hat"], {})


@pytest.mark.parametrize(
    "row", ["z,pin", "z,pin,large,2025-12-01", "z,pin,2025-12-01,9", "z,pin,soon", 'z,"pin,2025']
)
def test_one_percent_of_unreadable_rows_is_dropped_and_more_is_refused(tmp_path, row):
    above = ["Title", HEADER, "", 'y,"a\nb",2025-12-01']
    assert read_log(write(tmp_path, [*above, row, *filler(98)])).dropped == {"unreadable": 1}
    with pytest.raises(LogError, match=rf"1 of 99 rows.*log.csv, line 6 \({row}\)"):
        read_log(write(tmp_path, [*above, row, *filler(97)]))


def test_a_file_with_no_header_takes_column_numbers(tmp_path):
    path = write(tmp_path, lines(header=None))
    assert_is_the_log(read_log(path, session=1, item="2", time=3))
    with pytest.raises(LogError, match="no header, so give column numbers from 1 to 3"):
        read_log(path)


@pytest.mark.parametrize("header", [HEADER, "wer,was,wann"])
def test_a_header_is_not_a_click_when_columns_are_numbered(tmp_path, header):
    assert_is_the_log(read_log(write(tmp_path, lines(header=header)), session=1, item=2, time=3))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "gb18030"])
def test_other_encodings_must_be_named(tmp_path, encoding):
    path = write(tmp_path, "session,item\na,hat\na,été €\n".encode(encoding))
    assert sessions_of(read_log(path, encoding=encoding)) == [["hat", "été €"]]
    with pytest.raises(LogError, match=rf"Line {1 if encoding == 'utf-16' else 3} .*--encoding"):
        read_log(path)


@pytest.mark.parametrize("encoding", ["klingon", "zlib"])
def test_an_unknown_encoding_is_refused(tmp_path, encoding):
    with pytest.raises(SettingsError, match="--encoding"):
        read_log(write(tmp_path, TEXT), encoding=encoding)


def test_the_limit_on_line_length_is_exact(tmp_path):
    line = "a,hat," + "é" * (MAX_LINE - 6)
    assert sessions_of(read_log(write(tmp_path, ["session,item,note", line]))) == [["hat"]]
    with pytest.raises(LogError, match=r"Line 2 .* limit of 2,000,000"):
        read_log(write(tmp_path, ["session,item,note", line + "x"]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no clicks"),
        (HEADER, "no clicks"),
        ("\n\n \n", "no clicks"),
        ("just a sentence", "--item"),
        (gzip.compress(TEXT.encode())[:-20], "damaged or incomplete"),
        (b"PK\x03\x04...", "Save it as CSV"),
        (HEADER + ",x" * 2000, "limit is 2,000"),
    ],
    ids=range(7),
)
def test_files_that_hold_no_log(tmp_path, content, message):
    with pytest.raises(LogError, match=message):
        read_log(write(tmp_path, content))


def test_order_and_line_numbers_survive_a_file_that_is_read_in_parallel(tmp_path):
    note = '"x,""' + "y" * 2_000 + '"'
    rows = ["session,item,note", *(f"{n // 50},{n},{note}" for n in range(17_000))]
    log = read_log(write(tmp_path, rows))
    assert [item for one in sessions_of(log) for item in one] == [str(n) for n in range(17_000)]
    with pytest.raises(LogError, match=r"line 17002 \(cut\)"):
        read_log(write(tmp_path, rows + ["cut"] * 200))


def test_double_colons(tmp_path):
    rows = [row.replace(",", "::") for row in lines(header=None)]
    assert_is_the_log(read_log(write(tmp_path, rows), user=1, item=2, time=3))
    assert sessions_of(read_log(write(tmp_path, ["session::item", 'a::"x::y"', "a::p,q"]))) == [
        ["x::y", "p,q"]
    ]
    assert sessions_of(read_log(write(tmp_path, ["session,item", "a,shop::1"]))) == [["shop::1"]]
