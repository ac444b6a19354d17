"""A list in one cell: typed, as JSON, as Python or NumPy prints it, or with a separator."""

import re
from dataclasses import replace

from starhop.logs.database import literal
from starhop.logs.formats.table import Column, SourceTable
from starhop.logs.sample import mostly

PLACE = Column("place in the list", "list_place", "BIGINT")
_BRACKETED = re.compile(r"[\[({].*[\])}]|\[.{9000,}", re.DOTALL)
_TOKEN = literal(r"""'[^']*'|"[^"]*"|\S+""")
_NUMPY_SCALAR = literal(r"np\.\w+\(([^()]*)\)")


def are_bracketed(values: list[str]) -> bool:
    """An id such as `[PAD]` or `{4F2A-11}` is no list."""
    lists = [value for value in values if _BRACKETED.fullmatch(value) and not value.startswith(('{"', "[{"))]
    is_telling = any(re.search(r"""^\[['"\d\s]|^\(['"\d].*,|^[\[{].*,""", value) for value in lists)
    return is_telling and 2 * len(lists) > len(values)


def separator_of(values: list[str]) -> str | None:
    found = [one for one in ("|", ";", ",", "->", ">") if any(one in value for value in values)]
    if found:
        return max(found, key=lambda one: sum(one in value for value in values))
    return " " if any(" " in value for value in values) else None


def list_sql(column: Column, values: list[str], separator: str | None) -> str:
    """The cell as a list of text, or NULL if it is damaged. `values` show how the column writes lists."""
    text = f"trim(coalesce({column.text}, ''))"
    if not mostly([value.startswith(("[", "(", "{")) for value in values]):
        pattern = r"\s+" if separator in (None, " ") else rf"\s*{re.escape(separator or '')}\s*"
        return f"if({text} = '', [], string_split_regex({text}, {literal(pattern)}))"
    inner = rf"regexp_replace(rtrim({text}[2:-2], ', '), {_NUMPY_SCALAR}, '\1', 'g')"
    if any("," in value for value in values):
        printed = f"try_cast('[' || {inner} || ']' AS VARCHAR[])"
    else:
        printed = f"""[trim(token, '''"') FOR token IN regexp_extract_all({inner}, {_TOKEN})]"""
    return f"""CASE
        WHEN {text} = '' THEN []
        WHEN {text}[1] NOT IN ('[', '(', '{{') THEN if(contains({text}, '['), NULL, [{text}])
        WHEN {text}[1] = '[' AND json_valid({text}) THEN json_extract_string({text}, '$[*]')
        WHEN {text}[-1] IN (']', ')', '}}') AND NOT regexp_matches({text}, '\\s\\.\\.\\.[\\s,]')
            THEN [if(token IN ('None', 'nan'), NULL, token) FOR token IN {printed}]
        END"""


def one_row_an_entry(table: SourceTable, lists: dict[Column, str], items: Column) -> SourceTable:
    """Each of the columns gives way to the entries of its list, side by side.

    A row is broken if a list is NULL, or is neither empty nor as long as that of the items. Blank items are
    padding, but a row that has no other stays as one row, to be counted.
    """
    aliases = {column: f"list_{at}" for at, column in enumerate(lists)}
    own = aliases[items]
    fits = " AND ".join(f"len({alias}) IN (0, len({own}))" for alias in aliases.values())
    parsed = ", ".join(f"{lists[column]} AS {alias}" for column, alias in aliases.items())
    others = ", ".join(column.sql for column in table.columns if column not in lists)
    entries = ", ".join(f"unnest(if(fits, {alias}, [])) AS {alias}_entry" for alias in aliases.values())
    sql = f"""
        SELECT * REPLACE (broken OR NOT fits AS broken) FROM (
            SELECT * EXCLUDE ({", ".join(aliases.values())}), {entries},
                unnest(range(if(fits, greatest(len({own}), 1), 1))) AS {PLACE.sql}
            FROM (
                SELECT *, coalesce({fits}, false) AS fits,
                    coalesce(trim(array_to_string({own}, '')), '') = '' AS blank
                FROM (
                    SELECT *, {parsed}, hash({others or 0}) AS row_hash FROM ({table.sql})
                )
            )
        ) WHERE ({PLACE.sql} = 0 AND (blank OR NOT fits)) OR trim({own}_entry) <> ''"""
    columns = [Column(one.name, f"{aliases[one]}_entry") if one in lists else one for one in table.columns]
    identity = ("row_hash", PLACE.sql)
    return replace(table, sql=sql, columns=[*columns, PLACE], null_is_missing=False, identity=identity)
