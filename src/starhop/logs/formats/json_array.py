"""A JSON file that is one array. It is rewritten as JSON Lines, and so has their limits for each entry."""

from collections.abc import Iterator

import duckdb

from starhop.errors import LogError
from starhop.logs.database import Database, literal, path_literal
from starhop.logs.formats.json_lines import open_json_lines
from starhop.logs.formats.table import WHOLE_LINE, SourceTable
from starhop.logs.formats.text import MAX_LINE_BYTES, TextBlock, as_blocks


def open_json_array(database: Database, name: str, blocks: Iterator[TextBlock]) -> SourceTable | None:
    """An entry that is itself a list is one session. None if there is no entry."""
    array, lines = (database.folder / database.new_name() for _ in range(2))
    with array.open("wb") as file:
        file.writelines(block.data for block in blocks)
    try:
        [(entries,)] = database.run(f"""
            COPY (
                SELECT if(starts_with(entry, '['), '{{"{WHOLE_LINE}": ' || entry || '}}', entry) FROM (
                    SELECT translate(json, chr(10), ' ') AS entry FROM read_json_objects(
                        {path_literal(array)}, format = 'array', hive_partitioning = false,
                        maximum_object_size = {MAX_LINE_BYTES}
                    )
                )
            ) TO {literal(str(lines.absolute()))} (FORMAT csv, HEADER false, QUOTE '', ESCAPE '')""")
    except duckdb.InvalidInputException as error:
        cause = str(error).split("\n")[0].removeprefix("Invalid Input Error: ").replace(str(array), name)
        raise LogError(
            f"{name} is not one whole JSON array, with entries of up to {MAX_LINE_BYTES:,} bytes. {cause}"
        ) from error
    array.unlink()
    if not entries:
        return None
    with lines.open(encoding="utf-8", newline="\n") as rewritten:
        table = open_json_lines(database, name, as_blocks(line[:-1] for line in rewritten), unit="entry")
    lines.unlink()
    return table
