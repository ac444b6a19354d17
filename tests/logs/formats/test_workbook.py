import zipfile

import pytest
import xlsxwriter

from starhop.catalogue.values import read_feed
from starhop.errors import LogError
from starhop.logs.formats import workbook
from starhop.logs.read import read_log
from tests.logs.helpers import CLICKS, assert_is_the_log, notes_of, sessions_of

HEADER = ["session", "item", "time"]


def book(folder, corner=(0, 0), **sheets):
    path = folder / "book.xlsx"
    with xlsxwriter.Workbook(
        path, {"remove_timezone": True, "default_date_format": "dd/mm/yy hh:mm"}
    ) as made:
        for name, rows in sheets.items():
            sheet = made.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(corner[0] + at, corner[1], row)
    return path


def test_the_sheets_of_the_log_are_found_among_others(tmp_path):
    items = [["sku", "title", "price"], [71, 'A 12"\npan', 1.299], ["0072", "Lid", 1299]]
    path = book(
        tmp_path,
        (2, 1),
        Cover=[["Clicks"]],
        Blank=[],
        Nov=[["Export"], [], HEADER, *CLICKS[:4]],
        Dec=[HEADER, *CLICKS[4:]],
        Items=items,
    )
    log, feed = read_log(path), read_feed(path)
    assert_is_the_log(log)
    assert "not: Cover, Items" in notes_of(log)
    assert (feed.ids, feed.titles[0], feed.prices.tolist()) == (["71", "0072"], 'A 12" pan', [1.299, 1299])


def test_a_bad_cell_is_located_by_its_row(tmp_path):
    with pytest.raises(LogError, match=r"(?s)line 5 .*lost digits"):
        read_log(book(tmp_path, (2, 0), Log=[HEADER[:2], [1, 4006381333931], [1, 1e17]]))
    assert sessions_of(read_log(book(tmp_path, Log=[HEADER[:2], [1, 4006381333931]]))) == [["4006381333931"]]


def test_limits(tmp_path, monkeypatch):
    path = book(tmp_path, Log=[HEADER, *CLICKS])
    for limit, message in ("MAX_CELLS", "20 cells"), ("MAX_WORKBOOK_BYTES", "20 bytes"):
        monkeypatch.setattr(workbook, limit, 20)
        with pytest.raises(LogError, match=message):
            read_log(path)


def test_a_zip_file_is_no_workbook(tmp_path):
    with zipfile.ZipFile(tmp_path / "log.zip", "w") as archive:
        archive.writestr("log.csv", "session,item")
    with pytest.raises(LogError, match="unpack it"):
        read_log(tmp_path / "log.zip")
