"""CSV, TSV, RecBole's .inter and their like."""

from collections.abc import Iterator
from itertools import chain

from starhop.logs.database import Database, literal, path_literal
from starhop.logs.formats.header import DOUBLE_COLON, HEADER_LINES, ONE_COLON, Layout, find_layout
from starhop.logs.formats.quotes import LINE_BREAK, Requoter
from starhop.logs.formats.table import Column, Expected, SourceTable, check_width
from starhop.logs.formats.text import MAX_LINE_BYTES, TextBlock, line_finder


def open_delimited(
    database: Database, name: str, blocks: Iterator[TextBlock], expected: Expected
) -> SourceTable:
    lines = next(blocks).data.split(b"\n", HEADER_LINES)
    layout = find_layout([line.decode() for line in lines[:HEADER_LINES]], expected)
    check_width(name, len(layout.names))
    body: Iterator[bytes] = chain([b"\n".join(lines[layout.skip :])], (block.data for block in blocks))
    delimiter, restored = layout.delimiter, "{}"
    if delimiter == DOUBLE_COLON:
        body = (data.replace(DOUBLE_COLON.encode(), ONE_COLON.encode()) for data in body)
        delimiter, restored = ONE_COLON, f"replace({{}}, '{ONE_COLON}', '{DOUBLE_COLON}')"
    requoter = Requoter(delimiter, len(layout.names), expected.row_lines)
    copy = database.folder / database.new_name()
    with copy.open("wb") as file:
        file.writelines(requoter.rewrite(body))

    cells = [f"c{number}" for number in range(len(layout.names))]
    if requoter.found_line_breaks:
        restored = f"replace({restored}, {literal(LINE_BREAK)}, chr(10))"
    types = ", ".join(f"{cell}: 'VARCHAR'" for cell in [*cells, "surplus"])
    # No value is a line break, so NULL only ever pads a short row.
    sql = f"""
        SELECT *, coalesce(trim(surplus) <> '', false) AS broken FROM (
            SELECT *, row_number() OVER () AS record FROM read_csv(
                {path_literal(copy)}, columns = {{{types}}}, delim = {literal(delimiter)},
                auto_detect = false, header = false, quote = '"', escape = '"', comment = '',
                new_line = '\\n', nullstr = chr(10), null_padding = true, strict_mode = false,
                hive_partitioning = false, max_line_size = {MAX_LINE_BYTES}, buffer_size = {MAX_LINE_BYTES}
            )
        ) WHERE {_is_row(cells, layout)}"""
    columns = [Column(title, restored.format(cell)) for title, cell in zip(layout.names, cells, strict=True)]
    locate = line_finder(
        copy,
        layout.skip + 1,
        lambda line: line != "\n",
        lambda line: requoter.restore(line).replace(ONE_COLON, DOUBLE_COLON),
    )
    whole = [row for row in layout.rows if len(row) == len(columns)]
    head = dict(zip(columns, zip(*whole, strict=True), strict=False))
    return SourceTable(name, sql, columns, locate, null_is_missing=True, head=head)


def _is_row(cells: list[str], layout: Layout) -> str:
    """Leaves out blank rows, and the header where it comes again in files that were joined."""
    filled = f"trim(concat({', '.join(cells)}, surplus), ' \t') <> ''"
    test = f"CASE WHEN c0 >= '!' THEN true ELSE {filled} END"
    if not layout.has_header or len(cells) < 2:
        return test
    same = (
        f"trim({cell}, ' \ufeff') IS NOT DISTINCT FROM {literal(name)}"
        for cell, name in zip(cells, layout.names, strict=True)
    )
    return f"CASE WHEN c1 = {literal(layout.names[1])} AND ({' AND '.join(same)}) THEN false ELSE {test} END"
