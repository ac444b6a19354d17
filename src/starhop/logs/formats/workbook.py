"""Excel workbooks. A sheet is rewritten as delimited text, so that the same rules find its header."""

import csv
import io
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from starhop.errors import LogError
from starhop.logs.database import Database
from starhop.logs.formats.delimited import open_delimited
from starhop.logs.formats.header import HEADER_LINES, find_layout
from starhop.logs.formats.table import Expected, SourceTable, check_width, listing
from starhop.logs.formats.text import MAX_LINE, as_blocks

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

STARTS_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MAX_WORKBOOK_BYTES = 500_000_000
MAX_CELLS = 20_000_000


def open_workbook(database: Database, name: str, path: Path, expected: Expected) -> list[SourceTable]:
    """The sheet whose header names the most roles, and any others that have the same header."""
    sheets = _filled_sheets(name, path)
    layouts = [find_layout([*islice(_lines(sheet), HEADER_LINES)], expected) for sheet in sheets]
    best = max(layouts, key=lambda layout: layout.roles, default=None)
    tables, unread = [], []
    for sheet, layout in zip(sheets, layouts, strict=True):
        if best and layout.names == best.names:
            title = name if len(sheets) == 1 else f"{name} (sheet {sheet.name})"
            tables.append(open_delimited(database, title, as_blocks(_lines(sheet)), expected))
        else:
            unread.append(sheet.name)
    if unread:
        note = f"Only {tables[0].name} and sheets like it were read, and not: {listing(unread, 5)}."
        tables[0] = replace(tables[0], notes=(*tables[0].notes, note))
    return tables


def _filled_sheets(name: str, path: Path) -> "list[CalamineSheet]":
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    sheets, cells = [], 0
    try:
        if _unpacked_size(path) > MAX_WORKBOOK_BYTES:
            raise _over(name, f"{MAX_WORKBOOK_BYTES:,} bytes, unpacked")
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            for one in workbook.sheets_metadata:
                if one.typ == SheetTypeEnum.WorkSheet and one.visible == SheetVisibleEnum.Visible:
                    sheet = workbook.get_sheet_by_name(one.name, load_merged_cells=False)
                    check_width(name, sheet.width)
                    if (cells := cells + (sheet.total_height + 1) * sheet.width) > MAX_CELLS:
                        raise _over(name, f"{MAX_CELLS:,} cells")
                    sheets.append(sheet)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise LogError(
            f"{name} cannot be read as a workbook: {error}. Save it as CSV, or unpack it if it is an archive."
        ) from error
    return [sheet for sheet in sheets if sheet.height]


def _unpacked_size(path: Path) -> int:
    if not zipfile.is_zipfile(path):
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


def _over(name: str, limit: str) -> LogError:
    return LogError(f"The workbook {name} is over the limit of {limit}. Save it as CSV.")


def _lines(sheet: "CalamineSheet") -> Iterator[str]:
    """One for each row, so that a line's number is the row's."""
    for number, row in enumerate(sheet.iter_rows(), 1):
        line = io.StringIO()
        csv.writer(line, delimiter="\t", lineterminator="").writerow(map(_text, row))
        if line.tell() > MAX_LINE:
            raise LogError(
                f"Row {number} of sheet {sheet.name} is over the limit of {MAX_LINE:,} characters."
            )
        yield line.getvalue() if row != [""] else ""


def _text(value: object) -> str:
    if isinstance(value, str):
        return " ".join(value.splitlines())
    if not isinstance(value, float):
        return str(value)
    if abs(value) >= 2**53:
        return f"{value:.15e}"  # As an id, this form is refused for its lost digits.
    if value.is_integer():
        return str(int(value))
    # With a fourth decimal, 1.299 cannot be taken for a thousand and more.
    return f"{value}0" if len(str(value).partition(".")[2]) == 3 else str(value)
